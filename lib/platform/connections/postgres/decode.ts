import pg from "pg";
import { parse as parseArray } from "postgres-array";
import type { Data } from "@/lib/kernel/data/data";
import { decodeDecimal, decodeInteger, decodeJson, toFloat } from "../sql/result";

export type Decoder = (text: string) => Data;

const { builtins } = pg.types;
const parseBytea = pg.types.getTypeParser(builtins.BYTEA) as (text: string) => Buffer;

const ZONED = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(\.\d+)?([+-])(\d\d)(?::(\d\d))?(?::(\d\d))?$/;

/** RFC 3339 in UTC, with every digit of the fraction. What it cannot express stays as it is. */
function decodeInstant(text: string): string {
  const parts = ZONED.exec(text);
  if (!parts) return text;
  const [, date, time, fraction = "", sign, hours, minutes = 0, seconds = 0] = parts;
  const offset = (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * 1000;
  const instant = new Date(Date.parse(`${date}T${time}Z`) + (sign === "+" ? -offset : offset));
  return instant.toISOString().replace(".000Z", `${fraction}Z`);
}

const decodeFloat: Decoder = (text) => toFloat(Number(text));

const DECODERS = new Map<number, Decoder>([
  [builtins.BOOL, (text) => text === "t"],
  [builtins.INT2, Number],
  [builtins.INT4, Number],
  [builtins.OID, Number],
  [builtins.INT8, decodeInteger],
  [builtins.NUMERIC, decodeDecimal],
  [builtins.FLOAT4, decodeFloat],
  [builtins.FLOAT8, decodeFloat],
  [builtins.BYTEA, parseBytea],
  [builtins.JSON, decodeJson],
  [builtins.JSONB, decodeJson],
  [builtins.TIMESTAMPTZ, decodeInstant],
]);

/** Dates, times and every type without a decoder arrive as PostgreSQL writes them. */
export function scalarDecoder(type: number): Decoder {
  return DECODERS.get(type) ?? String;
}

export function arrayDecoder(elementType: number): Decoder {
  const decodeElement = scalarDecoder(elementType);
  return (text) => parseArray(text, decodeElement);
}

/** Selects each array type among `$1` with its element's type, seen through a domain. */
export const ARRAY_TYPES_QUERY = `
  SELECT list.oid, coalesce(nullif(element.typbasetype, 0), element.oid)
  FROM pg_catalog.pg_type list JOIN pg_catalog.pg_type element ON element.typarray = list.oid
  WHERE list.oid = ANY($1::oid[]) AND element.typdelim = ','`;
