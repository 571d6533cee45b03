/** A stable sort that can pause between comparisons, since those may run script code. */
import {
  Float,
  PENDING,
  TUPLE,
  Tuple,
  call,
  charge,
  compareText,
  hold,
  isCallable,
  isNarrow,
  isPython,
  lessThan,
  shouldPause,
  tick,
  typeName,
} from "../runtime";
import type { Outcome, Steps, Value } from "../runtime";
import { flag, wrongType, type Optional } from "./arguments";

type Less<Key> = (a: Key, b: Key) => Outcome<boolean>;

/** The engine's own sort cannot pause, so it is given only what it finishes in milliseconds. */
const LARGEST_UNPAUSED = 1 << 17;

/** A bottom-up merge sort. Gives the positions of the keys in ascending order. */
function* ascendingOrder<Key>(keys: ArrayLike<Key>, less: Less<Key>): Steps<Int32Array> {
  const size = keys.length;
  let from = new Int32Array(size);
  let to = new Int32Array(size);
  for (let i = 0; i < size; i++) from[i] = i;
  for (let width = 1; width < size; width *= 2) {
    for (let start = 0; start < size; start += 2 * width) {
      const middle = Math.min(start + width, size);
      const end = Math.min(middle + width, size);
      let left = start;
      let right = middle;
      let out = start;
      while (left < middle && right < end) {
        let rightFirst = less(keys[from[right]!]!, keys[from[left]!]!);
        if (rightFirst === PENDING || shouldPause()) rightFirst = (yield rightFirst) as boolean;
        to[out++] = rightFirst ? from[right++]! : from[left++]!;
      }
      while (left < middle) to[out++] = from[left++]!;
      while (right < end) to[out++] = from[right++]!;
    }
    [from, to] = [to, from];
  }
  return from;
}

function asPlainNumber(key: Value): number {
  return typeof key === "number" ? key : key instanceof Float ? key.value : NaN;
}

/** Tuples of strings and numbers are the usual keys, and need none of the general machinery. */
function tupleLess(a: Tuple, b: Tuple): Outcome<boolean> {
  const shared = Math.min(a.items.length, b.items.length, 8);
  for (let i = 0; i < shared; i++) {
    const x = a.items[i]!;
    const y = b.items[i]!;
    const order =
      typeof x === "string" && typeof y === "string"
        ? compareText(x, y)
        : asPlainNumber(x) - asPlainNumber(y);
    if (Number.isNaN(order)) break;
    if (order !== 0) return order < 0;
  }
  return lessThan(a, b);
}

const isShortNarrowText = (key: Value): key is string =>
  typeof key === "string" && key.length < 256 && isNarrow(key);

function orderOf(keys: readonly Value[]): Steps<Int32Array> {
  if (keys.every((key) => !Number.isNaN(asPlainNumber(key)))) {
    return ascendingOrder(keys.map(asPlainNumber), (a, b) => a < b);
  }
  if (keys.every(isShortNarrowText)) return ascendingOrder(keys, (a, b) => a < b);
  const areTuples = keys.every((key): key is Tuple => key instanceof Tuple && key.type === TUPLE);
  return areTuples ? ascendingOrder(keys as Tuple[], tupleLess) : ascendingOrder(keys, lessThan);
}

function sortInts(items: number[]): Value[] {
  tick(items.length);
  const sorted = new Float64Array(items).sort();
  // `| 0` keeps small ints unboxed.
  return items.map((_, i) => (sorted[i] === (sorted[i]! | 0) ? sorted[i]! | 0 : sorted[i]!));
}

export function expectKeyFunction(key: Optional, caller: string): Value | undefined {
  if (key === undefined || (key === null && isPython())) return undefined;
  if (isCallable(key)) return key;
  throw wrongType(
    key,
    `${caller}: for parameter key`,
    "callable",
    `'${typeName(key)}' object is not callable`,
  );
}

/** Takes `items` as its own, and gives them in order. */
export function* sortItems(
  items: Value[],
  key: Optional,
  reverse: Optional,
  caller: string,
): Steps<Value[]> {
  const keyOf = expectKeyFunction(key, caller);
  const descending = flag(reverse);
  charge(24 * items.length);
  let keys = hold(items);
  if (keyOf !== undefined) {
    keys = hold([]);
    for (let i = 0; i < items.length; i++) {
      const made = call(keyOf, [items[i]!]);
      keys.push(made === PENDING || shouldPause() ? yield made : made);
    }
  }
  // Reversing before and after keeps equal items in their first order.
  if (descending) for (const array of new Set([items, keys])) array.reverse();
  let sorted: Value[];
  if (
    keys === items &&
    items.length > 32 &&
    items.length <= LARGEST_UNPAUSED &&
    items.every((item) => typeof item === "number")
  ) {
    sorted = sortInts(items);
  } else {
    const order = yield* orderOf(keys);
    sorted = items.map((_, i) => items[order[i]!]!);
  }
  return descending ? sorted.reverse() : sorted;
}
