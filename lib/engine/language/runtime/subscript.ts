/** `x[i]` and `x[i:j:k]`, read, assigned and deleted. */
import { call, callSpecial } from "./call";
import { ClassMethod } from "./functions";
import { Dict } from "./dict";
import { EXCEPTIONS, Exception, error, typeError, valueError } from "./errors";
import { Boxed } from "./instance";
import { nativeLength, toArray } from "./iterate";
import { charge, chargeText, isPython, machine, tick } from "./machine";
import { asInt } from "./numbers";
import { DICT, LIST, TUPLE, Type, typeName, type Int, type Value } from "./object";
import { repr } from "./repr";
import { after, finish, safepoint, type Outcome } from "./suspend";
import { sliceText } from "./text";
import { Bytes, List, Range, Slice, Tuple } from "./values";

export function keyError(key: Value): Exception {
  if (isPython()) return new Exception(EXCEPTIONS.KeyError, [key]);
  return error("KeyError", `key ${finish(repr(key))} not in dict`);
}

function asIndex(value: Value): Int | undefined {
  if (typeof value === "number") return value;
  return asInt(value) ?? asInt(finish(callSpecial(value, "__index__")));
}

/** Where an index points in a sequence of this size. */
export function itemPosition(
  sequence: Value,
  index: Value,
  size: number,
  action = "index",
): number {
  const int = asIndex(index);
  if (int !== undefined && int >= -size && int < size)
    return int < 0 ? Number(int) + size : Number(int);
  const type = typeof sequence === "string" ? "string" : typeName(sequence);
  if (int === undefined) {
    throw typeError(
      type === "string"
        ? `string indices must be integers, not '${typeName(index)}'`
        : `${type} indices must be integers or slices, not ${typeName(index)}`,
      `${type} index: got ${typeName(index)}, want int`,
    );
  }
  const subject = type === "bytes" ? "" : type === "range" ? "range object " : `${type} `;
  throw error(
    "IndexError",
    `${subject}${action} out of range`,
    size === 0
      ? `index ${int} out of range: empty ${type}`
      : `${type} index ${int} out of range [${-size}:${size - 1}]`,
  );
}

function sliceBound(bound: Value, which: string): number | undefined {
  if (bound === null) return undefined;
  const int = asIndex(bound);
  if (int !== undefined) return Math.max(-(2 ** 53), Math.min(Number(int), 2 ** 53));
  throw typeError(
    "slice indices must be integers or None or have an __index__ method",
    `invalid ${which}: got ${typeName(bound)}, want int`,
  );
}

/** The indexes that a slice picks from a sequence of this size. */
export function sliceIndexes(slice: Slice, size: number): Range {
  const step = sliceBound(slice.step, "slice step") ?? 1;
  if (step === 0) throw valueError("slice step cannot be zero", "zero is not a valid slice step");
  const low = step > 0 ? 0 : -1;
  const high = size + low;
  const clamp = (bound: number | undefined, absent: number): number =>
    bound === undefined ? absent : Math.max(low, Math.min(bound < 0 ? bound + size : bound, high));
  const start = clamp(sliceBound(slice.start, "start index"), step > 0 ? low : high);
  return new Range(start, clamp(sliceBound(slice.stop, "end index"), step > 0 ? high : low), step);
}

function pick<T>(items: ArrayLike<T>, indexes: Range): T[] {
  charge(8 * indexes.length + 64);
  const picked: T[] = [];
  for (let i = 0; i < indexes.length; i++) picked.push(items[indexes.at(i)]!);
  return picked;
}

function sliceOf(sequence: Value, indexes: Range): Value {
  const { start, step, length } = indexes;
  if (typeof sequence === "string") {
    chargeText(length);
    if (step === 1) return detach(sliceText(sequence, start, start + length), sequence);
    charge(8 * sequence.length);
    return pick([...sequence], indexes).join("");
  }
  if (sequence instanceof Range) {
    return new Range(sequence.at(start), sequence.at(indexes.stop), sequence.step * step);
  }
  if (sequence instanceof Bytes) {
    charge(length);
    const { data } = sequence;
    return sequence.like(
      new Uint8Array(step === 1 ? data.subarray(start, start + length) : pick(data, indexes)),
    );
  }
  const items = pick((sequence as List | Tuple).items, indexes);
  return sequence instanceof List ? new List(items) : new Tuple(items);
}

/** V8's substring keeps its whole parent alive, which the memory walk could not see. */
function detach(part: string, whole: string): string {
  return whole.length > 1024 && part.length < whole.length / 2 ? ` ${part}`.slice(1) : part;
}

export function getItem(target: Value, index: Value): Outcome {
  if (typeof target === "object" && target !== null) {
    const { type } = target;
    if (type === DICT) {
      const value = (target as Dict).get(index);
      if (value !== undefined) return value;
    } else if ((type === LIST || type === TUPLE) && typeof index === "number") {
      const { items } = target as List | Tuple;
      if (index >= 0 && index < items.length) return items[index]!;
    } else {
      const custom = callSpecial(target, "__getitem__", index);
      if (custom !== undefined) return custom;
    }
  } else if (typeof target === "string" && index instanceof Slice) {
    return safepoint(sliceOf(target, sliceIndexes(index, nativeLength(target)!)));
  }
  return nativeGetItem(target, index);
}

export function nativeGetItem(target: Value, index: Value): Outcome {
  if (target instanceof Dict) {
    let value: Outcome | undefined = target.get(index);
    if (value === undefined) value = callSpecial(target, "__missing__", index);
    if (value === undefined) throw keyError(index);
    return value;
  }
  if (target instanceof Boxed) return nativeGetItem(target.value, index);
  // `list[int]` only annotates, so the class stands for itself.
  if (target instanceof Type) {
    const hook = target.lookup("__class_getitem__");
    if (hook instanceof ClassMethod) return call(hook.method, [target, index]);
    if (!target.scripted) return target;
  }
  const size = nativeLength(target);
  if (size === undefined || !isSequence(target)) {
    throw typeError(
      `'${typeName(target)}' object is not subscriptable`,
      index instanceof Slice
        ? `invalid slice operand ${typeName(target)}`
        : `unhandled index operation ${typeName(target)}[${typeName(index)}]`,
    );
  }
  if (index instanceof Slice) return safepoint(sliceOf(target, sliceIndexes(index, size)));
  const at = itemPosition(target, index, size);
  if (typeof target === "string") return sliceText(target, at, at + 1);
  if (target instanceof Range) return target.at(at);
  if (!(target instanceof Bytes)) return target.items[at]!;
  return machine.dialect.bytesIndexToInt
    ? target.data[at]!
    : new Bytes(Uint8Array.of(target.data[at]!));
}

function isSequence(value: Value): value is string | List | Tuple | Range | Bytes {
  if (typeof value === "string" || value instanceof List || value instanceof Tuple) return true;
  return value instanceof Range || value instanceof Bytes;
}

export function setItem(target: Value, index: Value, value: Value): Outcome {
  const plain = typeof target === "object" && (target?.type === DICT || target?.type === LIST);
  const custom = plain ? undefined : callSpecial(target, "__setitem__", index, value);
  return custom === undefined ? nativeSetItem(target, index, value) : custom;
}

export function nativeSetItem(target: Value, index: Value, value: Value): Outcome {
  if (target instanceof Dict) target.set(index, value);
  else if (target instanceof List) {
    target.checkMutable("assign to element of");
    if (index instanceof Slice)
      return after(toArray(value), (items) => assignSlice(target, index, items));
    target.items[itemPosition(target, index, target.items.length, "assignment index")] = value;
  } else {
    throw typeError(
      `'${typeName(target)}' object does not support item assignment`,
      `${typeName(target)} value does not support item assignment`,
    );
  }
  return null;
}

function assignSlice(list: List, slice: Slice, items: Value[]): null {
  const indexes = sliceIndexes(slice, list.items.length);
  if (indexes.step === 1 && items.length !== indexes.length) {
    tick(list.items.length >> 3);
    const rest = list.items.slice(indexes.start + indexes.length);
    list.items = list.items.slice(0, indexes.start).concat(items, rest);
  } else if (items.length === indexes.length) {
    items.forEach((item, i) => (list.items[indexes.at(i)] = item));
  } else {
    throw valueError(
      `attempt to assign sequence of size ${items.length} to extended slice of size ${indexes.length}`,
    );
  }
  return null;
}

export function deleteItem(target: Value, index: Value): Outcome {
  const custom = callSpecial(target, "__delitem__", index);
  return custom === undefined ? nativeDeleteItem(target, index) : custom;
}

export function nativeDeleteItem(target: Value, index: Value): null {
  if (target instanceof Dict) {
    if (target.delete(index) === undefined) throw keyError(index);
  } else if (target instanceof List) {
    target.checkMutable("delete from");
    const size = target.items.length;
    tick(size >> 4);
    if (index instanceof Slice) {
      const { start, step, length } = sliceIndexes(index, size);
      const picked = (n: number): boolean => Number.isInteger(n) && n >= 0 && n < length;
      target.items = target.items.filter((_, i) => !picked((i - start) / step));
    } else target.items.splice(itemPosition(target, index, size, "assignment index"), 1);
  } else throw typeError(`'${typeName(target)}' object doesn't support item deletion`);
  return null;
}
