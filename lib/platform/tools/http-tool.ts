import { validateHeaderName, validateHeaderValue } from "node:http";
import { invalidField, messageOf } from "@/lib/kernel/base/errors";
import { type HttpCall, isReadMethod } from "@/lib/platform/connections/driver";
import type { Data } from "@/lib/kernel/data/data";
import { type DataDict, dictEntries, isDict, isList, typeNameOf } from "@/lib/kernel/data/dict";
import { stringifyingJson, stringifyJson } from "@/lib/kernel/data/json";
import { inSlices, type Work } from "@/lib/kernel/data/slices";
import { encodeHeader } from "@/lib/kernel/http/header-text";
import { HTTP_REQUEST } from "../declarations/http";
import { defineTool } from "../define-tool";
import type { BuiltInTool } from "../tool";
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

function* toBody({ json, body }: { json?: Data; body?: Data }): Work<{
  type?: string;
  body?: HttpCall["body"];
}> {
  if (json !== undefined && body !== undefined)
    throw invalidField("body", "Give json or body, not both");
  if (json !== undefined) {
    try {
      return { type: "application/json", body: yield* stringifyingJson(json) };
    } catch (error) {
      throw invalidField("json", messageOf(error));
    }
  }
  if (body === undefined || typeof body === "string" || body instanceof Uint8Array) return { body };
  if (!isDict(body)) throw invalidField("body", "Give a string, bytes, or a dict for a form");
  const form = new URLSearchParams(toPairs(body, "body"));
  return { type: "application/x-www-form-urlencoded", body: form.toString() };
}

export function httpTool(access: ConnectionAccess): BuiltInTool {
  return defineTool(HTTP_REQUEST, async (args, context) => {
    const { connection, method, path } = args;
    const { type, body } = await inSlices(toBody(args));
    if (body !== undefined && isReadMethod(method)) {
      throw invalidField("method", `${method} sends no body: use POST, or query`);
    }
    const headers = { ...(type && { "content-type": type }), ...toHeaders(args.headers) };
    const call: HttpCall = { method, path, query: toPairs(args.query, "query"), headers, body };
    return {
      connection,
      audit: { method, path: path.split("?", 1)[0] },
      run: () =>
        access.use(connection, "http", context, (driver, signal) => driver.request(call, signal)),
    };
  });
}
