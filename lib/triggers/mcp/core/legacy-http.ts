import { createHash, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import {
  INVALID_REQUEST,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type LoggingLevel,
  PerRequestHTTPServerTransport,
  SUPPORTED_PROTOCOL_VERSIONS,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { LRUCache } from "lru-cache";
import { PorticoError } from "@/lib/kernel/base/errors";
import { DRAIN_DEADLINE_MS } from "@/lib/kernel/http/listener";
import type { HttpRequest, HttpResponse } from "@/lib/kernel/http/records";
import { jsonResponse } from "@/lib/kernel/http/responses";
import { acceptsEvents, fromWebResponse } from "./http-exchange";
import { errorMessage } from "./messages";
import { type ListName, ProtocolServer, type ServerOptions } from "./protocol-server";
import type { StandIns } from "./stand-ins";
import type { AnyView } from "./view";

const MAX_BATCH = 100;
const MAX_STREAMS = 1_024;
const MAX_LOG_LEVELS = 10_000;
const FINISH_POLL_MS = 50;
const REQUEST_CANCELLED = { code: -32_800, message: "The request was cancelled." };

export interface Caller {
  /** The same for every request with the same credential. Only it can cancel its requests. */
  id: string;
  view: AnyView;
  /** Sent back as `X-Request-Id`. */
  requestId?: string;
}

export interface LegacyOptions extends ServerOptions {
  /** Given a cancellation that matches no request here, to pass to other replicas' `cancel`. */
  relayCancellation?(requestKey: string): void;
}

function digest(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("base64url");
}

/**
 * The 2025 revisions, and callers with no handshake at all. Nothing is stored for a session: its
 * id only tells apart two clients that share a credential and number their requests alike.
 *
 * In these revisions only `notifications/cancelled` cancels. A call whose connection is lost runs
 * to its end, so that a proxy's time-out does not stop a write halfway.
 */
export class LegacyHttp {
  private readonly running = new Map<ProtocolServer, { session: string; id: unknown }>();
  private readonly streams = new Set<WebStandardStreamableHTTPServerTransport>();
  private readonly logLevels = new LRUCache<string, LoggingLevel>({ max: MAX_LOG_LEVELS });

  private deadline = 0;

  constructor(private readonly options: LegacyOptions) {}

  async post(
    request: HttpRequest,
    body: JSONRPCMessage | JSONRPCMessage[],
    caller: Caller,
    standIns: StandIns,
  ): Promise<HttpResponse> {
    const problem = this.problemWith(request, body);
    if (problem)
      return jsonResponse(400, errorMessage({ code: INVALID_REQUEST, message: problem }, body));

    const session = `${caller.id} ${String(request.headers["mcp-session-id"] ?? "")}`;
    const mayStream = !Array.isArray(body) && acceptsEvents(request);
    const answers: Promise<HttpResponse>[] = [];
    for (const message of [body].flat()) {
      if (!("method" in message)) continue;
      if ("id" in message) {
        answers.push(this.exchange(message, caller.view, session, mayStream, standIns));
      } else if (message.method === "notifications/cancelled") {
        const key = digest(session, message.params?.requestId);
        if (!this.cancel(key)) this.options.relayCancellation?.(key);
      }
    }
    const [first, ...others] = await Promise.all(answers);
    if (!first) return { status: 202, headers: {} };
    if (!Array.isArray(body)) return first;
    return {
      ...first,
      body: `[${[first, ...others].map((answer) => answer.body as string).join(",")}]`,
    };
  }

  /** The stream on which a client hears that a list has changed. */
  async listen(request: HttpRequest): Promise<HttpResponse> {
    if (this.streams.size >= MAX_STREAMS) {
      throw new PorticoError("unavailable", "Too many clients are listening.", {
        retryAfterSeconds: 30,
      });
    }
    const stream = new WebStandardStreamableHTTPServerTransport();
    const opening = new Request("http://localhost/mcp", {
      headers: { accept: "text/event-stream" },
    });
    const response = await stream.handleRequest(opening);
    this.streams.add(stream);
    stream.onclose = () => this.streams.delete(stream);
    whenAborted(request.signal(), () => void stream.close());
    return fromWebResponse(response);
  }

  listChanged(list: ListName): void {
    for (const stream of this.streams) {
      void stream.send({ jsonrpc: "2.0", method: `notifications/${list}/list_changed` });
    }
  }

  /** Stops the request that a cancellation names, and says whether it was running here. */
  cancel(requestKey: string): boolean {
    const matches = [...this.running].filter(
      ([, { session, id }]) => digest(session, id) === requestKey,
    );
    for (const [server] of matches) void server.close();
    return matches.length > 0;
  }

  drain(): void {
    this.deadline = performance.now() + DRAIN_DEADLINE_MS;
    for (const stream of this.streams) void stream.close();
  }

  /** After `drain`, gives every call as long to end as one that still has its connection. */
  async finish(): Promise<void> {
    while (this.running.size > 0 && performance.now() < this.deadline) await sleep(FINISH_POLL_MS);
    for (const server of this.running.keys()) await server.close();
  }

  private problemWith(request: HttpRequest, body: unknown): string | undefined {
    const version = request.headers["mcp-protocol-version"];
    if (version !== undefined && !SUPPORTED_PROTOCOL_VERSIONS.includes(String(version))) {
      return `Unsupported protocol version (supported: ${SUPPORTED_PROTOCOL_VERSIONS.join(", ")}).`;
    }
    const isTooMany = Array.isArray(body) && body.length > MAX_BATCH;
    return isTooMany ? `A batch holds at most ${MAX_BATCH} messages.` : undefined;
  }

  private async exchange(
    message: JSONRPCRequest,
    view: AnyView,
    session: string,
    mayStream: boolean,
    standIns: StandIns,
  ): Promise<HttpResponse> {
    const server = new ProtocolServer(() => view, this.options, {
      standIns,
      threshold: {
        get: () => this.logLevels.get(digest(session)),
        set: (level) => this.logLevels.set(digest(session), level),
      },
    });
    const transport = new PerRequestHTTPServerTransport({
      classification: { era: "legacy" },
      responseMode: mayStream ? "auto" : "json",
    });
    await server.connect(transport);
    this.running.set(server, { session, id: message.id });
    server.server.onclose = () => this.running.delete(server);
    const answering = transport.handleMessage(message);
    // The transport rejects only when it is closed before the answer.
    const answer = await answering.catch(() => undefined);
    if (!answer) return jsonResponse(200, errorMessage(REQUEST_CANCELLED, message));
    // In these revisions an error travels in a 200, and a 404 would mean a lost session.
    const response = { ...(await fromWebResponse(answer)), status: 200 };
    if (message.method === "initialize") response.headers["mcp-session-id"] = randomUUID();
    return response;
  }
}

function whenAborted(signal: AbortSignal, stop: () => void): void {
  if (signal.aborted) stop();
  else signal.addEventListener("abort", stop, { once: true });
}
