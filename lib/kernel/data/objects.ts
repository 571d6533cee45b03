import type { Data, DataRecord } from "./data";
import { dictEntries, isDict } from "./dict";

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A JSON object as a record, for reading by name. Any other value gives `undefined`. */
export function asRecord(value: Data | undefined): DataRecord | undefined {
  if (!isDict(value)) return undefined;
  return value instanceof Map
    ? (Object.fromEntries(dictEntries(value)) as DataRecord)
    : (value as DataRecord);
}
