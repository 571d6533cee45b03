import {
  BYTES,
  Bytes,
  HEAD,
  List,
  Tuple,
  after,
  asInt,
  builtin,
  callSpecial,
  charge,
  chargeText,
  defineConstructor,
  defineMethods,
  defineStatics,
  isIterable,
  offsetOf,
  tick,
  toArray,
  typeError,
  typeName,
  unboxed,
  valueError,
} from "../runtime";
import type { Builtin, Outcome, Value } from "../runtime";
import {
  asBuffer,
  expectBytes,
  expectText,
  optionalInt,
  position,
  wrongType,
  type Optional,
} from "./arguments";
import { percentFormat } from "./format/percent";
import { bytesOf, decode, encode } from "./text/codecs";
import { LETTER_METHODS } from "./text/letters";
import { PADDING_METHODS } from "./text/padding";
import { joined } from "./text/pieces";
import { SUBSTRING_METHODS, lastOffsetOf } from "./text/searching";
import { SPLIT_LINES, SPLITTING_METHODS, splitLines } from "./text/splitting";

/**
 * Bytes borrow the methods of str. A byte that Unicode would take for a letter or a space, and
 * ASCII does not, stands in the borrowed text as a private-use character, which is neither.
 */
const PRIVATE_USE = 0xe000;

function asText(data: Uint8Array): string {
  tick(data.length >> 4);
  const units = new Uint16Array(data.length);
  for (let i = 0; i < data.length; i++) {
    const byte = data[i]!;
    units[i] = byte >= 0x80 || (byte >= 0x1c && byte <= 0x1f) ? PRIVATE_USE + byte : byte;
  }
  return Buffer.from(units.buffer).toString("utf16le");
}

function borrowedArgument(given: Optional): Optional {
  const value = unboxed(given);
  if (value instanceof Tuple) return new Tuple(value.items.map(borrowedArgument) as Value[]);
  return value instanceof Bytes || typeof value === "string"
    ? asText(expectBytes(value, "bytes"))
    : value;
}

function returned(value: Value): Value {
  // Latin-1 keeps the low byte of each character.
  if (typeof value === "string") return bytesOf(Buffer.from(value, "latin1"));
  if (value instanceof List) return new List(value.items.map(returned));
  return value instanceof Tuple ? new Tuple(value.items.map(returned)) : value;
}

function borrowed({ header, doc, implementation }: Builtin): Builtin {
  const onText = implementation as (...args: Optional[]) => Value;
  return builtin(
    header,
    doc,
    (...args: Optional[]) => returned(onText(...args.map(borrowedArgument))),
    "python",
  );
}

export function expectByte(value: Value, index: number): number {
  const byte = asInt(value);
  if (byte !== undefined && byte >= 0 && byte <= 255) return Number(byte);
  if (byte !== undefined) {
    const starlark = `bytes: at index ${index}, ${byte} out of range (want value in unsigned 8-bit range)`;
    throw valueError("bytes must be in range(0, 256)", starlark);
  }
  throw typeError(
    `'${typeName(value)}' object cannot be interpreted as an integer`,
    `bytes: at index ${index}, got ${typeName(value)}, want int`,
  );
}

/** `find` looks for `sub` between the bounds, without copying the bytes. */
function search(name: string, doc: string, find: (window: Buffer, sub: Buffer) => number): Builtin {
  const method = ({ data }: Bytes, sub: Value, start: Optional, end: Optional): number => {
    const needle =
      asInt(sub) !== undefined ? Buffer.of(expectByte(sub, 0)) : expectBytes(sub, name);
    const from = position(start, data.length, 0, name);
    const to = Math.min(position(end, data.length, data.length, name), data.length);
    const found = from <= to ? find(asBuffer(data).subarray(from, to), needle) : -1;
    tick((name === "find" && found >= 0 ? found : data.length) >> 6);
    if (name === "count") return Math.max(found, 0);
    if (found < 0 && name.endsWith("index")) throw valueError("subsection not found");
    return found < 0 ? found : from + found;
  };
  return builtin(`${name}(sub, start=None, end=None, /)`, doc, method, "python");
}

/** Only a long `sub` can make Node's own search slow; the one for text can be interrupted. */
function firstIn(window: Buffer, sub: Buffer, from = 0): number {
  if (sub.length <= HEAD) return window.indexOf(sub, from);
  return offsetOf(window.toString("latin1"), sub.toString("latin1"), from);
}

function lastIn(window: Buffer, sub: Buffer): number {
  if (sub.length <= HEAD) return window.lastIndexOf(sub);
  return lastOffsetOf(window.toString("latin1"), sub.toString("latin1"));
}

function count(window: Buffer, sub: Buffer): number {
  if (sub.length === 0) return window.length + 1;
  let found = 0;
  for (let at = 0; (at = firstIn(window, sub, at)) >= 0; at += sub.length, found++)
    tick(sub.length);
  return found;
}

function join(separator: Bytes, iterable: Value): Outcome {
  return after(toArray(iterable), (items) => {
    const parts = items.flatMap((item, index) => {
      if (item instanceof Bytes) return index === 0 ? [item.data] : [separator.data, item.data];
      throw typeError(
        `sequence item ${index}: expected a bytes-like object, ${typeName(item)} found`,
      );
    });
    charge(parts.reduce((size, part) => size + part.length, 0));
    return new Bytes(new Uint8Array(Buffer.concat(parts)));
  });
}

function toHex({ data }: Bytes, sep: Optional, bytesPerGroup: Optional): string {
  chargeText(data.length * 2);
  const digits = asBuffer(data).toString("hex");
  const size = optionalInt(bytesPerGroup, "hex", 1) * 2;
  if (sep === undefined || size === 0) return digits;
  const groups: string[] = [];
  // A positive size counts from the right, so the first group may be short.
  for (
    let start = 0, end = size > 0 ? digits.length % size || size : -size;
    start < digits.length;
  ) {
    charge(32);
    groups.push(digits.slice(start, end));
    [start, end] = [end, end + Math.abs(size)];
  }
  return joined(groups, expectText(sep, "hex"));
}

export function fromHex(string: Value): Bytes {
  const text = expectText(string, "fromhex");
  const data = Buffer.alloc(text.length >> 1);
  let size = 0;
  for (const { 0: run, index } of text.matchAll(/[^ \t-\r]+/g)) {
    tick(1 + (run.length >> 4));
    const bad = run.search(/[^\da-f]/i);
    if (bad >= 0 || run.length % 2 === 1) {
      const at = index + (bad < 0 ? run.length : bad);
      throw valueError(`non-hexadecimal number found in fromhex() arg at position ${at}`);
    }
    size += data.write(run, size, "hex");
  }
  return bytesOf(data.subarray(0, size));
}

function fromItems(source: Value): Outcome<Bytes> {
  if (source instanceof Bytes)
    return source.type === BYTES ? source : bytesOf(new Uint8Array(source.data));
  if (!isIterable(source)) {
    const python = `cannot convert '${typeName(source)}' object to bytes`;
    throw wrongType(source, "bytes", "string, bytes, or iterable of ints", python);
  }
  return after(toArray(source), (items) => bytesOf(Uint8Array.from(items, expectByte)));
}

export function pythonBytes(given: Optional, encoding: Optional, errors: Optional): Outcome<Bytes> {
  const custom =
    given === undefined || encoding !== undefined ? undefined : callSpecial(given, "__bytes__");
  if (custom !== undefined)
    return after(custom, (made) => bytesOf(new Uint8Array(expectBytes(made, "bytes"))));
  const source = unboxed(given);
  if (typeof source === "string") {
    if (encoding === undefined) throw typeError("string argument without an encoding");
    return encode(source, encoding, errors);
  }
  if (encoding !== undefined) throw typeError("encoding without a string argument");
  const size = source === undefined ? 0 : asInt(source);
  if (size === undefined) return fromItems(source!);
  if (size < 0) throw valueError("negative count");
  charge(Number(size));
  return new Bytes(new Uint8Array(Number(size)));
}

defineConstructor(
  BYTES,
  builtin(
    "bytes(x, /)",
    "A string as UTF-8, or ints as bytes.",
    (source: Value) =>
      typeof source === "string" ? bytesOf(Buffer.from(source)) : fromItems(source),
    "starlark",
  ),
  builtin(
    'bytes(source=b"", encoding=None, errors=None)',
    "Encoded text, ints as bytes, or so many zeros.",
    pythonBytes,
    "python",
  ),
);

/** A bytearray has these too. */
export const BYTES_METHODS = [
  ...[...SUBSTRING_METHODS, ...SPLITTING_METHODS, ...LETTER_METHODS, ...PADDING_METHODS].map(
    borrowed,
  ),
  borrowed(
    builtin(SPLIT_LINES.header, SPLIT_LINES.doc, (text: string, keep: Optional) =>
      splitLines(text, keep, /\r\n?|\n/g),
    ),
  ),
  borrowed(
    builtin(
      "isascii()",
      "Whether every byte is below 128.",
      (text: string) => !/[\ue080-\ue0ff]/.test(text),
    ),
  ),
  search("find", "The first position of sub, or -1.", firstIn),
  search("rfind", "The last position of sub, or -1.", lastIn),
  search("index", "The first position of sub. Fails when there is none.", firstIn),
  search("rindex", "The last position of sub. Fails when there is none.", lastIn),
  search("count", "How often sub occurs, without overlaps.", count),
  builtin("join(iterable, /)", "The items, with these bytes between them.", join, "python"),
  builtin('decode(encoding="utf-8", errors="strict")', "As text.", decode, "python"),
  builtin(
    "hex(sep=None, bytes_per_sep=1)",
    "Two hexadecimal digits for each byte.",
    toHex,
    "python",
  ),
  builtin(
    "__mod__(values, /)",
    "",
    ({ data }: Bytes, values: Value) =>
      after(percentFormat(asBuffer(data).toString("latin1"), values, true), returned),
    "python",
  ),
];

defineMethods(BYTES, BYTES_METHODS);

defineStatics(BYTES, [
  builtin("fromhex(string, /)", "Reads pairs of hexadecimal digits.", fromHex, "python"),
]);
