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

export function quoteBytes(data: Uint8Array): string {
  const text = Buffer.from(data.buffer, data.byteOffset, data.length).toString("latin1");
  return `b${quote(text, BYTE_NEEDS_CARE, 0xff)}`;
}
