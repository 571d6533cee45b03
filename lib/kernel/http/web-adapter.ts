import { Readable } from "node:stream";
import type { ReadableStream as NodeReadableStream } from "node:stream/web";
import { readBody } from "./read-body";
import type { HttpRequest, HttpResponse } from "./records";
import { STATUSES_WITHOUT_BODY } from "./responses";

export function fromWebRequest(request: Request): HttpRequest {
  const url = new URL(request.url);
  const headers = Object.fromEntries(request.headers);
  return {
    method: request.method,
    path: url.pathname,
    query: url.search.slice(1),
    headers,
    remoteAddress: undefined,
    signal: () => request.signal,
    readBody: async (limit) => {
      if (!request.body) return Buffer.alloc(0);
      const stream = Readable.fromWeb(request.body as NodeReadableStream<Uint8Array>);
      return readBody(stream, headers["content-length"], limit);
    },
  };
}

export function toWebResponse({ status, headers, body }: HttpResponse): Response {
  const entries = Object.entries(headers).flatMap(([name, values]) =>
    [values].flat().map((value): [string, string] => [name, value]),
  );
  const content = STATUSES_WITHOUT_BODY.has(status) ? undefined : (body as BodyInit | undefined);
  return new Response(content, { status, headers: entries });
}
