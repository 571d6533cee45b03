import { callMember } from "./call";
import { Boxed } from "./instance";
import { guardNesting } from "./nesting";
import { SetValue } from "./dict";
import { typeError } from "./errors";
import { BoundMethod } from "./functions";
import { machine, taskState, tick } from "./machine";
import { floatToInt } from "./numbers";
import { FROZENSET, isInt, typeName, Obj, type Value } from "./object";
import { finish } from "./suspend";
import { Bytes, Float, Mutable, Range, Slice, Struct, Tuple } from "./values";

function hashesByContent(value: Obj): boolean {
  return (
    value instanceof Tuple ||
    value instanceof Mutable ||
    value instanceof Bytes ||
    value instanceof Range ||
    value instanceof Slice ||
    value instanceof Struct ||
    value instanceof BoundMethod
  );
}

/** What stands for the key in a JavaScript Map, so that equal keys meet; `undefined` if nothing can. */
export function primitiveKey(key: Value): unknown {
  if (typeof key === "boolean") return machine.dialect.boolIsInt ? Number(key) : key;
  if (typeof key !== "object" || key === null) return key;
  if (key instanceof Float) return Number.isInteger(key.value) ? floatToInt(key.value) : key.value;
  if (key instanceof Boxed) {
    const isPlain =
      key.type.lookup("__hash__") === undefined && key.type.lookup("__eq__") === undefined;
    return isPlain ? primitiveKey(key.value) : undefined;
  }
  return hashesByContent(key) || key.type.lookup("__hash__") !== undefined ? undefined : key;
}

const identities = new WeakMap<object, number>();
let lastIdentity = 0;

/** A number that no other live object has. It holds across tasks, as a shared table's hashes must. */
export function identityOf(value: Obj): number {
  let identity = identities.get(value);
  if (identity === undefined) identities.set(value, (identity = ++lastIdentity));
  return identity;
}

const newAddresses = () => ({ given: new WeakMap<object, number>(), last: 0 });

/** What `id` and `repr` show. Each task counts its own, so that a run's next attempt sees the same. */
export function addressOf(value: Obj): number {
  const addresses = taskState(newAddresses);
  let address = addresses.given.get(value);
  if (address === undefined) addresses.given.set(value, (address = addresses.last += 16));
  return address;
}

function mix(code: number, next: number): number {
  return Math.imul(code ^ next, 0x01000193) ^ (code >>> 15);
}

function hashText(text: string): number {
  tick(text.length >> 4);
  let code = 0x1c9dc5;
  for (let i = 0; i < text.length; i++) code = mix(code, text.charCodeAt(i));
  return code;
}

function hashItems(items: readonly Value[]): number {
  tick(items.length);
  let code = items.length;
  for (const item of items) {
    code = mix(code, typeof item === "object" ? guardNesting(hash, item) : hash(item));
  }
  return code;
}

/** A safe integer, the same for equal values. Throws for a value that cannot be a key. */
export function hash(value: Value): number {
  if (typeof value === "string") return hashText(value);
  if (typeof value === "number") return value;
  if (typeof value === "bigint") return Number(value % 0x1fffffffffffffn);
  if (typeof value === "boolean" || value === null) return Number(value);
  if (value instanceof Float) {
    return Number.isInteger(value.value)
      ? hash(floatToInt(value.value))
      : hashText(`${value.value}`);
  }
  const method = value.type.lookup("__hash__");
  if (method !== undefined && method !== null) {
    const code = finish(callMember(method, value, []));
    if (!isInt(code)) throw typeError("__hash__ method should return an integer");
    return hash(code);
  }
  return nativeHash(value, method === null);
}

/** The hash that a value has when its class says nothing. */
export function nativeHash(value: Value, refused = false): number {
  if (!(value instanceof Obj) || value instanceof Float) return hash(value);
  const code = refused ? undefined : hashNative(value);
  if (code !== undefined) return code;
  throw typeError(`unhashable type: '${typeName(value)}'`, `unhashable type: ${typeName(value)}`);
}

function hashNative(value: Obj): number | undefined {
  if (value instanceof Boxed) return hash(value.value);
  if (value instanceof Tuple) return hashItems(value.items);
  if (value instanceof Bytes) {
    tick(value.data.length >> 4);
    return value.data.reduce(mix, 0);
  }
  if (value instanceof SetValue && value.type.isSubtypeOf(FROZENSET)) {
    return value.keys().reduce<number>((code, item) => code ^ hashItems([item]), 0);
  }
  if (value instanceof Struct) {
    return [...value.fields].reduce((code, field) => code ^ hashItems(field), 0);
  }
  if (value instanceof Range) return machine.dialect.pythonSyntax ? value.length : undefined;
  if (value instanceof BoundMethod) return hash(value.method);
  return hashesByContent(value) ? undefined : identityOf(value);
}
