/** Building and taking apart collections, for emitted code. */
import { tryAttribute } from "./attributes";
import { call, callWithKeywords } from "./call";
import { Dict, SetValue } from "./dict";
import { typeError, valueError, type Exception } from "./errors";
import { ScriptFunction, type Cell } from "./functions";
import { unboxed } from "./instance";
import { forEach, isIterable, nativeLength, toArray } from "./iterate";
import { charge, chargeText } from "./machine";
import { DICT, LIST, TUPLE, typeName, typeOf, type Value } from "./object";
import { repr } from "./repr";
import type { Code, Globals } from "./script-code";
import { getItem } from "./subscript";
import { after, finish, safepoint, type Outcome } from "./suspend";
import { FROZEN, List, Mutable, Tuple } from "./values";

export function listOf(items: Value[]): List {
  charge(96 + 8 * items.length);
  return new List(items);
}

export function tupleOf(items: Value[]): Tuple {
  charge(88 + 8 * items.length);
  return new Tuple(items);
}

export function setOf(items: Value[]): SetValue {
  charge(128);
  return SetValue.from(items);
}

export function dictOf(): Dict {
  charge(128);
  return new Dict();
}

export function recordOf(keys: readonly string[], values: Value[]): Dict {
  charge(128 + 8 * values.length);
  return new Dict(DICT, keys, values);
}

export function madeText(text: string): Outcome {
  chargeText(text.length);
  return safepoint(text);
}

export function closure(
  code: Code,
  globals: Globals,
  cells: Cell[],
  defaults: Value[],
): ScriptFunction {
  charge(128);
  return new ScriptFunction(code, globals, cells, defaults);
}

export function addNew(dict: Dict, key: Value, value: Value): void {
  if (dict.has(key)) throw valueError(`duplicate key: ${finish(repr(key))}`);
  dict.set(key, value);
}

/** Marks the start or the end of a Starlark loop over the value. */
export function lock(value: Value, change: 1 | -1): void {
  if (!(value instanceof Mutable) || value.locks >= FROZEN) return;
  value.unshare();
  value.locks += change;
}

export function spread(array: Value[], iterable: Value): Outcome {
  if (!isIterable(iterable)) {
    const type = typeName(iterable);
    throw typeError(
      `Value after * must be an iterable, not ${type}`,
      `argument after * must be iterable, not ${type}`,
    );
  }
  return after(toArray(iterable), (items) => {
    for (const item of items) array.push(item);
    return safepoint(null);
  });
}

function eachEntry(
  mapping: Value,
  visit: (key: Value, value: Value) => void,
  refusal: () => Exception,
): Outcome<unknown> {
  if (mapping instanceof Dict) return safepoint(mapping.forEach((value, key) => visit(key, value)));
  return after(tryAttribute(mapping, "keys"), (method) => {
    if (method === undefined) throw refusal();
    const visitKey = (key: Value): Outcome<void> =>
      after(getItem(mapping, key), (value) => visit(key, value));
    return after(call(method, []), (keys) => forEach(keys, visitKey, mapping));
  });
}

export function merge(dict: Dict, mapping: Value): Outcome<unknown> {
  const refusal = (): Exception => typeError(`'${typeName(mapping)}' object is not a mapping`);
  return eachEntry(mapping, (key, value) => dict.set(key, value), refusal);
}

export function addKeyword(keywords: Dict, key: Value, value: Value): void {
  const name = unboxed(key);
  if (typeof name !== "string")
    throw typeError("keywords must be strings", `keywords must be strings, not ${typeName(name)}`);
  if (keywords.has(name)) {
    throw typeError(
      `got multiple values for keyword argument '${name}'`,
      `got multiple values for parameter "${name}"`,
    );
  }
  keywords.set(name, value);
}

export function spreadKeywords(keywords: Dict, mapping: Value): Outcome<unknown> {
  const refusal = (): Exception =>
    typeError(`argument after ** must be a mapping, not ${typeName(mapping)}`);
  return eachEntry(mapping, (key, value) => addKeyword(keywords, key, value), refusal);
}

/** `callee(**mapping)`, which is how a row becomes an object. */
export function callWithMapping(callee: Value, mapping: Value): Outcome {
  if (mapping instanceof Dict && mapping.type === DICT && mapping.size === mapping.keyAt.length) {
    const names = mapping.keyAt.slice();
    charge(16 * names.length);
    if (names.length > 0 && names.every((name) => typeof name === "string"))
      return call(callee, mapping.valueAt.slice(), names);
  }
  const keywords = dictOf();
  return after(spreadKeywords(keywords, mapping), () => callWithKeywords(callee, [], keywords), [
    callee,
    keywords,
  ]);
}

/** One value for each of `count` targets; the one at `star`, if not -1, takes a list of the rest. */
export function unpack(value: Value, count: number, star: number): Outcome<readonly Value[]> {
  const type = typeOf(value);
  if (star < 0 && (type === TUPLE || type === LIST) && (value as Tuple).items.length === count) {
    return type === TUPLE ? (value as Tuple).items : (value as List).items.slice();
  }
  if (!isIterable(value)) {
    throw typeError(
      `cannot unpack non-iterable ${typeName(value)} object`,
      `got ${typeName(value)} in sequence assignment`,
    );
  }
  if (star >= 0) return after(toArray(value), (items) => gatherRest(items, count, star));
  const items: Value[] = [];
  const taken = forEach(value, (item) => (items.push(item) > count ? true : undefined), items);
  return after(taken, () => {
    if (items.length === count) return items;
    const starlark = `values to unpack (got ${nativeLength(value) ?? items.length}, want ${count})`;
    if (items.length > count)
      throw valueError(`too many values to unpack (expected ${count})`, `too many ${starlark}`);
    throw valueError(
      `not enough values to unpack (expected ${count}, got ${items.length})`,
      `too few ${starlark}`,
    );
  });
}

function gatherRest(items: Value[], count: number, star: number): Value[] {
  if (items.length < count - 1) {
    throw valueError(
      `not enough values to unpack (expected at least ${count - 1}, got ${items.length})`,
    );
  }
  const end = items.length - (count - 1 - star);
  return items.slice(0, star).concat([listOf(items.slice(star, end))], items.slice(end));
}
