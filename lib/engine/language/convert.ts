/** Between a script's values and the host's Data. */
import { WholeFloat, type Data, type DataRecord } from "@/lib/kernel/data/data";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { MAX_NESTING } from "./limits";
import { Decimal, parse as parseDecimal, toText as decimalText } from "./modules/decimal/number";
import {
  BYTES,
  Boxed,
  ByteArray,
  Bytes,
  DICT,
  Dict,
  FROZEN,
  Float,
  List,
  Range,
  SMALL_TABLE,
  SetValue,
  Struct,
  Tuple,
  call,
} from "./runtime";
import { charge, normalizeInt, tick, typeError, typeName, valueError } from "./runtime";
import { callSpecial, finish, getOwn, str } from "./runtime";
import type { Mutable, Obj, Type, Value } from "./runtime";

/** A JSON body at the limit still has to fit inside `req` or a response. */
export const MAX_DEPTH = MAX_NESTING + 8;

export function tooDeep(): unknown {
  return valueError(`value contains itself or is nested more than ${MAX_NESTING} deep`);
}

function importDecimal({ text }: ExactDecimal): Decimal {
  const decimal = parseDecimal(text);
  if (!decimal) throw valueError("a Decimal's exponent is too large");
  return decimal;
}

export class Importer {
  /** The keys of the last record, which the next row usually shares. */
  private lastKeys: string[] = [];

  constructor(private readonly locks: number) {}

  value(data: Data, depth: number): Value {
    if (typeof data === "string") {
      charge(data.length + 16);
      return data;
    }
    if (typeof data === "number") return Number.isSafeInteger(data) ? data + 0 : new Float(data);
    if (typeof data === "bigint") return normalizeInt(data);
    if (typeof data !== "object" || data === null) return data ?? null;
    if (data instanceof WholeFloat) return new Float(data.value);
    if (data instanceof ExactDecimal) return importDecimal(data);
    if (data instanceof Uint8Array) {
      charge(data.length);
      return new Bytes(data);
    }
    if (depth > MAX_DEPTH) throw tooDeep();
    const container = this.container(data, depth + 1);
    container.locks = this.locks;
    return container;
  }

  private container(data: object, depth: number): Mutable {
    if (Array.isArray(data)) {
      charge(64 + 8 * data.length);
      return new List((data as Data[]).map((item) => this.value(item, depth)));
    }
    if (!(data instanceof Map)) return this.record(data as DataRecord, depth);
    const dict = new Dict();
    for (const [key, item] of data as Map<Data, Data>)
      dict.set(this.key(key, depth), this.value(item, depth));
    return dict;
  }

  key(data: Data, depth: number): Value {
    if (!Array.isArray(data)) return this.value(data, depth);
    return new Tuple((data as Data[]).map((item) => this.key(item, depth + 1)));
  }

  private record(record: DataRecord, depth: number): Dict {
    let keys = Object.keys(record);
    if (keys.length > SMALL_TABLE) {
      const dict = new Dict();
      for (const key of keys) dict.set(key, this.value(record[key]!, depth));
      return dict;
    }
    const last = this.lastKeys;
    if (keys.length === last.length && keys.every((key, i) => key === last[i])) keys = last;
    charge(128 + 8 * keys.length);
    const values = keys.map((key) => this.value(record[key]!, depth));
    this.lastKeys = keys;
    return new Dict(DICT, keys, values);
  }
}

/** Throws a script's exception past the nesting limit. */
export function fromData(data: Data, options?: { readonly frozen?: boolean }): Value {
  return new Importer(options?.frozen ? FROZEN : 0).value(data, 1);
}

/** Whether a JavaScript record would keep this key as it is and where it is. */
function fitsRecord(key: Value | undefined): boolean {
  if (typeof key !== "string") return key === undefined;
  const first = key.charCodeAt(0);
  return first >= 48 && first <= 57 ? !/^\d+$/.test(key) : key !== "__proto__";
}

function exportDict(dict: Dict, depth: number): Data {
  const { keyAt, valueAt } = dict;
  if (!keyAt.every(fitsRecord)) {
    return new Map(
      dict.entries().map(([key, item]) => [exportValue(key, depth), exportValue(item, depth)]),
    );
  }
  const record: Record<string, Data> = {};
  for (let at = 0; at < keyAt.length; at++) {
    const key = keyAt[at] as string | undefined;
    if (key === undefined) continue;
    const item = valueAt[at] ?? null;
    record[key] = typeof item === "object" ? exportValue(item, depth) : item;
  }
  return record;
}

function itemsOf(value: Value): readonly Value[] | undefined {
  if (value instanceof List || value instanceof Tuple) return value.items;
  if (value instanceof SetValue) return value.keys();
  if (!(value instanceof Range)) return undefined;
  charge(8 * value.length);
  return Array.from({ length: value.length }, (_, i) => value.at(i));
}

function comesFrom(type: Type, module: string): boolean {
  return type.mro.some((ancestor) => ancestor.module === module);
}

/** Python's enum members, dates, times, UUIDs and dataclasses leave as what people would convert them to. */
export function standInFor(value: Obj): Value | undefined {
  if (value instanceof Boxed) return value.value;
  if (comesFrom(value.type, "enum")) return getOwn(value, "_value_");
  if (comesFrom(value.type, "datetime")) return finish(callSpecial(value, "isoformat"));
  if (comesFrom(value.type, "uuid")) return finish(str(value));
  const fields = value.type.lookup("__dataclass_fields__");
  if (!(fields instanceof Dict)) return undefined;
  const stored = fields
    .keys()
    .map((name) => [name, typeof name === "string" ? getOwn(value, name) : undefined]);
  return Dict.from(stored.filter((entry): entry is [Value, Value] => entry[1] !== undefined));
}

export function exportValue(value: Value, depth: number): Data {
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Float) {
    return Number.isSafeInteger(value.value) ? new WholeFloat(value.value) : value.value;
  }
  if (value instanceof Decimal) return new ExactDecimal(decimalText(value));
  // The host may keep what it is given, as a recording does, and a bytearray can still change.
  if (value instanceof ByteArray) return exportValue(finish(call(BYTES, [value])), depth);
  if (value instanceof Bytes) return value.data;
  if (depth > MAX_DEPTH) throw tooDeep();
  // A value that reaches one list by many paths is copied once for each, so the copy is metered.
  tick();
  if (value instanceof Dict) {
    charge(32 + 8 * value.size);
    return exportDict(value, depth + 1);
  }
  if (value instanceof Struct) return exportDict(Dict.from(value.fields), depth + 1);
  const standIn = value.type.scripted ? standInFor(value) : undefined;
  if (standIn !== undefined) return exportValue(standIn, depth + 1);
  const items = itemsOf(value);
  if (!items) throw typeError(`a value of type ${typeName(value)} cannot leave the script`);
  charge(32 + 8 * items.length);
  return items.map((item) => exportValue(item, depth + 1));
}

/**
 * Tuples, sets and ranges become lists, and structs dicts. Throws a script's exception for a
 * cycle, or for a value such as a function. Call it inside a task, so that its limits hold.
 */
export function toData(value: Value): Data {
  return exportValue(value, 1);
}
