import { type Data, type DataRecord, WholeFloat } from "./data";
import { ExactDecimal } from "./decimal";

export type DataDict = DataRecord | ReadonlyMap<Data, Data>;

export function isList(value: Data | undefined): value is readonly Data[] {
  return Array.isArray(value);
}

function isMap(dict: DataDict): dict is ReadonlyMap<Data, Data> {
  return dict instanceof Map;
}

export function isDict(value: Data | undefined): value is DataDict {
  if (typeof value !== "object" || value === null) return false;
  if (Array.isArray(value) || value instanceof Uint8Array) return false;
  return !(value instanceof WholeFloat || value instanceof ExactDecimal);
}

export function dictGet(dict: DataDict, key: string): Data | undefined {
  if (isMap(dict)) return dict.get(key);
  return Object.hasOwn(dict, key) ? dict[key] : undefined;
}

export function dictEntries(dict: DataDict): [Data, Data][] {
  return isMap(dict) ? [...dict] : Object.entries(dict);
}

/** Whether a record keeps `key` as a plain entry, in the place where it was added. */
export function fitsRecord(key: Data): key is string {
  if (typeof key !== "string") return false;
  const first = key.charCodeAt(0);
  return first >= 48 && first <= 57 ? !/^\d+$/.test(key) : key !== "__proto__";
}

/** Listing a record's keys cannot be paused, and takes about a millisecond for this many. */
const MAX_RECORD_KEYS = 5_000;

/** Builds a dict from any keys: a record when that keeps them as they are, else a `Map`. */
export class DictBuilder {
  private readonly record: Record<string, Data> = {};
  private map: Map<Data, Data> | undefined;
  private count = 0;

  set(key: Data, value: Data): void {
    if (!this.map && fitsRecord(key) && ++this.count <= MAX_RECORD_KEYS) this.record[key] = value;
    else (this.map ??= new Map(Object.entries(this.record))).set(key, value);
  }

  get dict(): DataDict {
    return this.map ?? this.record;
  }
}

export function dictOf(entries: Iterable<readonly [Data, Data]>): DataDict {
  const builder = new DictBuilder();
  for (const [key, value] of entries) builder.set(key, value);
  return builder.dict;
}

/** The name that a script's `type()` would give, for messages. */
export function typeNameOf(value: Data): string {
  if (value === null) return "None";
  if (typeof value === "boolean") return "bool";
  if (typeof value === "string") return "string";
  if (typeof value === "bigint" || Number.isSafeInteger(value)) return "int";
  if (typeof value === "number" || value instanceof WholeFloat) return "float";
  if (value instanceof ExactDecimal) return "Decimal";
  if (value instanceof Uint8Array) return "bytes";
  return isList(value) ? "list" : "dict";
}
