import { randomUUID } from "node:crypto";
import type { Actor } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import { CSV_TYPE, withByteOrderMark } from "@/lib/kernel/base/csv";
import { explainOutage } from "@/lib/kernel/base/outage";
import { stringifyJson } from "@/lib/kernel/data/json";
import type { Revisions } from "@/lib/kernel/db/revisions";
import type { HttpRequest, HttpResponse, Route } from "@/lib/kernel/http/records";
import { errorResponse, JSON_TYPE, jsonResponse, textResponse } from "@/lib/kernel/http/responses";
import { etagOf } from "@/lib/kernel/operations/editable";
import type { Invoker } from "@/lib/kernel/operations/invoker";
import { Download } from "@/lib/kernel/operations/operation";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import { describeApi } from "./openapi";
import { readInput } from "./read-input";
import { API_ROOT, MethodNotAllowed, RouteTable } from "./route-table";

export interface Authenticated {
  actor: Actor;
  csrfToken?: string;
}

/**
 * Finds who sent a request: `null` when it has no credential. It throws `unauthenticated` for a
 * bad one, and `forbidden` for a browser session's write without its CSRF token.
 */
export type Authenticate = (request: HttpRequest) => Promise<Authenticated | null>;

interface RestDependencies {
  invoker: Invoker;
  authenticate: Authenticate;
  revisions: Revisions;
  log: Logger;
  baseUrl(request: HttpRequest): string;
}

function downloadResponse({ filename, contentType, body }: Download, actor?: Actor): HttpResponse {
  const { headers } = textResponse(200, contentType, "");
  const plainName = filename.replace(/[^\w.-]/g, "_");
  const exactName = encodeURIComponent(filename.toWellFormed()).replace(/['()*]/g, "_");
  headers["content-disposition"] =
    `attachment; filename="${plainName}"; filename*=UTF-8''${exactName}`;
  headers["content-security-policy"] = "default-src 'none'; sandbox";
  const isForSpreadsheet = contentType === CSV_TYPE && actor?.authType === "session";
  return { status: 200, headers, body: isForSpreadsheet ? withByteOrderMark(body) : body };
}

/** Serves every operation under `/api/v1`, and their OpenAPI document. */
export function restRoute({
  invoker,
  authenticate,
  revisions,
  log,
  baseUrl,
}: RestDependencies): Route {
  const routes = new RouteTable(invoker.table);
  let document: object | undefined;

  async function answer(request: HttpRequest, requestId: string): Promise<HttpResponse> {
    if (request.path === `${API_ROOT}/openapi.json`) {
      return jsonResponse(200, (document ??= describeApi(invoker.table)));
    }
    const { route, operation, params } = routes.match(request.method, request.path);
    await revisions.fresh();
    const caller = operation.permission === "anyone" ? null : await authenticate(request);
    if (!caller && operation.permission !== "anyone") {
      throw new PorticoError("unauthenticated", "Sign in, or send an API key.");
    }
    // A large body is read only from someone who may send it. The invoker refuses the others.
    const isUnwelcome =
      operation.maxBodyBytes && caller && !(await invoker.permits(route, caller.actor));
    const input = { ...(isUnwelcome ? {} : await readInput(request, operation)), ...params };
    const context = {
      requestId,
      baseUrl: baseUrl(request),
      csrfToken: caller?.csrfToken,
      accept: request.headers.accept,
      conditions: {
        ifMatch: request.headers["if-match"],
        ifNoneMatch: request.headers["if-none-match"],
      },
    };
    const output = await invoker.invoke(route, input, caller?.actor ?? null, context);
    if (output instanceof Download) return downloadResponse(output, caller?.actor);
    const response = textResponse(
      operation.status ?? 200,
      JSON_TYPE,
      stringifyJson(output, { lenient: true }),
    );
    if (operation.shows) response.headers.etag = etagOf(operation.shows, output);
    return response;
  }

  function refuse(thrown: unknown, requestId: string): HttpResponse {
    const error = explainOutage(thrown);
    if (!(error instanceof PorticoError)) {
      log.error({ err: error, request_id: requestId }, "An API request failed");
      const message = `The request failed. The server's log has the cause under ${requestId}.`;
      return errorResponse(new PorticoError("internal", message));
    }
    const response = errorResponse(error);
    if (error instanceof MethodNotAllowed) response.headers.allow = error.allowed.join(", ");
    if (error.code === "unauthenticated") response.headers["www-authenticate"] = "Bearer";
    return response;
  }

  return {
    path: API_ROOT,
    template: `${API_ROOT}/{operation...}`,
    async handle(request) {
      const requestId = randomUUID();
      const response = await answer(request, requestId).catch((error: unknown) =>
        refuse(error, requestId),
      );
      response.headers["x-request-id"] = requestId;
      return response;
    },
  };
}
