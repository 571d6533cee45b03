import { validateHeaderName, validateHeaderValue } from "node:http";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import { dictEntries, dictGet, dictOf, isDict } from "@/lib/kernel/data/dict";
import { bodyBeside, decodeHeader, encodeHeader } from "@/lib/kernel/http/header-text";
import type { HttpRequest, HttpResponse } from "@/lib/kernel/http/records";
import { asText } from "../results";
import { MAX_MESSAGE_BYTES } from "./json-rpc";
import type { Handler, Setup } from "./setup-script";

export interface RouteMatch {
  handler: Handler;
  params: DataRecord;
}

export function decodePath(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw new PorticoError("invalid_input", "The path has a bad percent-escape.");
  }
}

/** `{name}` takes one segment, `{name...}` the rest, and a final slash everything below it. */
function matchPath(pattern: string, path: string): DataRecord | undefined {
  const [wanted, sent] = [pattern.split("/"), path.split("/").map(decodePath)];
  const params: [string, string][] = [];
  for (const [index, part] of wanted.entries()) {
    const [, name, takesRest] = /^\{(\w+)(\.\.\.)?\}$/.exec(part) ?? [];
    const segment = sent[index];
    if (segment === undefined) return undefined;
    if (name) params.push([name, takesRest ? sent.slice(index).join("/") : segment]);
    if (takesRest || (part === "" && index > 1)) return Object.fromEntries(params);
    if (name ? segment === "" : segment !== part) return undefined;
  }
  return sent.length === wanted.length ? Object.fromEntries(params) : undefined;
}

/** The route with the most fixed text wins. */
export function findRoute({ routes }: Setup, request: HttpRequest): RouteMatch | undefined {
  const fixedLength = (path: string): number => path.replace(/\{.*?\}/g, "").length;
  const method = request.method === "HEAD" ? "GET" : request.method;
  for (const route of routes.toSorted((a, b) => fixedLength(b.path) - fixedLength(a.path))) {
    const params = route.methods.includes(method) && matchPath(route.path, request.path);
    if (params) return { handler: route.handler, params };
  }
  return undefined;
}

/** A dict of `status`, `headers` and `body`. Any other value is itself the body. */
export function toResponse(value: Data): HttpResponse {
  const isResponse =
    isDict(value) && ["status", "body"].some((key) => dictGet(value, key) !== undefined);
  const field = (name: string): Data | undefined => (isResponse ? dictGet(value, name) : undefined);
  const [status = 200, given = {}] = [field("status"), field("headers")];
  const body = (isResponse ? field("body") : value) ?? "";
  if (typeof status !== "number" || !Number.isInteger(status) || status < 200 || status > 599) {
    throw new Error(`A handler's status is an int from 200 to 599, not ${asText(status)}`);
  }
  const isRaw = typeof body === "string" || body instanceof Uint8Array;
  const headers: HttpResponse["headers"] = {
    "content-type": isRaw ? "text/plain; charset=utf-8" : "application/json",
  };
  for (const [name, text] of isDict(given) ? dictEntries(given) : []) {
    validateHeaderName(asText(name));
    const encoded = encodeHeader(asText(text));
    validateHeaderValue(asText(name), encoded);
    headers[asText(name).toLowerCase()] = encoded;
  }
  return { status, headers, body: bodyBeside(headers, isRaw ? body : asText(body)) };
}

interface Handled extends DataRecord {
  response: Data;
  /** The request's `context`, as the function left it. */
  context: Data;
}

/** The fields of a script's `Request`, with the body left out. */
export function requestFields(request: HttpRequest, context: Data): DataRecord {
  const query = new URLSearchParams(request.query);
  return {
    method: request.method,
    path: decodePath(request.path),
    headers: dictOf(
      Object.entries(request.headers).map(([name, value]) => [name, decodeHeader(String(value))]),
    ),
    query: dictOf([...query.keys()].map((name) => [name, query.get(name)])),
    path_params: {},
    remote_addr: request.remoteAddress ?? null,
    body: "",
    context,
  };
}

/** Calls a handler or the middleware with a script's `Request`. */
export async function callHandler(
  { handler, params }: RouteMatch,
  request: HttpRequest,
  context: Data,
): Promise<Handled> {
  const body = (await request.readBody(MAX_MESSAGE_BYTES)).toString();
  const fields = { ...requestFields(request, context), path_params: params, body };
  // The message of a handler's error is for the log, since anyone may be calling.
  return (await handler(fields).catch((cause: unknown) => {
    throw cause instanceof PorticoError
      ? new PorticoError("internal", "The handler failed.")
      : cause;
  })) as Handled;
}
