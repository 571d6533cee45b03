import type { IncomingHttpHeaders } from "node:http";
import type { DataRecord } from "@/lib/kernel/data/data";
import { dictEntries } from "@/lib/kernel/data/dict";
import { encodeData } from "@/lib/kernel/data/encoding";
import { decodeHeader } from "@/lib/kernel/http/header-text";
import type { HttpRequest } from "@/lib/kernel/http/records";
import type { PlainRequest } from "@/lib/scripts/sandbox/plain-request";
import {
  assembleRequest,
  Fields,
  isCredential,
  type Pairs,
  withoutCredentials,
} from "@/lib/scripts/sandbox/request";
import type { Sent } from "../route-schemas";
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

export function toSent({ request, content }: Received): Sent {
  const query = dictEntries(new Fields(queryPairs(request.query)).all) as [string, string[]][];
  return { query, json: content.json, hasBody: content.bytes.length > 0 };
}

const callerTexts = new WeakMap<DataRecord, string>();

function callerText(caller: DataRecord | null): string {
  if (!caller) return "null";
  let text = callerTexts.get(caller);
  if (!text) callerTexts.set(caller, (text = encodeData(caller)));
  return text;
}

/** Undefined for a request that has no such form. */
export function toPlainRequest(received: Received): PlainRequest | undefined {
  const { request, parameters, content, caller } = received;
  const { bytes, json, form } = content;
  if (form || bytes.length > (json === null ? 0 : MAX_PLAIN_BODY_BYTES)) return undefined;
  const { method, path, query, headers } = request;
  const body = bytes.length === 0 ? "" : bytes.toString();
  const plain: PlainRequest = [
    method,
    path,
    query,
    body,
    callerText(caller),
    `${parameters.length}`,
  ];
  for (const [name, value] of parameters) plain.push(name, value);
  for (const name in headers) {
    const value = headers[name];
    if (value !== undefined && !isCredential(name)) plain.push(name, String(value));
  }
  return plain;
}
