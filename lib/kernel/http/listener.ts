import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import net, { type AddressInfo } from "node:net";
import { setImmediate as endOfTurn } from "node:timers/promises";
import { messageOf, StartError } from "@/lib/kernel/base/errors";

/** Longer than the 60 s that load balancers keep an idle connection, so that they close first. */
const KEEP_ALIVE_MS = 65_000;
const HEADERS_DEADLINE_MS = 20_000;
const REQUEST_DEADLINE_MS = 120_000;
/** A request may already be on its way down a connection that looks idle. */
const IDLE_GRACE_MS = 250;
/** Longer than the longest time that an endpoint's handler may take. */
export const DRAIN_DEADLINE_MS = 65_000;

export interface TlsFiles {
  cert: Buffer;
  key: Buffer;
}

/** An HTTP server that can stop without failing a request. */
export class Listener {
  private readonly server: http.Server;
  private readonly sockets = new Set<net.Socket>();
  private closing = false;
  private recentlyBusy = false;

  constructor(
    handle: http.RequestListener,
    private readonly tls?: TlsFiles,
  ) {
    const options = {
      keepAliveTimeout: KEEP_ALIVE_MS,
      headersTimeout: HEADERS_DEADLINE_MS,
      requestTimeout: REQUEST_DEADLINE_MS,
      connectionsCheckingInterval: 5_000,
    };
    this.server = tls ? https.createServer({ ...options, ...tls }) : http.createServer(options);
    this.server.on("connection", (socket: net.Socket) => {
      this.sockets.add(socket.once("close", () => this.sockets.delete(socket)));
    });
    this.server.on("request", (incoming, outgoing) => {
      this.prepareAnswer(outgoing);
      handle(incoming, outgoing);
    });
  }

  /** Resolves with the address that a browser on this machine can open. No host is all. */
  async listen(port: number, host: string | undefined): Promise<string> {
    try {
      await once(this.server.listen(port, host), "listening");
    } catch (error) {
      const taken = (error as NodeJS.ErrnoException).code === "EADDRINUSE";
      const reason = taken ? "another program is using that port" : messageOf(error);
      throw new StartError(`Cannot listen on ${host ?? ""}:${port}: ${reason}.`);
    }
    const name = !host || ["0.0.0.0", "::"].includes(host) ? "localhost" : host;
    const address = this.server.address() as AddressInfo;
    return `${this.tls ? "https" : "http"}://${net.isIPv6(name) ? `[${name}]` : name}:${address.port}`;
  }

  /** Once a stop has begun, an answer tells its caller not to send another on that connection. */
  prepareAnswer(outgoing: http.ServerResponse): void {
    if (!this.closing) return;
    outgoing.shouldKeepAlive = false;
    this.recentlyBusy = true;
  }

  async close(): Promise<void> {
    this.closing = true;
    // The HTTP server's own close() would cut idle connections at once.
    // Both steps wait for the end of a turn, by when whatever has arrived has been read.
    const closed = endOfTurn().then(
      () => new Promise((resolve) => net.Server.prototype.close.call(this.server, resolve)),
    );
    const idle = setInterval(() => setImmediate(() => this.closeIdle()), IDLE_GRACE_MS);
    const deadline = setTimeout(() => this.server.closeAllConnections(), DRAIN_DEADLINE_MS);
    await closed;
    clearInterval(idle);
    clearTimeout(deadline);
    this.server.close();
  }

  /** Node does not count as idle a connection that has sent nothing yet, as a browser's spare one. */
  private closeIdle(): void {
    // While a balancer still sends requests, each answer retires one of its connections safely.
    if (this.recentlyBusy) {
      this.recentlyBusy = false;
      return;
    }
    this.server.closeIdleConnections();
    for (const socket of this.sockets) if (socket.bytesRead === 0) socket.destroy();
  }
}
