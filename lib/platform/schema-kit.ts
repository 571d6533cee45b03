import { z } from "zod";
import { type Data, WholeFloat } from "@/lib/kernel/data/data";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { type DataDict, isDict } from "@/lib/kernel/data/dict";

const anyValue: z.ZodType<Data, unknown> = z.custom<Data>();

const dict: z.ZodType<DataDict, unknown> = z
  .custom<DataDict>((value) => isDict(value as Data), "Give a dict")
  .meta({ type: "object" });

function asNumber(value: unknown): unknown {
  if (value instanceof ExactDecimal) return value.float;
  return value instanceof WholeFloat ? value.value : value;
}

/** Takes `60.0` or a Decimal as well as `60`, which a script's arithmetic readily produces. */
function numeric(schema: z.ZodNumber): z.ZodType<number, unknown> {
  return z.preprocess(asNumber, schema);
}

const integer = z
  .custom<number | bigint>(
    (value) => typeof value === "bigint" || Number.isSafeInteger(value),
    "Give an int",
  )
  .meta({ type: "integer" });

/** What a tool's declaration builds its schema from: zod, and the types of a script's values. */
export const SCHEMA_KIT = { z, anyValue, dict, integer, numeric };

export type SchemaKit = typeof SCHEMA_KIT;
