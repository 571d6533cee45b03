/** The values of number and string tokens. */
import type { Dialect } from "../dialects";
import { Bytes, Float, normalizeInt, type Value } from "../runtime";
import { SourceError } from "./source";

const DIGITS = "\\d(?:_?\\d)*";
export const NUMBER = new RegExp(
  `0[xX](?:_?[\\da-fA-F])+|0[oO](?:_?[0-7])+|0[bB](?:_?[01])+|` +
    `(?:${DIGITS}(?:\\.(?:${DIGITS})?)?|\\.${DIGITS})(?:[eE][+-]?${DIGITS})?`,
  "y",
);

export function numberValue(token: string, at: number): Value {
  const text = token.replaceAll("_", "");
  if (/^0[xob]/i.test(text)) return normalizeInt(BigInt(text));
  if (/[.e]/i.test(text)) return new Float(Number(text));
  if (/^0+[1-9]/.test(text)) {
    throw new SourceError(
      at,
      `an int cannot start with 0; for octal write 0o${text.replace(/^0+/, "")}`,
    );
  }
  return text.length < 16 ? Number(text) : normalizeInt(BigInt(text));
}

const SIMPLE_ESCAPES: Record<string, string> = {
  "\n": "",
  "\\": "\\",
  "'": "'",
  '"': '"',
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
};
const ESCAPE = /\\(?:([0-7]{1,3})|x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})|([^]))/g;

function utf8AsLatin1(text: string): string {
  return Buffer.from(text).toString("latin1");
}

/** Replaces the escapes in a literal's body, which starts at `at`. */
export function unescape(body: string, at: number, dialect: Dialect, bytes = false): string {
  const python = dialect.pythonSyntax;
  return body.replace(ESCAPE, (whole: string, ...groups: unknown[]) => {
    const [octal, hex, short, long, other] = groups as (string | undefined)[];
    const refuse = (message: string): never => {
      throw new SourceError(at + (groups[5] as number), message);
    };
    if (other !== undefined) {
      if (other in SIMPLE_ESCAPES) return SIMPLE_ESCAPES[other]!;
      if (other === "x" || (!bytes && "uU".includes(other)))
        refuse(`truncated escape sequence ${whole}`);
      if (!python)
        refuse(`invalid escape sequence ${whole}: write \\${whole}, or use a raw string r"…"`);
      if (other === "N" && !bytes)
        refuse("\\N{…} is not supported: write the character or its \\u escape");
      return whole;
    }
    const code = octal ? parseInt(octal, 8) : parseInt((hex ?? short ?? long)!, 16);
    if (octal || hex) {
      if (bytes && code > 255) refuse(`invalid escape sequence ${whole}`);
      if (!python && !bytes && code > 127)
        refuse(`non-ASCII escape ${whole}: use \\u for a code point`);
      return String.fromCharCode(code);
    }
    if (python && bytes) return whole;
    const surrogate = code >= 0xd800 && code <= 0xdfff;
    if (code > 0x10ffff || (surrogate && !python)) refuse(`invalid Unicode code point ${whole}`);
    return bytes ? utf8AsLatin1(String.fromCodePoint(code)) : String.fromCodePoint(code);
  });
}

export function bytesValue(body: string, at: number, dialect: Dialect, raw: boolean): Bytes {
  const encoded = utf8AsLatin1(body);
  if (dialect.pythonSyntax && encoded !== body) {
    throw new SourceError(at, "bytes can only contain ASCII literal characters");
  }
  const text = raw ? encoded : unescape(encoded, at, dialect, true);
  return new Bytes(new Uint8Array(Buffer.from(text, "latin1")));
}
