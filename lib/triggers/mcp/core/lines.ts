import type { Readable } from "node:stream";

const NEWLINE = 0x0a;

/** Yields each line, the last one too when nothing ends it, and `null` for one past `limit`. */
export async function* readLines(input: Readable, limit: number): AsyncGenerator<Buffer | null> {
  let parts: Buffer[] = [];
  let size = 0;
  const add = (part: Buffer): void => {
    size += part.length;
    if (size <= limit) parts.push(part);
  };
  const take = (): Buffer | null => {
    const line = size <= limit ? Buffer.concat(parts) : null;
    [parts, size] = [[], 0];
    return line;
  };
  for await (const chunk of input as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      add(chunk.subarray(start, end));
      yield take();
      start = end + 1;
    }
    add(chunk.subarray(start));
  }
  if (size > 0) yield take();
}
