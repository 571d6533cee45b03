import { MIMEType, TextDecoder } from "node:util";

export function mediaType(header: string | string[] | undefined): MIMEType | undefined {
  try {
    return new MIMEType(String(header));
  } catch {
    return undefined;
  }
}

/** Reads the type's charset. A label that names none, such as `binary`, means UTF-8. */
export function decoderFor(type: MIMEType | undefined): TextDecoder {
  try {
    return new TextDecoder(type?.params.get("charset") ?? "utf-8");
  } catch {
    return new TextDecoder();
  }
}

/** The fields of a URL-encoded form, whose escapes are bytes in the charset that its type names. */
export function formFields(body: Uint8Array, contentType: string): [name: string, value: string][] {
  const bytes = Buffer.from(body.buffer, body.byteOffset, body.length);
  const decoder = decoderFor(mediaType(contentType));
  if (decoder.encoding === "utf-8") return [...new URLSearchParams(bytes.toString())];
  // URLSearchParams reads escapes as UTF-8 only, so it is made to leave them alone.
  const escaped = new URLSearchParams(bytes.toString("latin1").replaceAll("%", "%25"));
  const read = (text: string): string => {
    const unescaped = text.replace(/%[\da-f]{2}/gi, (escape) =>
      String.fromCharCode(parseInt(escape.slice(1), 16)),
    );
    return decoder.decode(Buffer.from(unescaped, "latin1"));
  };
  return Array.from(escaped, ([name, value]) => [read(name), read(value)]);
}
