import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { pipeline, Readable } from "node:stream";
import type { ReadableStream as NodeReadableStream } from "node:stream/web";
import { readBody } from "./read-body";
import type { HttpRequest, HttpResponse } from "./records";

/** How long a refused upload may go on, so that its sender gets to read the refusal. */
const LINGER_MS = 2_000;
const NO_BODY = Promise.resolve(Buffer.alloc(0));

function hasBody({ headers }: IncomingMessage): boolean {
  return headers["content-length"] !== undefined || headers["transfer-encoding"] !== undefined;
}

/** Joins the values of a repeated header. Node would drop some, such as a second `User-Agent`. */
function headersOf(incoming: IncomingMessage): IncomingHttpHeaders {
  const { headers, rawHeaders } = incoming;
  if (rawHeaders.length === 2 * Object.keys(headers).length) return headers;
  return Object.fromEntries(
    Object.entries(incoming.headersDistinct).map(([name, values]) => [
      name,
      values?.join(name === "cookie" ? "; " : ","),
    ]),
  );
}

export class NodeRequest implements HttpRequest {
  readonly method: string;
  readonly path: string;
  readonly query: string;
  readonly headers: IncomingHttpHeaders;
  private controller: AbortController | undefined;

  constructor(
    private readonly incoming: IncomingMessage,
    private readonly outgoing: ServerResponse,
  ) {
    const url = incoming.url ?? "/";
    const mark = url.indexOf("?");
    this.method = incoming.method ?? "GET";
    this.path = mark < 0 ? url : url.slice(0, mark);
    this.query = mark < 0 ? "" : url.slice(mark + 1);
    this.headers = headersOf(incoming);
  }

  get remoteAddress(): string | undefined {
    return this.incoming.socket.remoteAddress;
  }

  get isBodiless(): boolean {
    return !hasBody(this.incoming);
  }

  readBody(limit: number): Promise<Buffer> {
    if (this.isBodiless) return NO_BODY;
    return readBody(this.incoming, this.headers["content-length"], limit);
  }

  signal(): AbortSignal {
    if (this.controller) return this.controller.signal;
    const controller = (this.controller = new AbortController());
    const abortIfUnanswered = (): void => {
      if (!this.outgoing.writableFinished) controller.abort();
    };
    if (this.outgoing.destroyed) abortIfUnanswered();
    else this.outgoing.once("close", abortIfUnanswered);
    return controller.signal;
  }
}

/** Closing at once would reset the connection, and the sender would lose the answer with it. */
function discardUpload(incoming: IncomingMessage): void {
  const timer = setTimeout(() => incoming.destroy(), LINGER_MS).unref();
  incoming.once("end", () => clearTimeout(timer)).resume();
}

export function sendResponse(outgoing: ServerResponse, response: HttpResponse): void {
  const { status, headers, body } = response;
  if (!outgoing.req.complete && hasBody(outgoing.req)) discardUpload(outgoing.req);
  if (body instanceof ReadableStream) {
    outgoing.writeHead(status, headers).flushHeaders();
    // A failure on either side has already closed both, and there is nobody left to tell.
    pipeline(Readable.fromWeb(body as NodeReadableStream<Uint8Array>), outgoing, () => {});
    return;
  }
  if (status !== 204 && status !== 304) {
    headers["content-length"] = String(body === undefined ? 0 : Buffer.byteLength(body));
  }
  outgoing.writeHead(status, headers).end(body);
}
