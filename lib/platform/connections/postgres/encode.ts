import pg from "pg";
import { PorticoError } from "@/lib/kernel/base/errors";
import { type Data, WholeFloat } from "@/lib/kernel/data/data";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { isDict, isList } from "@/lib/kernel/data/dict";
import { stringifyJson } from "@/lib/kernel/data/json";
import type { Parameter } from "../sql/bind";

const { builtins } = pg.types;

/** The server works the type out from where the parameter stands, as for a quoted literal. */
const INFERRED = 0;

const JSON_TYPES: readonly number[] = [builtins.JSON, builtins.JSONB, builtins.TEXT];

function integerType(value: number | bigint): number {
  if (value >= -(2 ** 31) && value < 2 ** 31) return builtins.INT4;
  return value >= -(2n ** 63n) && value < 2n ** 63n ? builtins.INT8 : builtins.NUMERIC;
}

/** `numeric` has no negative zero, and before PostgreSQL 14 no infinities. */
function floatType(value: number): number {
  return Number.isFinite(value) && !Object.is(value, -0) ? builtins.NUMERIC : builtins.FLOAT8;
}

/**
 * Typed as the same value would be as a literal. So `SELECT :n` gives back a number, and 1.19 is a
 * `numeric`, which keeps `price * :rate` exact and turns into a float wherever one is wanted.
 */
export function typeOf({ value, nullTest }: Parameter): number {
  if (typeof value === "boolean") return builtins.BOOL;
  if (typeof value === "bigint") return integerType(value);
  if (typeof value === "number" && Number.isSafeInteger(value)) return integerType(value);
  if (typeof value === "number") return floatType(value);
  if (value instanceof WholeFloat) return floatType(value.value);
  if (value instanceof ExactDecimal) return builtins.NUMERIC;
  if (value instanceof Uint8Array) return builtins.BYTEA;
  return nullTest ? builtins.TEXT : INFERRED;
}

function scalarText(value: Exclude<Data, null>): string {
  if (value instanceof WholeFloat) return Object.is(value.value, -0) ? "-0" : String(value.value);
  if (value instanceof ExactDecimal) return value.numeral ?? String(value.float);
  if (value instanceof Uint8Array) return `\\x${Buffer.from(value).toString("hex")}`;
  return isDict(value) || isList(value) ? stringifyJson(value) : String(value);
}

function arrayLiteral(value: Data): string {
  if (value === null) return "NULL";
  if (isList(value)) return `{${value.map(arrayLiteral).join(",")}}`;
  return `"${scalarText(value).replace(/["\\]/g, "\\$&")}"`;
}

/** `wantedType` is what the server expects there: it decides whether a list is JSON or an array. */
export function encode({ name, value }: Parameter, wantedType = INFERRED): string | Buffer | null {
  if (value === null) return null;
  if (value instanceof Uint8Array) return Buffer.from(value.buffer, value.byteOffset, value.length);
  if (value instanceof WholeFloat) return stringifyJson(value);
  try {
    const isArray = isList(value) && !JSON_TYPES.includes(wantedType);
    return isArray ? arrayLiteral(value) : scalarText(value);
  } catch (error) {
    throw new PorticoError("invalid_input", `:${name}: ${(error as Error).message}`);
  }
}
