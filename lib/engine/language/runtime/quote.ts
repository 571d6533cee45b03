import { isUtf8 } from "node:buffer";
import { charge, isPython } from "./machine";

const SHARED_ESCAPES: Record<string, string> = {
  "\n": "\\n",
  "\r": "\\r",
  "\t": "\\t",
  "\\": "\\\\",
};
const STARLARK_ESCAPES: Record<string, string> = {
  "\x07": "\\a",
  "\b": "\\b",
  "\f": "\\f",
  "\v": "\\v",
};
const NEEDS_CARE = /['"\\]|[^\P{Z} ]|\p{C}/gu;
const BYTE_NEEDS_CARE = /['"\\]|[^ -~]/g;

/** `\x..`, `\u....` or `\U........`, as Python's `ascii()` writes a character. */
export function escapeCodePoint(code: number, lastByte = 0xff): string {
  const [letter, width] = code <= lastByte ? ["x", 2] : code <= 0xffff ? ["u", 4] : ["U", 8];
  return `\\${letter}${code.toString(16).padStart(width, "0")}`;
}

function quote(text: string, pattern: RegExp, lastByte: number): string {
  charge(text.length + 16);
  const python = isPython();
  const mark = !python || (text.includes("'") && !text.includes('"')) ? '"' : "'";
  const escaped = text.replace(pattern, (character) => {
    charge(8);
    if (character === "'" || character === '"') return character === mark ? `\\${mark}` : character;
    const short = SHARED_ESCAPES[character] ?? (python ? undefined : STARLARK_ESCAPES[character]);
    return short ?? escapeCodePoint(character.codePointAt(0)!, lastByte);
  });
  return mark + escaped + mark;
}

/** The `repr` of a string. */
export function quoteText(text: string): string {
  return quote(text, NEEDS_CARE, isPython() ? 0xff : 0x7f);
}

/** Starlark shows the bytes that are printable UTF-8 as the characters that they encode. */
function showCharacters(quoted: string): string {
  return quoted.replace(/\\\\|\\x[c-f][\da-f](?:\\x[89ab][\da-f]){1,3}/g, (escapes) => {
    const encoded = Buffer.from(escapes.replaceAll("\\x", ""), "hex");
    return encoded.length > 0 && isUtf8(encoded)
      ? quoteText(encoded.toString()).slice(1, -1)
      : escapes;
  });
}

export function quoteBytes(data: Uint8Array): string {
  const text = Buffer.from(data.buffer, data.byteOffset, data.length).toString("latin1");
  const quoted = quote(text, BYTE_NEEDS_CARE, 0xff);
  return `b${isPython() ? quoted : showCharacters(quoted)}`;
}
