import { type Data, WholeFloat } from "./data";
import { ExactDecimal } from "./decimal";
import { MAX_JSON_DEPTH } from "./parse-json";
import { isLarge, piecesOf } from "./pieces";
import type { Work } from "./slices";

interface StringifyOptions {
  /**
   * Writes what JSON has no form for instead of throwing: bytes as base64, `nan` and the
   * infinities as strings, and a tuple key as its JSON text.
   */
  lenient?: boolean;
  /** Writes `nan` and the infinities as `null`, for a reader to whom they are missing values. */
  nanAsNull?: boolean;
  /** Spaces for each level. Default: one line. */
  indent?: number;
}

/** An answer may wrap a script's value, which is itself as deep as the limit, in a few levels. */
const MAX_DEPTH = MAX_JSON_DEPTH + 16;

// eslint-disable-next-line no-control-regex -- these are the characters that JSON escapes
const NEEDS_ESCAPE = /["\\\u0000-\u001f\ud800-\udfff]/;

/**
 * Writes `Data`, ordinary objects or any mix of them, with every digit. Fields that are
 * `undefined` are left out. Throws a `TypeError` that names what JSON cannot hold.
 */
export function stringifyJson(value: unknown, options: StringifyOptions = {}): string {
  if (value !== undefined && isPlain(value, 0)) return JSON.stringify(value, null, options.indent);
  return write(value, options, 0);
}

/**
 * `stringifyJson` on one line, for a value that may be large. It gives up once the text is longer
 * than `maxLength`, so a longer text than that is only a beginning.
 */
export function* stringifyingJson(
  value: unknown,
  {
    lenient,
    nanAsNull,
    maxLength = Infinity,
  }: Omit<StringifyOptions, "indent"> & { maxLength?: number } = {},
): Work<string> {
  const options = { lenient, nanAsNull };
  if (!isLarge(value)) return stringifyJson(value, options);
  const open: { closing: string; isDict: boolean; separator: string }[] = [];
  let text = "";
  for (const piece of piecesOf(value as Data, { cutsText: true })) {
    const parent = open.at(-1);
    // A part is written as a value of its own, between the brackets or quotes of its container.
    const written = piece[0] === "close" ? "" : stringifyJson(piece[1], options);
    if (piece[0] === "close") text += open.pop()?.closing ?? "";
    else if (piece[0] === "open") {
      if (open.length >= MAX_DEPTH) throw tooDeep();
      const name = parent?.isDict ? `${quote(keyText(piece[2], lenient))}:` : "";
      text += (parent?.separator ?? "") + name + written.charAt(0);
      open.push({ closing: written.charAt(1), isDict: written === "{}", separator: "" });
    } else if (written.length > 2) text += (parent?.separator ?? "") + written.slice(1, -1);
    else continue;
    if (parent && parent.closing !== '"') parent.separator = ",";
    if (text.length > maxLength) break;
    yield;
  }
  return text;
}

function tooDeep(): TypeError {
  return new TypeError(`JSON cannot nest more than ${MAX_JSON_DEPTH} deep`);
}

/** Whether the native writer, which is several times as fast, would write the same. */
function isPlain(value: unknown, depth: number): boolean {
  if (typeof value === "number") return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  if (typeof value !== "object" || value === null) return typeof value !== "bigint";
  if (depth >= MAX_DEPTH) return false;
  if (Array.isArray(value)) return value.every((item) => isPlain(item, depth + 1));
  if (Object.getPrototypeOf(value) !== Object.prototype) return false;
  const record = value as Record<string, unknown>;
  for (const key in record) if (!isPlain(record[key], depth + 1)) return false;
  return true;
}

function write(value: unknown, options: StringifyOptions, depth: number): string {
  switch (typeof value) {
    case "string":
      return quote(value);
    case "number":
      return Number.isSafeInteger(value) ? String(value) : writeFloat(value, options);
    case "boolean":
    case "bigint":
      return String(value);
    case "object":
      return value === null ? "null" : writeObject(value, options, depth);
    default:
      return "null";
  }
}

function writeObject(value: object, options: StringifyOptions, depth: number): string {
  if (value instanceof WholeFloat) return writeFloat(value.value, options);
  if (value instanceof ExactDecimal)
    return value.numeral ?? writeFloat(value.float, options, "Decimal");
  if (value instanceof Uint8Array) return writeBytes(value, options);
  if (value instanceof Date) return JSON.stringify(value);
  if (depth >= MAX_DEPTH) throw tooDeep();

  const { indent } = options;
  const beforeItem = indent ? "\n" + " ".repeat(indent * (depth + 1)) : "";
  const beforeEnd = indent ? beforeItem.slice(0, -indent) : "";
  const colon = indent ? ": " : ":";
  let text = "";
  let separator = beforeItem;
  if (Array.isArray(value)) {
    for (const item of value) {
      text += separator + write(item, options, depth + 1);
      separator = "," + beforeItem;
    }
    return text ? `[${text}${beforeEnd}]` : "[]";
  }
  const entries: Iterable<[unknown, unknown]> =
    value instanceof Map ? value : Object.entries(value);
  for (const [key, item] of entries) {
    if (item === undefined) continue;
    text +=
      separator + quote(keyText(key, options.lenient)) + colon + write(item, options, depth + 1);
    separator = "," + beforeItem;
  }
  return text ? `{${text}${beforeEnd}}` : "{}";
}

/** A dict's key as the name of a JSON field. Numbers, booleans and None become their JSON text. */
export function keyText(key: unknown, lenient = false): string {
  if (typeof key === "string") return key;
  if (!lenient && (Array.isArray(key) || key instanceof Uint8Array)) {
    throw new TypeError("A JSON key must be a string or a number, not a tuple or bytes");
  }
  return stringifyJson(key, { lenient });
}

function quote(text: string): string {
  return NEEDS_ESCAPE.test(text) ? JSON.stringify(text) : `"${text}"`;
}

function writeFloat(value: number, options: StringifyOptions, type = "float"): string {
  if (!Number.isFinite(value)) {
    if (options.nanAsNull) return "null";
    const name = Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
    if (options.lenient) return `"${name}"`;
    throw new TypeError(`JSON has no form for the ${type} ${name}`);
  }
  if (Object.is(value, -0)) return "-0.0";
  if (Math.abs(value) >= 1e16) return value.toExponential();
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

function writeBytes(bytes: Uint8Array, options: StringifyOptions): string {
  if (!options.lenient) {
    throw new TypeError("JSON has no form for bytes: decode them, or encode them with base64");
  }
  return `"${Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("base64")}"`;
}
