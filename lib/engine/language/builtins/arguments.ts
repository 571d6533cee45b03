/** Checks of arguments, each with both dialects' wording. `caller` names the function. */
import {
  Boxed,
  Bytes,
  asInt,
  callSpecial,
  error,
  expectInt,
  finish,
  isIterable,
  isPython,
  toArray,
  truth,
  typeError,
  typeName,
} from "../runtime";
import type { Exception, Int, Outcome, Value } from "../runtime";

export type Optional = Value | undefined;

/** Whether an argument was given, and is not None. */
export function isGiven(value: Optional): value is NonNullable<Value> {
  return value !== undefined && value !== null;
}

export function wrongType(value: Value, caller: string, want: string, python: string): Exception {
  return typeError(python, `${caller}: got ${typeName(value)}, want ${want}`);
}

export function expectText(value: Value, caller: string): string {
  if (typeof value === "string") return value;
  if (value instanceof Boxed && typeof value.value === "string") return value.value;
  throw wrongType(
    value,
    caller,
    "string",
    `${caller}() argument must be str, not ${typeName(value)}`,
  );
}

export function optionalText(value: Optional, caller: string, absent: string): string {
  return isGiven(value) ? expectText(value, caller) : absent;
}

export function expectBytes(value: Value, caller: string): Buffer {
  if (value instanceof Bytes) return asBuffer(value.data);
  const python = `a bytes-like object is required, not '${typeName(value)}'`;
  throw wrongType(value, caller, "bytes", python);
}

export function asBuffer(data: Uint8Array): Buffer {
  return Buffer.from(data.buffer, data.byteOffset, data.length);
}

/** An int of any size, or an object with `__index__`. */
export function expectWhole(value: Value, caller: string): Int {
  return asInt(value) ?? asInt(finish(callSpecial(value, "__index__"))) ?? expectInt(value, caller);
}

export function optionalInt(value: Optional, caller: string, absent: number): number {
  return value === undefined ? absent : Number(expectWhole(value, caller));
}

export function expectSafeInt(value: Value, caller: string): number {
  const int = expectWhole(value, caller);
  if (typeof int === "number") return int;
  const problem = "out of range (want value in signed 53-bit range)";
  throw error("OverflowError", `${caller}() argument ${problem}`, `${caller}: ${int} ${problem}`);
}

export function flag(value: Optional): boolean {
  return value !== undefined && finish(truth(value));
}

/** Python's own error comes when the loop starts; Starlark's names the function. */
export function expectIterable(value: Value, caller: string): Value {
  if (isPython() || isIterable(value)) return value;
  const hint = typeof value === "string" ? " (use .elems())" : "";
  throw typeError(`${caller}: got ${typeName(value)}, want iterable${hint}`);
}

export function itemsOf(value: Value, caller: string): Outcome<Value[]> {
  return toArray(expectIterable(value, caller));
}

/** A `start` or `end` argument as a position. Only a start may lie past the end. */
export function position(bound: Optional, size: number, absent: number, caller: string): number {
  if (!isGiven(bound)) return absent;
  const index = Number(expectWhole(bound, caller));
  return index < 0 ? Math.max(index + size, 0) : index;
}
