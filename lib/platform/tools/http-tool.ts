import { validateHeaderName, validateHeaderValue } from "node:http";
import { invalidField, messageOf } from "@/lib/kernel/base/errors";
import {
  type HttpAnswer,
  type HttpCall,
  isReadMethod,
  isRepeatable,
} from "@/lib/platform/connections/driver";
import { toMultipart } from "@/lib/platform/connections/http/multipart";
import { sendWithRetries } from "@/lib/platform/connections/http/retries";
import type { Data } from "@/lib/kernel/data/data";
import { type DataDict, dictEntries, isDict, isList, typeNameOf } from "@/lib/kernel/data/dict";
import { stringifyingJson, stringifyJson } from "@/lib/kernel/data/json";
import { inSlices, type Work } from "@/lib/kernel/data/slices";
import { encodeHeader } from "@/lib/kernel/http/header-text";
import { HTTP_REQUEST } from "../declarations/http";
import { defineTool } from "../define-tool";
import type { BuiltInTool, CallContext } from "../tool";
import type { ConnectionAccess } from "./connection-access";

function scalarText(value: Data, field: string): string {
  if (typeof value === "string") return value;
  if (isDict(value) || isList(value) || value instanceof Uint8Array) {
    throw invalidField(field, `Give a string or a number, not ${typeNameOf(value)}`);
  }
  return stringifyJson(value, { lenient: true });
}

/** `None` leaves a name out, and a list repeats it. */
function toPairs(values: DataDict | undefined, field: string): [string, string][] {
  return dictEntries(values ?? {}).flatMap(([name, value]) =>
    (isList(value) ? value : [value])
      .filter((item) => item !== null)
      .map((item): [string, string] => [scalarText(name, field), scalarText(item, field)]),
  );
}

function toHeaders(values: DataDict | undefined): Record<string, string> {
  const headers = new Map<string, string>();
  for (const [name, text] of toPairs(values, "headers")) {
    const value = encodeHeader(text);
    try {
      validateHeaderName(name);
      validateHeaderValue(name, value);
    } catch (error) {
      throw invalidField("headers", messageOf(error));
    }
    const earlier = headers.get(name.toLowerCase());
    headers.set(name.toLowerCase(), earlier === undefined ? value : `${earlier}, ${value}`);
  }
  return Object.fromEntries(headers);
}

function* toBody({
  json,
  body,
}: {
  json?: Data;
  body?: Data;
}): Work<Pick<HttpCall, "body" | "bodyType">> {
  if (json !== undefined && body !== undefined)
    throw invalidField("body", "Give json or body, not both");
  if (json !== undefined) {
    try {
      return { bodyType: "application/json", body: yield* stringifyingJson(json) };
    } catch (error) {
      throw invalidField("json", messageOf(error));
    }
  }
  if (body === undefined || typeof body === "string" || body instanceof Uint8Array) return { body };
  if (!isDict(body)) throw invalidField("body", "Give a string, bytes, or a dict for a form");
  const form = new URLSearchParams(toPairs(body, "body"));
  return { bodyType: "application/x-www-form-urlencoded", body: form.toString() };
}

/** The script's own type, such as `multipart/related`, gets the boundary that it cannot know. */
async function toUpload(
  { json, body = {} }: { json?: Data; body?: Data },
  files: DataDict,
  { "content-type": ownType, ...headers }: HttpCall["headers"],
): Promise<Pick<HttpCall, "body" | "headers">> {
  if (json !== undefined || !isDict(body)) {
    throw invalidField("files", "With files, give the form's other fields as a dict in body");
  }
  if (ownType !== undefined && !/^multipart\/(?!.*boundary=)/i.test(ownType)) {
    throw invalidField("headers", "With files, leave out Content-Type");
  }
  const form = await toMultipart(toPairs(body, "body"), files);
  const type = ownType ? form.bodyType.replace(/^[^;]*/, () => ownType) : form.bodyType;
  return { body: form.body, headers: { ...headers, "content-type": type } };
}

/** A script's process makes `body` from `content` or the reverse, so only one is sent and recorded. */
function forCaller(
  { status, headers, body, content, json }: HttpAnswer,
  { origin }: CallContext,
): Data {
  return content && origin === "script"
    ? { status, headers, content, json }
    : { status, headers, body, json };
}

export function httpTool(access: ConnectionAccess): BuiltInTool {
  return defineTool(HTTP_REQUEST, async (args, context) => {
    const { connection, method, path, files } = args;
    const headers = toHeaders(args.headers);
    const payload = await (files ? toUpload(args, files, headers) : inSlices(toBody(args)));
    if (payload.body !== undefined && isReadMethod(method)) {
      throw invalidField("method", `${method} sends no body: use POST, or query`);
    }
    const query = toPairs(args.query, "query");
    const call: HttpCall = { method, path, query, headers, ...payload };
    const repeatable = isRepeatable(call);
    const retries = repeatable ? args.retries : 0;
    return {
      connection,
      recovery: repeatable ? "resend" : undefined,
      audit: { method, path: path.split("?", 1)[0] },
      async run() {
        const open = () => access.open(connection, "http", context);
        const limits = { retries, seconds: args.timeout_seconds, signal: context.signal };
        return forCaller(await sendWithRetries(open, call, limits), context);
      },
    };
  });
}
