/** Turns a document's bytes into text, by the rules of XML 1.0's appendix F. */
import { TextDecoder } from "@exodus/bytes/encoding.js";
import { error } from "../../runtime";

/** Bytes that make no character come out as NUL, which the parser refuses where it stands. */
export type Decode = (bytes: Buffer, isLast: boolean) => string;

const DECLARED = /^<\?xml\s[^>]*?encoding\s*=\s*["']([A-Za-z][\w.-]*)["']/;

function labelOf(start: Buffer): string {
  const [first, second] = start;
  if (first === 0 || (first === 0xfe && second === 0xff)) return "utf-16be";
  if (second === 0 || (first === 0xff && second === 0xfe)) return "utf-16le";
  return DECLARED.exec(start.toString("latin1", 0, 1024))?.[1] ?? "utf-8";
}

function webDecoder(label: string): InstanceType<typeof TextDecoder> {
  try {
    return new TextDecoder(label.replaceAll("_", "-").replace(/^shift-/i, "shift_"), {
      fatal: true,
    });
  } catch {
    throw error("LookupError", `unknown encoding: ${label}`);
  }
}

/** `start` is the document's first bytes. `label` overrides what they declare. */
export function decodingOf(start: Buffer, label = labelOf(start)): Decode {
  // The web reads both of these as windows-1252, and XML does not.
  if (/^(iso[-_]?8859[-_]1|latin[-_]?1)$/i.test(label)) return (bytes) => bytes.toString("latin1");
  if (/^(us[-_])?ascii$/i.test(label))
    return (bytes) => bytes.toString("latin1").replace(/[\x80-\xff]/g, "\0");
  const decoder = webDecoder(label);
  return (bytes, isLast) => {
    try {
      return decoder.decode(bytes, { stream: !isLast });
    } catch {
      return `${new TextDecoder(decoder.encoding).decode(bytes).split("\ufffd")[0]}\0`;
    }
  };
}
