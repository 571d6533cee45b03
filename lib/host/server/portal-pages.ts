import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { childEntry } from "@/lib/kernel/base/paths";

const IDLE_MS = 10 * 60_000;

/**
 * Next.js runs in a process of its own, from the first page until it has been idle for a while.
 * It turns on Node's async hooks, which would slow every promise of the server for good.
 */
export class PortalPages {
  private running: { child: ChildProcess; port: Promise<number> } | undefined;
  private readonly idle = setTimeout(() => this.stop(), IDLE_MS).unref();

  constructor(private readonly publicUrl: string | undefined) {}

  async answer(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    this.idle.refresh();
    const port = await (this.running ??= this.start()).port;
    const { method, url: path } = incoming;
    const headers = { ...incoming.headers, connection: "close" };
    const request = http.request({ host: "127.0.0.1", port, method, path, headers, agent: false });
    request.on("error", () => outgoing.destroy());
    incoming.pipe(request);
    const [response] = (await once(request, "response")) as [IncomingMessage];
    const { connection: _closed, ...passedOn } = response.headers;
    outgoing.writeHead(response.statusCode ?? 502, passedOn);
    // A browser often leaves before a page has ended, and both sides are then closed.
    await pipeline(response, outgoing).catch(() => {});
  }

  stop(): void {
    this.running?.child.kill("SIGKILL");
    this.running = undefined;
  }

  private start(): { child: ChildProcess; port: Promise<number> } {
    const child = fork(childEntry("pages"), {
      execArgv: ["--max-semi-space-size=2"],
      env: {
        NODE_ENV: "production",
        NEXT_TELEMETRY_DISABLED: "1",
        PORTICO_PAGES_ONLY: "1",
        PORTICO_PUBLIC_URL: this.publicUrl,
      },
    });
    const port = new Promise<number>((resolve, reject) => {
      child.once("message", resolve).on("error", reject);
      child.once("exit", () => {
        if (this.running?.child === child) this.running = undefined;
        reject(new Error("The portal's pages did not start. Has `npm run build` finished?"));
      });
    });
    return { child, port };
  }
}
