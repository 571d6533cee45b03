import { createHash } from "node:crypto";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { sendsBearerToken } from "@/lib/kernel/http/bearer-token";
import type { HttpRequest, HttpResponse } from "@/lib/kernel/http/records";
import { errorResponse, JSON_TYPE, textResponse } from "@/lib/kernel/http/responses";
import type { Catalog } from "@/lib/triggers/mcp/core/catalog";
import { checkHostAndOrigin, isLoopbackPeer } from "@/lib/triggers/mcp/core/host-check";
import { type Caller, McpHttp } from "@/lib/triggers/mcp/core/http";
import { openPolicy } from "@/lib/triggers/mcp/core/policy";
import { View } from "@/lib/triggers/mcp/core/view";
import { answerJsonRpc, MAX_MESSAGE_BYTES } from "./json-rpc";
import {
  callHandler,
  findRoute,
  requestFields,
  type RouteMatch,
  toResponse,
} from "./script-routes";
import type { App } from "./app";
import type { Setup } from "./setup-script";
import { staticFile } from "./static-files";

export interface HttpAppOptions {
  app: App;
  setup: Setup;
  bearerToken: string | undefined;
  executesCode: boolean;
  publicUrl: string | undefined;
  catalog(): Catalog;
  onError(error: unknown): void;
}

/** Both the middleware and what follows it read the body. */
function rereadable(request: HttpRequest): HttpRequest {
  let body: Promise<Buffer> | undefined;
  const { method, path, query, headers, remoteAddress } = request;
  return {
    method,
    path,
    query,
    headers,
    remoteAddress,
    signal: () => request.signal(),
    readBody: (limit) => (body ??= request.readBody(limit)),
  };
}

/** Everything that `portico mcp --server` answers. */
export class HttpApp {
  readonly mcp: McpHttp;

  constructor(private readonly options: HttpAppOptions) {
    const { publicUrl, onError } = options;
    this.mcp = new McpHttp({ publicUrl, onError, admit: (request) => this.admitToMcp(request) });
  }

  async handle(sent: HttpRequest): Promise<HttpResponse> {
    const { app, setup, bearerToken } = this.options;
    if (bearerToken && !sendsBearerToken(sent, bearerToken)) {
      const refusal = errorResponse(new PorticoError("unauthenticated", "Send the bearer token."));
      return { ...refusal, headers: { ...refusal.headers, "www-authenticate": "Bearer" } };
    }
    const request = setup.middleware ? rereadable(sent) : sent;
    const path = request.path.replace(/(?<=.)\/$/, "");
    if (app.mcp && path === "/mcp") return this.mcp.route.handle(request);
    if (app.jsonRpc && path === "/json-rpc") return this.answerJsonRpc(request);
    const route = findRoute(setup, request);
    if (route) return this.answerRoute(route, request);
    if (path === "/health") return textResponse(200, "text/plain; charset=utf-8", "OK");
    const mounts = [
      ...setup.statics,
      ...(app.webRoot ? [{ path: "/", directory: app.webRoot }] : []),
    ];
    for (const mount of mounts) {
      const file = staticFile(request, mount.path, mount.directory);
      if (file) return file;
    }
    if (setup.not_found) return this.answerRoute({ handler: setup.not_found, params: {} }, request);
    throw new PorticoError("not_found", "There is nothing at this address.");
  }

  /** The middleware's own response, or else the context that it left. */
  private async screen(
    request: HttpRequest,
    params = {},
  ): Promise<HttpResponse | { context: Data }> {
    const { middleware: handler } = this.options.setup;
    if (!handler) return { context: {} };
    const { response, context } = await callHandler({ handler, params }, request, {});
    return response === null ? { context } : toResponse(response);
  }

  private async answerRoute(route: RouteMatch, request: HttpRequest): Promise<HttpResponse> {
    const screened = await this.screen(request, route.params);
    if ("status" in screened) return screened;
    return toResponse((await callHandler(route, request, screened.context)).response);
  }

  private async answerJsonRpc(request: HttpRequest): Promise<HttpResponse> {
    const { publicUrl, setup } = this.options;
    checkHostAndOrigin(request, publicUrl ? new URL(publicUrl) : undefined);
    const screened = await this.screen(request);
    if ("status" in screened) return screened;
    if (request.method !== "POST")
      throw new PorticoError("method_not_allowed", "Send JSON-RPC with POST.");
    const answer = await answerJsonRpc(setup, await request.readBody(MAX_MESSAGE_BYTES), {
      httpRequest: () => requestFields(request, screened.context),
    });
    return answer === undefined
      ? { status: 204, headers: {} }
      : textResponse(200, JSON_TYPE, answer);
  }

  private async admitToMcp(request: HttpRequest): Promise<Caller | HttpResponse> {
    const { executesCode, bearerToken, setup, catalog } = this.options;
    if (
      executesCode &&
      !bearerToken &&
      !setup.middleware &&
      !isLoopbackPeer(request.remoteAddress)
    ) {
      throw new PorticoError(
        "forbidden",
        "This server executes code, so callers on other machines need --bearer-token or middleware.",
      );
    }
    const screened = await this.screen(request);
    if ("status" in screened) return screened;
    const { authorization, "x-api-key": apiKey } = request.headers;
    return {
      id: createHash("sha256")
        .update(`${authorization} ${String(apiKey)}`)
        .digest("base64url"),
      view: new View(catalog(), openPolicy, () => requestFields(request, screened.context)),
    };
  }
}
