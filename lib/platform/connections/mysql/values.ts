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

/** Left to itself the driver sends every number as a double, which rounds large integers. */
function encodeInteger(value: bigint): mysql.ExecuteValues {
  const fits = BigInt.asIntN(64, value) === value;
  return fits ? TypedParameter.BIGINT(value) : TypedParameter.NEWDECIMAL(value.toString());
}

/** The server would quietly clamp or cut a number that is longer than any DECIMAL. */
function encodeDecimal(name: string, { numeral, float }: ExactDecimal): mysql.ExecuteValues {
  if (numeral === undefined) return float;
  if (numeral.includes("E") || numeral.replace(/^-?0?|\./g, "").length > MAX_DECIMAL_DIGITS) {
    const problem = `MySQL takes a Decimal of at most ${MAX_DECIMAL_DIGITS} digits.`;
    throw new PorticoError("invalid_input", `:${name}: ${problem}`);
  }
  return TypedParameter.NEWDECIMAL(numeral);
}

export function encode({ name, value }: Parameter): mysql.ExecuteValues {
  if (value instanceof WholeFloat) return TypedParameter.DOUBLE(value.value);
  if (value instanceof ExactDecimal) return encodeDecimal(name, value);
  if (typeof value === "bigint") return encodeInteger(value);
  if (typeof value === "number") {
    return Number.isSafeInteger(value) ? encodeInteger(BigInt(value)) : value;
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
