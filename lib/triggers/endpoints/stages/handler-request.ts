import type { IncomingHttpHeaders } from "node:http";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import { type DataDict, dictOf } from "@/lib/kernel/data/dict";
import { decodeHeader } from "@/lib/kernel/http/header-text";
import type { HttpRequest } from "@/lib/kernel/http/records";
import type { Content } from "./body";
import type { PathParameters } from "./route";

const CREDENTIAL_HEADERS = new Set([
  "authorization",
  "cookie",
  "proxy-authorization",
  "x-api-key",
  "x-csrf-token",
]);

type Pairs = readonly (readonly [string, Data])[];

/** A request that has been read in full. */
export interface Received {
  request: Pick<HttpRequest, "method" | "path" | "query" | "headers">;
  parameters: PathParameters;
  content: Content;
  caller: DataRecord | null;
}

export function visibleHeaders(headers: IncomingHttpHeaders): [string, string][] {
  const visible: [string, string][] = [];
  for (const name in headers) {
    const value = headers[name];
    if (value === undefined || CREDENTIAL_HEADERS.has(name)) continue;
    visible.push([name, decodeHeader(String(value))]);
  }
  return visible;
}

/** Each name's first value, and each name's list of all its values. */
function group(pairs: Pairs): { first: DataDict; all: DataDict } {
  if (pairs.length === 0) return { first: {}, all: {} };
  const all = new Map<string, [Data, ...Data[]]>();
  for (const [name, value] of pairs) {
    const values = all.get(name);
    if (values) values.push(value);
    else all.set(name, [value]);
  }
  const first = Array.from(all, ([name, values]) => [name, values[0]] as const);
  return { first: dictOf(first), all: dictOf(all) };
}

/** The `req` of `handle(req)`. */
export function toHandlerRequest({ request, parameters, content, caller }: Received): DataRecord {
  const query = group(request.query ? [...new URLSearchParams(request.query)] : []);
  const form = content.form && group(content.form.fields);
  return {
    method: request.method,
    path: request.path,
    params: dictOf(parameters),
    query: query.first,
    query_all: query.all,
    headers: dictOf(visibleHeaders(request.headers)),
    body: content.bytes,
    json: content.json,
    form: form?.first ?? null,
    form_all: form?.all ?? null,
    files: content.form ? group(content.form.files).all : {},
    caller,
  };
}
