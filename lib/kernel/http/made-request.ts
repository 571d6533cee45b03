import { Readable } from "node:stream";
import { readBody } from "./read-body";
import type { HttpRequest } from "./records";

/** A request that Portico makes to itself, with no connection behind it. */
export function madeRequest(
  head: Pick<HttpRequest, "method" | "path" | "query" | "headers">,
  body: Buffer,
): HttpRequest {
  return {
    ...head,
    remoteAddress: undefined,
    readBody: (limit) => readBody(Readable.from([body]), undefined, limit),
    signal: () => new AbortController().signal,
  };
}
