import { messageOf } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { dictEntries, dictGet, isDict, typeNameOf } from "@/lib/kernel/data/dict";
import { stringifyingJson } from "@/lib/kernel/data/json";
import { atOnce, type Work } from "@/lib/kernel/data/slices";
import { bodyBeside, encodeHeader } from "@/lib/kernel/http/header-text";
import type { HttpResponse } from "@/lib/kernel/http/records";
import { JSON_TYPE, STATUSES_WITHOUT_BODY } from "@/lib/kernel/http/responses";
import { STATUS_DIGITS } from "@/lib/scripts/sandbox/plain-request";
import { HEADER_NAME } from "../binding";

const MAX_BODY_BYTES = 10 * 1024 * 1024;
const MAX_HEADERS_LENGTH = 32 * 1024;
const SHOWN_LENGTH = 100;
const KEYS = new Set<Data>(["status", "headers", "json", "body"]);
const HEADER_VALUE = /^[\t\x20-\x7e\x80-\uffff]*$/;

const RESERVED_HEADERS = new Set([
  "set-cookie",
  "content-security-policy",
  "x-content-type-options",
  "x-frame-options",
  // How the answer is framed on the connection is the server's business.
  "content-length",
  "transfer-encoding",
  "connection",
  "keep-alive",
  "trailer",
  "upgrade",
]);

/** What a handler returned is not a response. The message is for its author. */
export class InvalidResponse extends Error {
  override readonly name = "InvalidResponse";
}

function shown(value: Data): string {
  const text = atOnce(stringifyingJson(value, { lenient: true, maxLength: SHOWN_LENGTH }));
  return text.slice(0, SHOWN_LENGTH);
}

function statusOf(status: Data): number {
  if (typeof status === "number" && Number.isInteger(status) && status >= 200 && status <= 599) {
    return status;
  }
  throw new InvalidResponse(`"status" must be an int from 200 to 599, not ${shown(status)}.`);
}

function headerOf(name: Data, value: Data): [string, string] {
  if (typeof name !== "string" || !HEADER_NAME.test(name)) {
    throw new InvalidResponse(`${shown(name)} is not a valid header name.`);
  }
  const key = name.toLowerCase();
  if (RESERVED_HEADERS.has(key) || key.startsWith("access-control-")) {
    throw new InvalidResponse(`A handler may not set the header ${name}.`);
  }
  if (typeof value !== "string") {
    throw new InvalidResponse(`The header ${name} must be a string, not ${typeNameOf(value)}.`);
  }
  if (!HEADER_VALUE.test(value)) {
    const fault = /[\r\n]/.test(value) ? "a line break" : "a control character";
    throw new InvalidResponse(`The value of the header ${name} holds ${fault}.`);
  }
  return [key, encodeHeader(value)];
}

function headersOf(given: Data): HttpResponse["headers"] {
  if (given === null) return {};
  if (!isDict(given)) {
    throw new InvalidResponse(`"headers" must be a dict, not ${typeNameOf(given)}.`);
  }
  const headers = dictEntries(given).map(([name, value]) => headerOf(name, value));
  const length = headers.reduce((sum, [name, value]) => sum + name.length + value.length, 0);
  if (length > MAX_HEADERS_LENGTH) throw new InvalidResponse("The headers are past 32 KiB.");
  return Object.fromEntries(headers);
}

function* jsonText(json: Data): Work<string> {
  try {
    return yield* stringifyingJson(json, { nanAsNull: true, maxLength: MAX_BODY_BYTES });
  } catch (error) {
    throw new InvalidResponse(`"json" cannot be sent: ${messageOf(error)}`);
  }
}

/** `json` is `undefined` when the key is absent: `None` is a JSON value. */
function* contentOf(
  json: Data | undefined,
  body: Data,
): Work<[string, string | Uint8Array] | undefined> {
  if (body === null) return json === undefined ? undefined : [JSON_TYPE, yield* jsonText(json)];
  if (json != null) throw new InvalidResponse('Return one of "json" and "body", not both.');
  if (typeof body === "string") return ["text/plain; charset=utf-8", body];
  if (body instanceof Uint8Array) return ["application/octet-stream", body];
  const type = typeNameOf(body);
  throw new InvalidResponse(`"body" must be a string or bytes, not ${type}. Did you mean "json"?`);
}

/** For an answer that the script's process has checked and written. */
export function writtenResponse(text: string): HttpResponse {
  const status = Number(text.slice(0, STATUS_DIGITS));
  return { status, headers: { "content-type": JSON_TYPE }, body: text.slice(STATUS_DIGITS) };
}

/** Turns what `handle` returned into an answer, or throws `InvalidResponse`. */
export function toResponse(value: Data): HttpResponse {
  return atOnce(makingResponse(value));
}

/** `toResponse`, to be run in slices. */
export function* makingResponse(value: Data): Work<HttpResponse> {
  if (!isDict(value)) {
    const type = typeNameOf(value);
    throw new InvalidResponse(`handle must return a dict such as {"json": …}, not ${type}.`);
  }
  const keys: Iterable<Data> = value instanceof Map ? value.keys() : Object.keys(value);
  for (const key of keys) {
    if (KEYS.has(key)) continue;
    throw new InvalidResponse(
      `A response has "status", "headers", and "json" or "body", but no ${shown(key)}. ` +
        'To answer with data, return {"json": …}.',
    );
  }
  const status = statusOf(dictGet(value, "status") ?? 200);
  const headers = headersOf(dictGet(value, "headers") ?? null);
  const content = yield* contentOf(dictGet(value, "json"), dictGet(value, "body") ?? null);
  if (!content || STATUSES_WITHOUT_BODY.has(status)) return { status, headers };
  const [type, body] = content;
  if (Buffer.byteLength(body) > MAX_BODY_BYTES) {
    throw new InvalidResponse("The response is larger than 10 MiB.");
  }
  const sent = bodyBeside(headers, body);
  headers["content-type"] ??= type;
  return { status, headers, body: sent };
}
