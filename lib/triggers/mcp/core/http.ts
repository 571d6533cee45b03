import {
  type AuthInfo,
  classifyInboundRequest,
  createMcpHandler,
  INTERNAL_ERROR,
  INVALID_REQUEST,
  isJsonContentType,
  type JSONRPCMessage,
  type McpHttpHandler,
  ProtocolError,
} from "@modelcontextprotocol/server";
import { PorticoError } from "@/lib/kernel/base/errors";
import { explainOutage } from "@/lib/kernel/base/outage";
import { isObject } from "@/lib/kernel/data/objects";
import { isPreflight, preflightResponse } from "@/lib/kernel/http/preflight";
import type { HttpRequest, HttpResponse, Route } from "@/lib/kernel/http/records";
import { jsonResponse } from "@/lib/kernel/http/responses";
import { checkHost, isAmong, isOwnOrigin } from "./host-check";
import { acceptsEvents, fromWebResponse, toSdkRequest } from "./http-exchange";
import { keptAlive } from "./keep-alive";
import { type Caller, LegacyHttp, type LegacyOptions } from "./legacy-http";
import { errorMessage, MAX_MESSAGE_BYTES, parseMessage } from "./messages";
import { type ListName, ProtocolServer } from "./protocol-server";
import { StandIns } from "./stand-ins";
import type { AnyView } from "./view";

export type { Caller };

const PATH = "/mcp";
/** DELETE ends a 2025 session. A page must be let through to read that there is none to end. */
const BROWSER_METHODS = ["GET", "POST", "DELETE"];
const EXPOSED_HEADERS = "Mcp-Session-Id, WWW-Authenticate, X-Request-Id, Retry-After";
const OLD_REVISION = "2024-11-05";
const OLD_TRANSPORT =
  "This server does not speak the old HTTP+SSE transport. Set the client's transport to " +
  "Streamable HTTP, at the same address.";

interface HttpOptions extends LegacyOptions {
  /** The address behind a proxy, for the Host and Origin checks. */
  publicUrl?: string;
  /** Other origins whose pages may call. Without it, none can. */
  allowedOrigins?(): Promise<readonly string[]>;
  /** How long a call may be silent. */
  keepAliveMs?: number;
  /** Finds who is calling, before the body is read. A response in their place is sent as it is. */
  admit(request: HttpRequest): Promise<Caller | HttpResponse>;
}

/** Says no as JSON-RPC does, with the HTTP status of the refusal. */
export function refusal(error: PorticoError): HttpResponse {
  const code = error.status < 500 ? INVALID_REQUEST : INTERNAL_ERROR;
  const response = jsonResponse(error.status, errorMessage({ code, message: error.message }));
  if (error.retryAfterSeconds) response.headers["retry-after"] = String(error.retryAfterSeconds);
  return response;
}

function refuseMethod(message: string): HttpResponse {
  const response = refusal(new PorticoError("method_not_allowed", message));
  return { ...response, headers: { ...response.headers, allow: "GET, POST" } };
}

/** An HTTP+SSE client begins with a GET, and would wait for ever to be told where to POST. */
function hasShakenHands({ headers }: HttpRequest): boolean {
  const { "mcp-session-id": session, "mcp-protocol-version": revision = OLD_REVISION } = headers;
  return session !== undefined || revision !== OLD_REVISION;
}

/** Streamable HTTP at `/mcp`, for every revision. It keeps nothing that another replica needs. */
export class McpHttp {
  readonly route: Route = { path: PATH, handle: (request) => this.handle(request) };
  private readonly legacy: LegacyHttp;
  private readonly modern: McpHttpHandler;
  /** Listening has a handler of its own, so that its streams can end while calls finish. */
  private readonly listening: McpHttpHandler;
  private readonly publicUrl: URL | undefined;
  private draining = false;

  constructor(private readonly options: HttpOptions) {
    this.publicUrl = options.publicUrl === undefined ? undefined : new URL(options.publicUrl);
    this.legacy = new LegacyHttp(options);
    const createHandler = (): McpHttpHandler =>
      createMcpHandler(
        ({ authInfo }) =>
          new ProtocolServer(() => authInfo?.extra?.view as AnyView, options, {
            standIns: authInfo?.extra?.standIns as StandIns | undefined,
          }),
        {
          legacy: "reject",
        },
      );
    this.modern = createHandler();
    this.listening = createHandler();
  }

  /** Tells every client that listens here. */
  listChanged(list: ListName): void {
    this.listening.bus.publish({ kind: `${list}_list_changed` });
    this.legacy.listChanged(list);
  }

  /** For a cancellation that another replica relayed. */
  cancel(requestKey: string): void {
    this.legacy.cancel(requestKey);
  }

  /** Ends the open streams, which would otherwise hold up a stop. Calls in flight go on. */
  drain(): void {
    this.draining = true;
    this.legacy.drain();
    void this.listening.close();
  }

  /** Waits for the calls whose clients have gone, which no open connection stands for. */
  finish(): Promise<void> {
    return this.legacy.finish();
  }

  private async handle(request: HttpRequest): Promise<HttpResponse> {
    try {
      if (request.path !== PATH && request.path !== `${PATH}/`) {
        throw new PorticoError("not_found", `MCP is served at ${PATH}.`);
      }
      checkHost(request, this.publicUrl);
      const { origin } = request.headers;
      if (origin === undefined) return await this.serve(request);
      await this.checkOrigin(request, origin);
      return await this.servePage(request, origin);
    } catch (error) {
      return this.explain(error);
    }
  }

  private async checkOrigin(request: HttpRequest, origin: string): Promise<void> {
    if (isOwnOrigin(request, this.publicUrl)) return;
    const listed = await this.options.allowedOrigins?.();
    if (listed && isAmong(origin, listed)) return;
    const advice = listed ? " An administrator can allow one in Admin > Settings > MCP." : "";
    throw new PorticoError(
      "forbidden",
      `Pages from another origin may not call this server.${advice}`,
    );
  }

  /** The page can read refusals too: a 401 is how it learns where to sign in. */
  private async servePage(request: HttpRequest, origin: string): Promise<HttpResponse> {
    // A tool's schema can name headers of its own, so there is no fixed list of them.
    const response = isPreflight(request)
      ? preflightResponse(BROWSER_METHODS, request.headers["access-control-request-headers"])
      : await this.serve(request).catch((error: unknown) => this.explain(error));
    response.headers["access-control-allow-origin"] = origin;
    response.headers["access-control-expose-headers"] = EXPOSED_HEADERS;
    response.headers.vary = "Origin";
    return response;
  }

  private async serve(request: HttpRequest): Promise<HttpResponse> {
    const caller = await this.options.admit(request);
    if ("status" in caller) return caller;
    if (request.method === "POST") {
      const response = await this.post(request, caller);
      if (caller.requestId) response.headers["x-request-id"] = caller.requestId;
      return response;
    }
    if (request.method !== "GET" || !acceptsEvents(request)) {
      return refuseMethod("Send JSON-RPC with POST.");
    }
    if (!hasShakenHands(request)) return refuseMethod(OLD_TRANSPORT);
    this.checkNotDraining();
    return this.legacy.listen(request);
  }

  private explain(thrown: unknown): HttpResponse {
    const error = explainOutage(thrown);
    if (error instanceof ProtocolError) return jsonResponse(400, errorMessage(error));
    if (error instanceof PorticoError) return refusal(error);
    this.options.onError(error);
    return refusal(new PorticoError("internal", "Something went wrong on the server."));
  }

  private async post(request: HttpRequest, caller: Caller): Promise<HttpResponse> {
    if (!isJsonContentType(request.headers["content-type"])) {
      throw new PorticoError("unsupported_media_type", "Send Content-Type: application/json.");
    }
    const body = await parseMessage(await request.readBody(MAX_MESSAGE_BYTES));
    const outcome = classifyInboundRequest({
      httpMethod: "POST",
      protocolVersionHeader: request.headers["mcp-protocol-version"] as string | undefined,
      mcpMethodHeader: request.headers["mcp-method"] as string | undefined,
      body,
    });
    if (outcome.kind === "reject")
      return jsonResponse(outcome.httpStatus, errorMessage(outcome, body));
    const standIns = new StandIns();
    if (outcome.kind === "modern" && outcome.message.method === "subscriptions/listen") {
      this.checkNotDraining();
      return this.postModern(this.listening, request, body, caller, standIns);
    }
    const exchange =
      outcome.kind === "legacy"
        ? this.legacy.post(request, body as JSONRPCMessage | JSONRPCMessage[], caller, standIns)
        : this.postModern(this.modern, request, body, caller, standIns);
    const answering = exchange.then((response) => standIns.fill(response));
    // The answer to `initialize` has a header of its own, which a stream would have to send first.
    const mayStream = acceptsEvents(request) && !(isObject(body) && body.method === "initialize");
    return mayStream ? keptAlive(answering, this.options.keepAliveMs) : answering;
  }

  /** From 2026-07-28 on, closing the connection is how a client cancels. */
  private async postModern(
    handler: McpHttpHandler,
    request: HttpRequest,
    parsedBody: unknown,
    caller: Caller,
    standIns: StandIns,
  ): Promise<HttpResponse> {
    const authInfo: AuthInfo = {
      token: "",
      clientId: caller.id,
      scopes: [],
      extra: { view: caller.view, standIns },
    };
    return fromWebResponse(await handler.fetch(toSdkRequest(request), { authInfo, parsedBody }));
  }

  private checkNotDraining(): void {
    if (!this.draining) return;
    throw new PorticoError("unavailable", "This server is stopping.", { retryAfterSeconds: 1 });
  }
}
