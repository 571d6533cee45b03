import type { IncomingHttpHeaders } from "node:http";
import type { DataRecord } from "@/lib/kernel/data/data";
import { decodeHeader } from "@/lib/kernel/http/header-text";
import type { HttpRequest } from "@/lib/kernel/http/records";
import {
  assembleRequest,
  type Pairs,
  type PlainRequest,
  withoutCredentials,
} from "@/lib/scripts/sandbox/request";
import type { Content } from "./body";
import type { PathParameters } from "./route";

const MAX_PLAIN_BODY_BYTES = 8_192;

/** A request that has been read in full. */
export interface Received {
  request: Pick<HttpRequest, "method" | "path" | "query" | "headers">;
  parameters: PathParameters;
  content: Content;
  caller: DataRecord | null;
}

function headerPairs(headers: IncomingHttpHeaders): Pairs<string> {
  const pairs: [string, string][] = [];
  for (const name in headers) {
    const value = headers[name];
    if (value !== undefined) pairs.push([name, decodeHeader(String(value))]);
  }
  return pairs;
}

function queryPairs(query: string): Pairs<string> {
  return query ? [...new URLSearchParams(query)] : [];
}

export function visibleHeaders(headers: IncomingHttpHeaders): Pairs<string> {
  return withoutCredentials(headerPairs(headers));
}

export function toHandlerRequest({ request, parameters, content, caller }: Received): DataRecord {
  return assembleRequest({
    method: request.method,
    path: request.path,
    params: parameters,
    query: queryPairs(request.query),
    headers: headerPairs(request.headers),
    body: content.bytes,
    json: content.json,
    form: content.form?.fields,
    files: content.form?.files ?? [],
    caller,
  });
}

/** Undefined for a request that has no such form. */
export function toPlainRequest(received: Received): PlainRequest | undefined {
  const { request, parameters, content, caller } = received;
  const { bytes, json, form } = content;
  if (form || bytes.length > (json === null ? 0 : MAX_PLAIN_BODY_BYTES)) return undefined;
  const headers = visibleHeaders(request.headers);
  const text = bytes.length === 0 ? "" : bytes.toString();
  return [
    request.method,
    request.path,
    parameters,
    queryPairs(request.query),
    headers,
    text,
    caller,
  ];
}
