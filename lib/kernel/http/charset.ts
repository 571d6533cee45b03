import { MIMEType } from "node:util";
// Node 20's own TextDecoder reads windows-1252 as Latin-1, and so loses € and curly quotes.
import { TextDecoder } from "@exodus/bytes/encoding.js";
import { PorticoError } from "@/lib/kernel/base/errors";

export function mediaType(header: string | string[] | undefined): MIMEType | undefined {
  try {
    return new MIMEType(String(header));
  } catch {
    return undefined;
  }
}

const LONGEST_LABEL = 40;

export class UnknownCharset extends PorticoError {
  constructor(label: string) {
    const name = JSON.stringify(label.slice(0, LONGEST_LABEL));
    super("unsupported_media_type", `The charset ${name} is not one that Portico knows.`);
  }
}

/** Reads the charset that the type names, which is UTF-8 when it names none. */
export function decoderFor(type: MIMEType | undefined): InstanceType<typeof TextDecoder> {
  const label = type?.params.get("charset") || "utf-8";
  try {
    return new TextDecoder(label);
  } catch {
    throw new UnknownCharset(label);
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
