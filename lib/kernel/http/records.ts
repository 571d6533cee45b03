import type { IncomingHttpHeaders } from "node:http";

/** A request as a plain record: a Web `Request` costs more than the whole of a small handler. */
export interface HttpRequest {
  readonly method: string;
  /** As it was sent: still percent-encoded, without the query. */
  readonly path: string;
  /** As it was sent, without the `?`. */
  readonly query: string;
  /** Names are lower-cased. */
  readonly headers: IncomingHttpHeaders;
  readonly remoteAddress: string | undefined;
  /** Known to have no body, so that `readBody` may be skipped. */
  readonly isBodiless?: boolean;
  /** The exact bytes sent. Past `limit` it stops reading and throws `too_large`. Call it once. */
  readBody(limit: number): Promise<Buffer>;
  /** Aborts when the caller goes away. It is made on first use. */
  signal(): AbortSignal;
}

export interface HttpResponse {
  status: number;
  /** Names are lower-cased. The adapter sets `content-length`, and drops the body for HEAD. */
  headers: Record<string, string | string[]>;
  /** A stream is cancelled when the caller goes away. */
  body?: string | Uint8Array | ReadableStream<Uint8Array>;
}

export type HttpHandler = (request: HttpRequest) => Promise<HttpResponse>;

/** Answers `path` and everything below it. The longest path that matches wins. */
export interface Route {
  path: string;
  /** The label in metrics, in place of the path that a caller sent. Default: `path`. */
  template?: string;
  handle: HttpHandler;
}
