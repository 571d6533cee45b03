/** Text to bytes and back, with Python's names for encodings and for ways to handle errors. */
import { isUtf8 } from "node:buffer";
import { Bytes, charge, error, escapeCodePoint, toIndex, typeName, unboxed } from "../../runtime";
import type { Exception, Value } from "../../runtime";
import { asBuffer, optionalText, wrongType, type Optional } from "../arguments";
import { made, replaced } from "./pieces";

interface Codec {
  readonly name: string;
  /** Finds the runs of characters that it cannot write. */
  readonly unwritable: RegExp;
  readonly whyUnwritable: string;
  write(text: string): Buffer;
  /** `invalid` gives the text that stands for bytes that make no character. */
  read(data: Buffer, invalid: (start: number, end: number, reason: string) => string): string;
}

/** The bytes of one UTF-8 character, or the longest beginning of one. */
const UTF8_SEQUENCE =
  /[\xc2-\xdf][\x80-\xbf]?|(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf])[\x80-\xbf]?|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{0,2}|[\x80-\xff]/g;

const UTF8: Codec = {
  name: "utf-8",
  unwritable: /\p{Cs}+/gu,
  whyUnwritable: "surrogates not allowed",
  write: (text) => Buffer.from(text),
  read(data, invalid) {
    if (isUtf8(data)) return data.toString();
    return replaced(data.toString("latin1"), UTF8_SEQUENCE, (sequence, start) => {
      const end = start + sequence.length;
      if (isUtf8(data.subarray(start, end))) return data.toString("utf8", start, end);
      if (!/^[\xc2-\xf4]/.test(sequence)) return invalid(start, end, "invalid start byte");
      return invalid(
        start,
        end,
        end < data.length ? "invalid continuation byte" : "unexpected end of data",
      );
    });
  },
};

const ASCII: Codec = {
  name: "ascii",
  unwritable: /\P{ASCII}+/gu,
  whyUnwritable: "ordinal not in range(128)",
  write: (text) => Buffer.from(text, "latin1"),
  read: (data, invalid) =>
    replaced(data.toString("latin1"), /[\x80-\xff]/g, (_, at) =>
      invalid(at, at + 1, ASCII.whyUnwritable),
    ),
};

const LATIN1: Codec = {
  ...ASCII,
  name: "latin-1",
  unwritable: /[\u0100-\u{10ffff}]+/gu,
  whyUnwritable: "ordinal not in range(256)",
  read: (data) => data.toString("latin1"),
};

/** What Windows puts at 0x80 to 0x9f, with a zero where it has nothing. */
const WINDOWS_EXTRAS = "€\0‚ƒ„…†‡ˆ‰Š‹Œ\0Ž\0\0‘’“”•–—˜™š›œ\0žŸ";

const WINDOWS: Codec = {
  name: "charmap",
  unwritable: new RegExp(`[^\\p{ASCII}\\xa0-\\xff${WINDOWS_EXTRAS}]+`, "gu"),
  whyUnwritable: "character maps to <undefined>",
  write: (text) =>
    LATIN1.write(
      replaced(text, /[\u0100-\uffff]/g, (char) =>
        String.fromCharCode(0x80 + WINDOWS_EXTRAS.indexOf(char)),
      ),
    ),
  read: (data, invalid) =>
    replaced(data.toString("latin1"), /[\x80-\x9f]/g, (byte, at) => {
      const char = WINDOWS_EXTRAS.charAt(byte.charCodeAt(0) - 0x80);
      return char === "\0" ? invalid(at, at + 1, WINDOWS.whyUnwritable) : char;
    }),
};

function utf16(name: string, bigEndian: boolean): Codec {
  return {
    ...UTF8,
    name,
    write: (text) =>
      bigEndian ? Buffer.from(text, "utf16le").swap16() : Buffer.from(text, "utf16le"),
    read(data, invalid) {
      const whole = Buffer.from(data.subarray(0, data.length & ~1));
      const units = (bigEndian ? whole.swap16() : whole).toString("utf16le");
      const text = replaced(units, /\p{Cs}/gu, (_, at) =>
        invalid(at * 2, at * 2 + 2, "illegal UTF-16 surrogate"),
      );
      return whole.length === data.length
        ? text
        : text + invalid(whole.length, data.length, "truncated data");
    },
  };
}

const UTF16_LE = utf16("utf-16-le", false);
const UTF16_BE = utf16("utf-16-be", true);

function withByteOrderMark(codec: Codec, readerFor: (data: Buffer) => Codec): Codec {
  return {
    ...codec,
    write: (text) => codec.write(`\ufeff${text}`),
    read: (data, invalid) =>
      readerFor(data)
        .read(data, invalid)
        .replace(/^\ufeff/, ""),
  };
}

const CODECS = new Map(
  Object.entries({
    utf8: UTF8,
    utf8sig: withByteOrderMark(UTF8, () => UTF8),
    ascii: ASCII,
    usascii: ASCII,
    latin1: LATIN1,
    iso88591: LATIN1,
    cp1252: WINDOWS,
    windows1252: WINDOWS,
    utf16: withByteOrderMark(UTF16_LE, (data) =>
      data[0] === 0xfe && data[1] === 0xff ? UTF16_BE : UTF16_LE,
    ),
    utf16le: UTF16_LE,
    utf16be: UTF16_BE,
  }),
);

function findCodec(encoding: Optional, caller: string): Codec {
  const name = optionalText(encoding, caller, "utf-8");
  const codec = CODECS.get(name.toLowerCase().replace(/[-_ ]/g, ""));
  if (!codec) throw error("LookupError", `unknown encoding: ${name}`);
  return codec;
}

const REPLACEMENTS = new Map<string, (code: number) => string>([
  ["ignore", () => ""],
  ["replace", () => "?"],
  ["backslashreplace", (code) => escapeCodePoint(code)],
  ["xmlcharrefreplace", (code) => `&#${code};`],
]);

function unknownHandler(name: string): Exception {
  return error("LookupError", `unknown error handler name '${name}'`);
}

export function encode(text: string, encoding?: Optional, errors?: Optional): Bytes {
  const codec = findCodec(encoding, "encode");
  const handler = optionalText(errors, "encode", "strict");
  const writable = replaced(text, codec.unwritable, (run, offset) => {
    const replacement = REPLACEMENTS.get(handler);
    if (replacement) return replaced(run, /./gsu, (char) => replacement(char.codePointAt(0)!));
    if (handler !== "strict") throw unknownHandler(handler);
    const [start, end] = [toIndex(text, offset), toIndex(text, offset + run.length)];
    const what =
      end - start === 1
        ? `character '${escapeCodePoint(run.codePointAt(0)!)}' in position ${start}`
        : `characters in position ${start}-${end - 1}`;
    throw error(
      "UnicodeEncodeError",
      `'${codec.name}' codec can't encode ${what}: ${codec.whyUnwritable}`,
    );
  });
  return bytesOf(codec.write(writable));
}

export function decode(bytes: Bytes, encoding?: Optional, errors?: Optional): string {
  const codec = findCodec(encoding, "decode");
  const handler = optionalText(errors, "decode", "strict");
  const data = asBuffer(bytes.data);
  const invalid = (start: number, end: number, reason: string): string => {
    if (handler === "ignore") return "";
    if (handler === "replace") return "\ufffd";
    if (handler === "backslashreplace")
      return data.toString("hex", start, end).replace(/../g, "\\x$&");
    if (handler !== "strict") throw unknownHandler(handler);
    const what =
      end - start === 1
        ? `byte 0x${data.toString("hex", start, end)} in position ${start}`
        : `bytes in position ${start}-${end - 1}`;
    throw error("UnicodeDecodeError", `'${codec.name}' codec can't decode ${what}: ${reason}`);
  };
  return made(codec.read(data, invalid));
}

/** Pays for new bytes. A small Buffer is copied, since it would keep Node's whole pool alive. */
export function bytesOf(data: Uint8Array): Bytes {
  charge(data.length + 96);
  const pooled = data.buffer.byteLength > data.length;
  return new Bytes(pooled ? new Uint8Array(data) : data);
}

/** Bytes, or a str as UTF-8, for the modules that take either. */
export function bytesOrText(given: Value, caller: string): Buffer {
  const value = unboxed(given);
  if (value instanceof Bytes) return asBuffer(value.data);
  if (typeof value === "string") return asBuffer(bytesOf(Buffer.from(value)).data);
  const python = `a bytes-like object is required, not '${typeName(value)}'`;
  throw wrongType(value, caller, "bytes or string", python);
}
