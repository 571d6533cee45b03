/*
 * Proxies and clients give up on a connection that stays silent, so a slow call has to make noise.
 *
 * The SDK either streams every answer, or stays silent until a tool reports something. Here a
 * quick answer is plain JSON, and a slow one becomes an event stream with a comment every few
 * seconds. The SDK's own streams pass through here as well, because it takes a stream that is no
 * longer read for a cancellation. What a lost connection means is for each revision to say.
 */
import type { HttpResponse } from "@/lib/kernel/http/records";
import { EVENT_STREAM } from "./http-exchange";

export const KEEP_ALIVE_MS = 3_000;

const COMMENT = ": keepalive\n\n";

/** A stream carries each event in one chunk, so a comment never lands inside one. */
async function* eventsOf(answering: Promise<HttpResponse>): AsyncGenerator<string | Uint8Array> {
  const { body } = await answering;
  if (typeof body === "string") yield `event: message\ndata: ${body}\n\n`;
  else if (body instanceof ReadableStream) yield* body;
}

function streamOf(answering: Promise<HttpResponse>, everyMs: number): ReadableStream<Uint8Array> {
  let isRead = true;
  let timer: NodeJS.Timeout | undefined;
  return new ReadableStream({
    start(stream) {
      const send = (chunk: string | Uint8Array): void => {
        if (isRead) stream.enqueue(typeof chunk === "string" ? Buffer.from(chunk) : chunk);
      };
      const relay = async (): Promise<void> => {
        for await (const event of eventsOf(answering)) send(event);
        if (isRead) stream.close();
      };
      send(COMMENT);
      timer = setInterval(send, everyMs, COMMENT);
      void relay()
        .catch((error: unknown) => stream.error(error))
        .finally(() => clearInterval(timer));
    },
    cancel() {
      isRead = false;
      clearInterval(timer);
    },
  });
}

/** The answer to one request, for a client that accepts an event stream. */
export async function keptAlive(
  answering: Promise<HttpResponse>,
  everyMs = KEEP_ALIVE_MS,
): Promise<HttpResponse> {
  let timer: NodeJS.Timeout | undefined;
  const silence = new Promise<undefined>(
    (resolve) => (timer = setTimeout(resolve, everyMs, undefined)),
  );
  const quick = await Promise.race([answering, silence]).finally(() => clearTimeout(timer));
  if (quick && !(quick.body instanceof ReadableStream)) return quick;
  return {
    status: 200,
    headers: {
      "content-type": EVENT_STREAM,
      "cache-control": "no-cache, no-transform",
      "x-accel-buffering": "no",
    },
    body: streamOf(answering, everyMs),
  };
}
