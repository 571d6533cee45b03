import type { Readable, Writable } from "node:stream";
import {
  INVALID_REQUEST,
  isJSONRPCNotification,
  isJSONRPCRequest,
  isJSONRPCResponse,
  type JSONRPCMessage,
  ProtocolError,
  type Transport,
} from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { readLines } from "./lines";
import { errorMessage, MAX_MESSAGE_BYTES, parseMessage } from "./messages";
import { type ListName, ProtocolServer, type ServerOptions } from "./protocol-server";
import type { AnyView } from "./view";

/**
 * One message to a line. Unlike the SDK's own transport, it answers a line that it cannot read,
 * and it outlives its input until every request has its answer, so that a pipe gets them all.
 */
class LineTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  private readonly unanswered: unknown[] = [];
  private onAllAnswered: (() => void) | undefined;

  constructor(
    private readonly input: Readable,
    private readonly output: Writable,
  ) {
    // The reader has gone, so the input is of no more use either.
    output.on("error", () => input.destroy());
  }

  async start(): Promise<void> {}

  async close(): Promise<void> {
    this.onclose?.();
  }

  async send(message: JSONRPCMessage): Promise<void> {
    await this.write(message);
    if (!("method" in message)) this.settle(message.id);
  }

  /** Resolves when the input has ended and everything in it is answered. */
  async serve(): Promise<void> {
    try {
      for await (const line of readLines(this.input, MAX_MESSAGE_BYTES)) await this.receive(line);
    } catch (error) {
      if (!this.input.destroyed) throw error;
    }
    if (this.unanswered.length === 0) return;
    await new Promise<void>((resolve) => (this.onAllAnswered = resolve));
  }

  private async receive(line: Buffer | null): Promise<void> {
    let message: unknown;
    try {
      if (!line) throw new ProtocolError(INVALID_REQUEST, "The message is larger than 10 MiB.");
      if (line.every((byte) => byte <= 0x20)) return;
      message = await parseMessage(line);
      this.deliver(message);
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error;
      await this.write(errorMessage(error, message));
    }
  }

  private deliver(message: unknown): void {
    if (isJSONRPCRequest(message)) {
      // A subscription is answered only when the connection ends.
      if (message.method !== "subscriptions/listen") this.unanswered.push(message.id);
    } else if (isJSONRPCNotification(message)) {
      if (message.method === "notifications/cancelled") this.settle(message.params?.requestId);
    } else if (!isJSONRPCResponse(message)) {
      throw new ProtocolError(INVALID_REQUEST, "Each line must be one JSON-RPC 2.0 message.");
    }
    this.onmessage?.(message);
  }

  private settle(id: unknown): void {
    const place = this.unanswered.indexOf(id);
    if (place >= 0) this.unanswered.splice(place, 1);
    if (this.unanswered.length === 0) this.onAllAnswered?.();
  }

  private write(message: object): Promise<void> {
    return new Promise((resolve) =>
      this.output.write(`${JSON.stringify(message)}\n`, () => resolve()),
    );
  }
}

interface StdioOptions extends ServerOptions {
  input: Readable;
  output: Writable;
  /** Asked for each request. */
  view(): AnyView;
}

interface McpStdio {
  listChanged(list: ListName): void;
  /** Resolves when the input has ended and every request in it has been answered. */
  finished: Promise<void>;
}

export function serveMcpStdio(options: StdioOptions): McpStdio {
  const transport = new LineTransport(options.input, options.output);
  let current: ProtocolServer | undefined;
  const connection = serveStdio(
    () => (current = new ProtocolServer(() => options.view(), options)),
    {
      transport,
      onerror: (error) => options.onError(error),
    },
  );
  return {
    listChanged: (list) => {
      if (!current?.isConnected()) return;
      current.server
        .notification({ method: `notifications/${list}/list_changed` })
        .catch((error: unknown) => options.onError(error));
    },
    finished: transport.serve().finally(() => connection.close()),
  };
}
