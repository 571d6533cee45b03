// Node and undici hold a header's value as one character for each byte. Scripts hold text.

const BEYOND_ASCII = /[\x80-\uffff]/;

export function decodeHeader(value: string): string {
  return BEYOND_ASCII.test(value) ? Buffer.from(value, "latin1").toString() : value;
}

export function encodeHeader(text: string): string {
  return BEYOND_ASCII.test(text) ? Buffer.from(text).toString("latin1") : text;
}

/** Node writes the headers in a string body's encoding, which would encode them a second time. */
export function bodyBeside(
  headers: Record<string, unknown>,
  body: string | Uint8Array,
): string | Uint8Array {
  for (const name in headers)
    if (BEYOND_ASCII.test(String(headers[name]))) return Buffer.from(body);
  return body;
}
