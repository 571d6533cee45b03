// Node and undici hold a header's value as one character for each byte. Scripts hold text.
import { isUtf8 } from "node:buffer";

const BEYOND_ASCII = /[\x80-\uffff]/;

/** Reads the bytes as UTF-8. Those that are not stay Latin-1, which is what a browser sends. */
export function decodeHeader(value: string): string {
  if (!BEYOND_ASCII.test(value)) return value;
  const bytes = Buffer.from(value, "latin1");
  return isUtf8(bytes) ? bytes.toString() : value;
}

export function encodeHeader(text: string): string {
  return BEYOND_ASCII.test(text) ? Buffer.from(text).toString("latin1") : text;
}

export function hasEncodedText(headers: Record<string, unknown>): boolean {
  for (const name in headers) if (BEYOND_ASCII.test(String(headers[name]))) return true;
  return false;
}
