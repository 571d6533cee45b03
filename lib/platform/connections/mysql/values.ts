import mysql from "mysql2";
import { PorticoError } from "@/lib/kernel/base/errors";
import { type Data, WholeFloat } from "@/lib/kernel/data/data";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { isDict, isList } from "@/lib/kernel/data/dict";
import { stringifyJson } from "@/lib/kernel/data/json";
import type { Parameter } from "../sql/bind";
import { type Column, decodeDecimal, decodeInteger, decodeJson, toFloat } from "../sql/result";

export type Cell = string | number | Buffer | object;

const { Types, TypedParameter } = mysql;

/** A FLOAT has about seven digits; widened to a double, it would show noise after them. */
const SINGLE_PRECISION_DIGITS = 7;

const MAX_DECIMAL_DIGITS = 65;
const MAX_DECIMAL_PLACES = 30;
const PLAIN_FRACTION = /^-?\d+\.\d+$/;

/** The digits of a number that is to go as a DECIMAL, as its literal would. */
function decimalDigits({ name, value }: Parameter, code: string): string | undefined {
  if (typeof value === "bigint") return BigInt.asIntN(64, value) === value ? undefined : `${value}`;
  if (value instanceof ExactDecimal) return checkedLength(name, value.numeral);
  if (typeof value !== "number" && !(value instanceof WholeFloat)) return undefined;
  // A DOUBLE would make `price * :rate` inexact. But MySQL divides decimals to only four more
  // places, so in a statement that divides, a float is better off as it is.
  const digits = stringifyJson(value, { lenient: true });
  return PLAIN_FRACTION.test(digits) && !code.includes("/") ? digits : undefined;
}

/** The server would quietly clamp or cut a number that is longer than any DECIMAL. */
function checkedLength(name: string, numeral: string | undefined): string | undefined {
  if (numeral && (numeral.includes("E") || digitCount(numeral) > MAX_DECIMAL_DIGITS)) {
    const problem = `MySQL takes a Decimal of at most ${MAX_DECIMAL_DIGITS} digits.`;
    throw new PorticoError("invalid_input", `:${name}: ${problem}`);
  }
  return numeral;
}

function digitCount(numeral: string): number {
  return numeral.replace(/^-?0?|\./g, "").length;
}

/** Left to itself, MySQL 8 gives every DECIMAL parameter 30 places, and so every result from one. */
function decimalType(digits: string): string | undefined {
  const scale = digits.split(".")[1]?.length ?? 0;
  const precision = Math.max(digitCount(digits), 1);
  const exists = scale <= MAX_DECIMAL_PLACES && precision <= MAX_DECIMAL_DIGITS;
  return exists ? `DECIMAL(${precision}, ${scale})` : undefined;
}

interface Encoded {
  value: mysql.ExecuteValues;
  /** What the statement must cast it to. */
  type?: string;
}

/** LIMIT and OFFSET take no CAST, and MySQL 8 takes only an integer there. */
function asRowCount({ name, value }: Parameter, code: string): number | undefined {
  const count =
    value instanceof ExactDecimal ? value.float : value instanceof WholeFloat ? value.value : NaN;
  if (!Number.isSafeInteger(count)) return undefined;
  const clause = new RegExp(String.raw`\b(limit|offset)\s+(:?\w+\s*,\s*)?:${name}\b`, "i");
  return clause.test(code) ? count : undefined;
}

/** `code` is that of the parameter's statement. */
export function encode(given: Parameter, code: string): Encoded {
  const parameter = { ...given, value: asRowCount(given, code) ?? given.value };
  const digits = decimalDigits(parameter, code);
  if (digits === undefined) return { value: encodeOther(parameter) };
  return { value: TypedParameter.NEWDECIMAL(digits), type: decimalType(digits) };
}

function encodeOther({ name, value }: Parameter): mysql.ExecuteValues {
  if (value instanceof WholeFloat) return TypedParameter.DOUBLE(value.value);
  if (value instanceof ExactDecimal) return value.float;
  // Left to itself the driver sends every number as a double, which rounds large integers.
  if (typeof value === "bigint" || (typeof value === "number" && Number.isSafeInteger(value))) {
    return TypedParameter.BIGINT(BigInt(value));
  }
  if (value instanceof Uint8Array) return Buffer.from(value.buffer, value.byteOffset, value.length);
  if (!isDict(value) && !isList(value)) return value;
  try {
    return stringifyJson(value);
  } catch (error) {
    throw new PorticoError("invalid_input", `:${name}: ${(error as Error).message}`);
  }
}

/** Strings, bytes and small integers need nothing. A geometry is a plain object. */
function asItIs(cell: Cell): Data {
  return cell as Data;
}

function decoderOf(field: mysql.FieldPacket): (cell: Cell) => Data {
  // MariaDB's JSON is text with a mark on it.
  const type = field.extendedFormat === "json" ? Types.JSON : field.columnType;
  switch (type) {
    case Types.LONGLONG:
      return (cell) => decodeInteger(String(cell));
    case Types.DECIMAL:
    case Types.NEWDECIMAL:
      return (cell) => decodeDecimal(String(cell));
    case Types.BIT:
      return (cell) => decodeInteger(BigInt(`0x${(cell as Buffer).toString("hex")}`).toString());
    case Types.FLOAT:
      return (cell) => toFloat(Number(Number(cell).toPrecision(SINGLE_PRECISION_DIGITS)));
    case Types.DOUBLE:
      return (cell) => toFloat(Number(cell));
    case Types.JSON:
      return (cell) => decodeJson(String(cell));
    case Types.TIMESTAMP:
      // The session's time zone is UTC.
      return (cell) => `${String(cell).replace(" ", "T")}Z`;
    default:
      return asItIs;
  }
}

export function toColumn(field: mysql.FieldPacket): Column<Cell> {
  return { name: field.name, decode: decoderOf(field) };
}
