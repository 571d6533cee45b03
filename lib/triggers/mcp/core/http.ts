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
import type { HttpRequest, HttpResponse, Route } from "@/lib/kernel/http/records";
import { jsonResponse } from "@/lib/kernel/http/responses";
import { checkHostAndOrigin } from "./host-check";
import { acceptsEvents, fromWebResponse, toSdkRequest } from "./http-exchange";
import { type Caller, LegacyHttp, type LegacyOptions } from "./legacy-http";
import { errorMessage, MAX_MESSAGE_BYTES, parseMessage } from "./messages";
import { type ListName, ProtocolServer } from "./protocol-server";
import { StandIns } from "./stand-ins";
import type { AnyView } from "./view";

export type { Caller };

const PATH = "/mcp";

interface HttpOptions extends LegacyOptions {
  /** The address behind a proxy, for the Host and Origin checks. */
  publicUrl?: string;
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
    this.legacy.closeStreams();
    void this.listening.close();
  }

  private async handle(request: HttpRequest): Promise<HttpResponse> {
    try {
      if (request.path !== PATH && request.path !== `${PATH}/`) {
        throw new PorticoError("not_found", `MCP is served at ${PATH}.`);
      }
      checkHostAndOrigin(request, this.publicUrl);
      const caller = await this.options.admit(request);
      if ("status" in caller) return caller;
      if (request.method === "POST") {
        const response = await this.post(request, caller);
        if (caller.requestId) response.headers["x-request-id"] = caller.requestId;
        return response;
      }
      if (request.method === "GET" && acceptsEvents(request)) {
        this.checkNotDraining();
        return await this.legacy.listen(request);
      }
      const response = refusal(new PorticoError("method_not_allowed", "Send JSON-RPC with POST."));
      return { ...response, headers: { ...response.headers, allow: "GET, POST" } };
    } catch (thrown) {
      const error = explainOutage(thrown);
      if (error instanceof ProtocolError) return jsonResponse(400, errorMessage(error));
      if (error instanceof PorticoError) return refusal(error);
      this.options.onError(error);
      return refusal(new PorticoError("internal", "Something went wrong on the server."));
    }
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
    if (outcome.kind === "legacy") {
      const messages = body as JSONRPCMessage | JSONRPCMessage[];
      return standIns.fill(await this.legacy.post(request, messages, caller, standIns));
    }
    const listens = outcome.message.method === "subscriptions/listen";
    if (listens) this.checkNotDraining();
    const authInfo: AuthInfo = {
      token: "",
      clientId: caller.id,
      scopes: [],
      extra: { view: caller.view, standIns },
    };
    const handler = listens ? this.listening : this.modern;
    const answer = await handler.fetch(toSdkRequest(request), { authInfo, parsedBody: body });
    const response = await fromWebResponse(answer);
    return listens ? response : standIns.fill(response);
  }

  private checkNotDraining(): void {
    if (!this.draining) return;
    throw new PorticoError("unavailable", "This server is stopping.", { retryAfterSeconds: 1 });
  }
}
