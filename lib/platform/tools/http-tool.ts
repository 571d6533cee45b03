import { validateHeaderName, validateHeaderValue } from "node:http";
import { z } from "zod";
import { invalidField, messageOf } from "@/lib/kernel/base/errors";
import { type HttpCall, isReadMethod } from "@/lib/platform/connections/driver";
import type { Data } from "@/lib/kernel/data/data";
import { type DataDict, dictEntries, isDict, isList, typeNameOf } from "@/lib/kernel/data/dict";
import { stringifyJson } from "@/lib/kernel/data/json";
import { encodeHeader } from "@/lib/kernel/http/header-text";
import { anyValue, defineTool, dict } from "../define-tool";
import type { Tool } from "../tool";
import type { ConnectionAccess } from "./connection-access";

const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"] as const;

const input = z.strictObject({
  connection: z.string().describe("An HTTP connection."),
  path: z.string().max(8192).default("").describe("Under the connection's base URL."),
  method: z.string().toUpperCase().pipe(z.enum(METHODS)).default("GET"),
  query: dict.optional().describe("A list value repeats its parameter."),
  headers: dict.optional(),
  json: anyValue.optional().describe("Sent as a JSON body."),
  body: anyValue.optional().describe("Text or bytes to send as they are, or a dict as a form."),
});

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

function toBody({ json, body }: z.output<typeof input>): {
  type?: string;
  body?: HttpCall["body"];
} {
  if (json !== undefined && body !== undefined)
    throw invalidField("body", "Give json or body, not both");
  if (json !== undefined) {
    try {
      return { type: "application/json", body: stringifyJson(json) };
    } catch (error) {
      throw invalidField("json", messageOf(error));
    }
  }
  if (body === undefined || typeof body === "string" || body instanceof Uint8Array) return { body };
  if (!isDict(body)) throw invalidField("body", "Give a string, bytes, or a dict for a form");
  const form = new URLSearchParams(toPairs(body, "body"));
  return { type: "application/x-www-form-urlencoded", body: form.toString() };
}

export function httpTool(access: ConnectionAccess): Tool {
  return defineTool({
    name: "http_request",
    description:
      "Sends a request under an HTTP connection's base URL, with its credential. Returns " +
      "{status, headers, body, json} for any status. Every method but GET and HEAD is a write.",
    readOnly: false,
    scriptAccess: "all",
    input,
    prepare(args, context) {
      const { connection, method, path } = args;
      const { type, body } = toBody(args);
      if (body !== undefined && isReadMethod(method)) {
        throw invalidField("method", `${method} sends no body: use POST, or query`);
      }
      const headers = { ...(type && { "content-type": type }), ...toHeaders(args.headers) };
      const call: HttpCall = { method, path, query: toPairs(args.query, "query"), headers, body };
      return {
        mutates: !isReadMethod(method),
        connection,
        audit: { method, path: path.split("?", 1)[0] },
        run: () =>
          access.use(connection, "http", context, (driver, signal) => driver.request(call, signal)),
      };
    },
  });
}
