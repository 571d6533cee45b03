/** Truth, equality and order. */
import { callMember, callSpecial } from "./call";
import { nativeBase } from "./classes";
import { Dict, SetValue, Table } from "./dict";
import { typeError, type Exception } from "./errors";
import { BoundMethod } from "./functions";
import { Boxed, unboxed } from "./instance";
import { machine, tick } from "./machine";
import { guardNesting } from "./nesting";
import { asInt } from "./numbers";
import {
  FLOAT,
  NOT_IMPLEMENTED,
  OBJECT,
  Obj,
  STR,
  typeName,
  typeOf,
  type Int,
  type Value,
} from "./object";
import { PENDING, after, later, type Outcome } from "./suspend";
import { compareText } from "./text";
import { Bytes, Float, List, Range, Slice, Struct, Tuple } from "./values";

export function truth(value: Value): Outcome<boolean> {
  if (typeof value !== "object" || value === null) return !!value;
  if (!value.type.scripted) {
    const known = nativeTruth(value);
    if (known !== undefined) return known;
  }
  const method = value.type.lookup("__bool__") ?? value.type.lookup("__len__");
  if (method === undefined) return nativeTruth(value) ?? true;
  return after(callMember(method, value, []), truth);
}

function nativeTruth(value: Obj): boolean | undefined {
  if (value instanceof List || value instanceof Tuple) return value.items.length > 0;
  if (value instanceof Table) return value.size > 0;
  if (value instanceof Float) return value.value !== 0;
  if (value instanceof Bytes) return value.data.length > 0;
  if (value instanceof Boxed)
    return value.value instanceof Float ? value.value.value !== 0 : !!value.value;
  return value instanceof Range ? value.length > 0 : undefined;
}

function asNumber(value: Value): Int | undefined {
  return value instanceof Float ? value.value : asInt(value);
}

/** Negative, zero or positive; NaN when they have no order. JavaScript compares these exactly. */
function compareNumbers(a: Int, b: Int): number {
  if (a < b) return -1;
  if (a > b) return 1;
  if (a <= b) return 0;
  return machine.dialect.ordersNaN ? Number(a !== a) - Number(b !== b) : NaN;
}

/** Asks `a`'s dunder method, then `b`'s reflected one; NOT_IMPLEMENTED when neither answers. */
export function askBoth(a: Value, b: Value, name: string, reflected: string): Outcome {
  const typeA = typeOf(a);
  const typeB = typeOf(b);
  const theirs = typeB.scripted && typeA !== typeB ? typeB.lookup(reflected) : undefined;
  if (theirs === undefined) return askInTurn(a, b, name, reflected);
  const isComparison = !reflected.startsWith("__r");
  if (typeB.isSubtypeOf(typeA)) {
    if (isComparison || theirs !== typeA.lookup(reflected)) return askInTurn(b, a, reflected, name);
  } else if (b instanceof Boxed && typeA.lookup(name) === undefined) {
    // The left side is plain enough to answer by itself, so the right is never asked.
    const [x, y] = [typeOf(unboxed(a)), typeOf(b.value)];
    if (x === STR ? y === STR && isComparison : x === FLOAT ? y !== STR : x === y)
      return NOT_IMPLEMENTED;
  }
  return askInTurn(a, b, name, reflected);
}

function askInTurn(a: Value, b: Value, name: string, reflected: string): Outcome {
  const first = callSpecial(a, name, b);
  if (first === PENDING) return askSecondLater(a, b, reflected);
  return first === undefined || first === NOT_IMPLEMENTED ? askSecond(a, b, reflected) : first;
}

function askSecond(a: Value, b: Value, reflected: string): Outcome {
  const answer = callSpecial(b, reflected, a);
  return answer === undefined ? NOT_IMPLEMENTED : answer;
}

function askSecondLater(a: Value, b: Value, reflected: string): Outcome {
  return later((answer) => (answer === NOT_IMPLEMENTED ? askSecond(a, b, reflected) : answer), a);
}

function overrides(value: Value, name: string): boolean {
  return value instanceof Obj && value.type.lookup(name) !== undefined;
}

function decided(answer: Outcome): Outcome<boolean> {
  return typeof answer === "boolean" ? answer : after(answer, truth);
}

/** Whether `a == b` is true. */
export function equals(a: Value, b: Value): Outcome<boolean> {
  return decided(equality(a, b));
}

/** The value of `a == b`, which is whatever `__eq__` returned. */
export function equality(a: Value, b: Value): Outcome {
  if (typeof a === "string" && typeof b === "string") {
    if (a.length > 1024) tick(a.length >> 8);
    return a === b;
  }
  if (!overrides(a, "__eq__") && !overrides(b, "__eq__")) return nativeEquals(a, b);
  return after(askBoth(a, b, "__eq__", "__eq__"), (answer) =>
    answer === NOT_IMPLEMENTED ? nativeEquals(a, b) : answer,
  );
}

/** Whether `a != b` is true. */
export function differs(a: Value, b: Value): Outcome<boolean> {
  return decided(inequality(a, b));
}

/** Only `object` takes `!=` from `__eq__`. A subclass of str or dict inherits that type's own. */
function hasNativeInequality(a: Value, b: Value): boolean {
  const base = nativeBase(typeOf(a));
  return base !== OBJECT && base.implicit?.has("__ne__") === true && typeOf(b).isSubtypeOf(base);
}

/** The value of `a != b`. */
export function inequality(a: Value, b: Value): Outcome {
  const opposite = (): Outcome<boolean> =>
    after(hasNativeInequality(a, b) ? nativeEquals(a, b) : equals(a, b), (equal) => !equal);
  if (!overrides(a, "__ne__") && !overrides(b, "__ne__")) return opposite();
  return after(askBoth(a, b, "__ne__", "__ne__"), (answer) =>
    answer === NOT_IMPLEMENTED ? opposite() : answer,
  );
}

/** How collections compare their items: an object always matches itself. */
export function sameOrEqual(a: Value, b: Value): Outcome<boolean> {
  if (typeof a === "string" && a.length > 1024) tick(a.length >> 8);
  if (a === b) return true;
  if (typeof a === typeof b && typeof a !== "object") return false;
  return guardNesting(equals, a, b);
}

export function nativeEquals(a: Value, b: Value): Outcome<boolean> {
  if (a instanceof Boxed || b instanceof Boxed) return nativeEquals(unboxed(a), unboxed(b));
  const x = asNumber(a);
  if (x !== undefined) {
    const y = asNumber(b);
    return y !== undefined && compareNumbers(x, y) === 0;
  }
  if (a === b) return true;
  if (a instanceof List) return b instanceof List && equalItems(a.items, b.items);
  if (a instanceof Tuple) return b instanceof Tuple && equalItems(a.items, b.items);
  if (a instanceof Dict) return b instanceof Dict && equalDicts(a, b);
  if (a instanceof SetValue) return b instanceof SetValue && a.size === b.size && a.isSubsetOf(b);
  if (a instanceof Bytes) return b instanceof Bytes && compareBytes(a, b) === 0;
  if (a instanceof Range) {
    if (!(b instanceof Range) || a.length !== b.length) return false;
    return a.length === 0 || (a.start === b.start && (a.length === 1 || a.step === b.step));
  }
  if (a instanceof Struct && b instanceof Struct && a.type === b.type) {
    return equalDicts(Dict.from(a.fields), Dict.from(b.fields));
  }
  if (a instanceof Slice && b instanceof Slice) {
    return equalItems([a.start, a.stop, a.step], [b.start, b.stop, b.step]);
  }
  if (!(a instanceof BoundMethod && b instanceof BoundMethod)) return false;
  return a.receiver === b.receiver && a.method === b.method;
}

type Items = readonly Value[];

/** The first index at which they differ, or the length of the shorter. */
function firstDifference(a: Items, b: Items, from: number): Outcome<number> {
  let i = from;
  for (; i < a.length && i < b.length; i++) {
    tick();
    const same = sameOrEqual(a[i]!, b[i]!);
    if (same === PENDING) return differenceLater(a, b, i);
    if (!same) break;
  }
  return i;
}

function differenceLater(a: Items, b: Items, at: number): Outcome<number> {
  return later((same: boolean) => (same ? firstDifference(a, b, at + 1) : at), [a, b]);
}

function equalItems(a: Items, b: Items): Outcome<boolean> {
  return a.length === b.length && after(firstDifference(a, b, 0), (at) => at === a.length);
}

function equalDicts(a: Dict, b: Dict): Outcome<boolean> {
  if (a.size !== b.size) return false;
  const others = a.keys().map((key) => b.get(key));
  return !others.includes(undefined) && equalItems(a.values(), others as Value[]);
}

function compareBytes(a: Bytes, b: Bytes): number {
  tick(a.data.length >> 8);
  return Buffer.compare(a.data, b.data);
}

export type Ordering = "<" | "<=" | ">" | ">=";

export const ORDERING_METHODS: Record<Ordering, readonly [string, string]> = {
  "<": ["__lt__", "__gt__"],
  "<=": ["__le__", "__ge__"],
  ">": ["__gt__", "__lt__"],
  ">=": ["__ge__", "__le__"],
};

function holds(operator: Ordering, order: number): boolean {
  if (operator === "<") return order < 0;
  if (operator === ">") return order > 0;
  return operator === "<=" ? order <= 0 : order >= 0;
}

/** `a < b`, which is all that sorting asks. */
export function lessThan(a: Value, b: Value): Outcome<boolean> {
  return typeof a === "number" && typeof b === "number" ? a < b : compare("<", a, b);
}

/** Whether `a < b`, or the like, is true. */
export function compare(operator: Ordering, a: Value, b: Value): Outcome<boolean> {
  return decided(ordering(operator, a, b));
}

/** The value of `a < b` and the like, which is whatever `__lt__` returned. */
export function ordering(operator: Ordering, a: Value, b: Value): Outcome {
  if (typeof a === "string" && typeof b === "string") return holds(operator, compareText(a, b));
  if (!typeOf(a).scripted && !typeOf(b).scripted) {
    const known = nativeCompare(operator, a, b);
    if (known !== undefined) return known;
  }
  return after(askBoth(a, b, ...ORDERING_METHODS[operator]), (answer) => {
    const result = answer === NOT_IMPLEMENTED ? nativeCompare(operator, a, b) : answer;
    if (result === undefined) throw unordered(operator, a, b);
    return result;
  });
}

export function nativeCompare(operator: Ordering, a: Value, b: Value): Outcome | undefined {
  if (a instanceof Tuple && b instanceof Tuple) return compareItems(operator, a.items, b.items);
  if (a instanceof Boxed || b instanceof Boxed)
    return nativeCompare(operator, unboxed(a), unboxed(b));
  const x = asNumber(a);
  const y = asNumber(b);
  if (x !== undefined && y !== undefined) return holds(operator, compareNumbers(x, y));
  if (typeof a === "string" && typeof b === "string") return holds(operator, compareText(a, b));
  if (typeof a === "boolean" && typeof b === "boolean") return holds(operator, +a - +b);
  if (a instanceof List && b instanceof List) return compareItems(operator, a.items, b.items);
  if (a instanceof Bytes && b instanceof Bytes) return holds(operator, compareBytes(a, b));
  if (!(a instanceof SetValue && b instanceof SetValue)) return undefined;
  const [small, large] = operator[0] === "<" ? [a, b] : [b, a];
  return (operator.length === 2 || small.size < large.size) && small.isSubsetOf(large);
}

function compareItems(operator: Ordering, a: Items, b: Items): Outcome {
  const at = firstDifference(a, b, 0);
  if (at !== PENDING) return compareAt(operator, a, b, at);
  return later((found: number) => compareAt(operator, a, b, found));
}

function compareAt(operator: Ordering, a: Items, b: Items, at: number): Outcome {
  if (at >= a.length || at >= b.length) return holds(operator, a.length - b.length);
  return ordering(operator, a[at]!, b[at]!);
}

function unordered(operator: Ordering, a: Value, b: Value): Exception {
  return typeError(
    `'${operator}' not supported between instances of '${typeName(a)}' and '${typeName(b)}'`,
    `${typeName(a)} ${operator} ${typeName(b)} not implemented`,
  );
}
