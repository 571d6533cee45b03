import { flag, isGiven, type Optional } from "../builtins/arguments";
import { bytesOf, bytesOrText } from "../builtins/text/codecs";
import { made } from "../builtins/text/pieces";
import {
  EXCEPTIONS,
  builtin,
  charge,
  defineException,
  defineModule,
  error,
  isPython,
  tick,
  valueError,
} from "../runtime";
import type { Bytes, Value } from "../runtime";

const INVALID = defineException("Error", EXCEPTIONS.ValueError, "binascii");
const BASE32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

/** Python gives bytes. Starlark has no way to decode them but `str`, so it gives a string. */
function encoded(text: string): Value {
  return isPython() ? bytesOf(Buffer.from(text, "latin1")) : made(text);
}

function input(value: Value, caller: string): Buffer {
  const data = bytesOrText(value, caller);
  charge(2 * data.length);
  return data;
}

function swapped(data: Buffer, from: Uint8Array, to: Uint8Array): Buffer {
  return Buffer.from(
    data.map((byte) => (byte === from[0] ? to[0]! : byte === from[1] ? to[1]! : byte)),
  );
}

const STANDARD = Buffer.from("+/");

function alternatives(altchars: Value): Buffer {
  const pair = bytesOrText(altchars, "altchars");
  if (pair.length !== 2) throw valueError("altchars must be two characters");
  return pair;
}

function encode64(value: Value, altchars: Optional): Value {
  const text = input(value, "b64encode").toString("base64");
  return encoded(
    isGiven(altchars)
      ? swapped(Buffer.from(text), STANDARD, alternatives(altchars)).toString("latin1")
      : text,
  );
}

function encodeLines(value: Value): Value {
  const text = input(value, "encodebytes").toString("base64");
  return encoded(text.replace(/.{1,76}/g, "$&\n"));
}

function decode64(value: Value, altchars?: Optional, validate?: Optional): Bytes {
  const given = input(value, "b64decode");
  if (typeof value === "string" && given.length > value.length)
    throw valueError("string argument should contain only ASCII characters");
  const text = (
    isGiven(altchars) ? swapped(given, alternatives(altchars), STANDARD) : given
  ).toString("latin1");
  if (flag(validate) && !/^[A-Za-z0-9+/]*={0,2}$/.test(text))
    throw error(INVALID, "Only base64 data is allowed");
  const [, digits = "", padding = ""] = /^([^=]*)(=*)/.exec(text.replace(/[^A-Za-z0-9+/=]+/g, ""))!;
  const extra = digits.length % 4;
  if (extra === 1) {
    const count = `number of data characters (${digits.length})`;
    throw error(
      INVALID,
      `Invalid base64-encoded string: ${count} cannot be 1 more than a multiple of 4`,
    );
  }
  if (extra > 0 && extra + padding.length < 4) throw error(INVALID, "Incorrect padding");
  return bytesOf(Buffer.from(digits, "base64"));
}

/** Cuts a stream of `from`-bit numbers into `to`-bit ones, filling the last with zeros. */
function regroup(numbers: Uint8Array, from: number, to: number): Uint8Array {
  tick(numbers.length >> 3);
  const groups = new Uint8Array(Math.ceil((numbers.length * from) / to));
  let [pending, bits, count] = [0, 0, 0];
  for (const number of numbers) {
    pending = (pending << from) | number;
    for (bits += from; bits >= to; bits -= to)
      groups[count++] = (pending >> (bits - to)) & ((1 << to) - 1);
  }
  if (bits > 0) groups[count] = (pending << (to - bits)) & ((1 << to) - 1);
  return groups;
}

function encode32(value: Value): Value {
  const text = Buffer.from(
    regroup(input(value, "b32encode"), 8, 5).map((digit) => BASE32.charCodeAt(digit)),
  ).toString();
  return encoded(text.padEnd(Math.ceil(text.length / 8) * 8, "="));
}

function digitsOf(value: Value, casefold: Optional, caller: string): string {
  const text = input(value, caller).toString("latin1");
  return flag(casefold) ? text.toUpperCase() : text;
}

function decode32(value: Value, casefold: Optional): Bytes {
  const text = digitsOf(value, casefold, "b32decode");
  const digits = text.slice(0, -8) + text.slice(-8).replace(/=+$/, "");
  if (text.length % 8 === 0 && /[^A-Z2-7]/.test(digits))
    throw error(INVALID, "Non-base32 digit found");
  if (text.length % 8 !== 0 || ![0, 1, 3, 4, 6].includes(text.length - digits.length))
    throw error(INVALID, "Incorrect padding");
  const numbers = Buffer.from(digits).map((code) => BASE32.indexOf(String.fromCharCode(code)));
  return bytesOf(regroup(numbers, 5, 8).subarray(0, Math.floor((digits.length * 5) / 8)));
}

function decode16(value: Value, casefold: Optional): Bytes {
  const digits = digitsOf(value, casefold, "b16decode");
  if (/[^0-9A-F]/.test(digits)) throw error(INVALID, "Non-base16 digit found");
  if (digits.length % 2 === 1) throw error(INVALID, "Odd-length string");
  return bytesOf(Buffer.from(digits, "hex"));
}

export const BASE64_MODULE = defineModule({
  name: "base64",
  doc: "Bytes as printable text. A str is taken as UTF-8. Encoding gives bytes in Python and a string in Starlark.",
  functions: [
    builtin("b64encode(s, altchars=None)", "Encodes as Base64.", encode64),
    builtin(
      "b64decode(s, altchars=None, validate=False)",
      "Decodes Base64. Other characters are skipped, unless validate is true.",
      decode64,
    ),
    builtin("standard_b64encode(s)", "Encodes as Base64.", encode64, "python"),
    builtin("standard_b64decode(s)", "Decodes Base64.", decode64, "python"),
    builtin(
      "encodebytes(s)",
      "Encodes as Base64, in lines of 76 characters.",
      encodeLines,
      "python",
    ),
    builtin("decodebytes(s)", "Decodes Base64 that may have line breaks.", decode64, "python"),
    builtin(
      "urlsafe_b64encode(s)",
      "Encodes as Base64, with - and _ for + and /.",
      (value: Value) => encode64(value, "-_"),
    ),
    builtin(
      "urlsafe_b64decode(s)",
      "Decodes Base64 that has - and _ for + and /.",
      (value: Value) => decode64(value, "-_"),
    ),
    builtin("b32encode(s)", "Encodes as Base32.", encode32),
    builtin("b32decode(s, casefold=False)", "Decodes Base32.", decode32),
    builtin("b16encode(s)", "Encodes as upper-case hexadecimal.", (value: Value) =>
      encoded(input(value, "b16encode").toString("hex").toUpperCase()),
    ),
    builtin("b16decode(s, casefold=False)", "Decodes upper-case hexadecimal.", decode16),
  ],
  values: { Error: INVALID },
});
