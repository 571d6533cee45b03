import type { Readable } from "node:stream";
import { PorticoError } from "@/lib/kernel/base/errors";

function tooLarge(limit: number): PorticoError {
  return new PorticoError("too_large", `The request body is larger than ${limit} bytes.`);
}

/** The declared length only gives an early refusal: the bytes that arrive are what is counted. */
export function readBody(
  stream: Readable,
  declaredLength: string | undefined,
  limit: number,
): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const cutShort = (): void => {
      if (stream.readableEnded) return;
      reject(new PorticoError("invalid_input", "The request ended before its body did."));
    };
    if (Number(declaredLength) > limit) return reject(tooLarge(limit));
    if (stream.destroyed) return cutShort();
    const chunks: Buffer[] = [];
    let size = 0;
    const collect = (chunk: Buffer): void => {
      size += chunk.length;
      if (size <= limit) return void chunks.push(chunk);
      stream.off("data", collect).pause();
      reject(tooLarge(limit));
    };
    stream
      .on("data", collect)
      .on("end", () => resolve(Buffer.concat(chunks, size)))
      .on("error", cutShort)
      .on("close", cutShort);
  });
}
