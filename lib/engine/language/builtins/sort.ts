/** A stable sort that can pause between comparisons, since those may run script code. */
import {
  Float,
  LONG_TEXT,
  PENDING,
  TUPLE,
  Tuple,
  call,
  charge,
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

/** Compares the keys at two positions. */
type Less = (a: number, b: number) => Outcome<boolean>;

/** The engine's own sort cannot pause, so it is given only what it finishes in milliseconds. */
const LARGEST_UNPAUSED = 1 << 16;
const SMALLEST_RANKED = 8;
const WIDEST_RANKED = 6;

function positions(size: number): Int32Array {
  const all = new Int32Array(size);
  for (let i = 0; i < size; i++) all[i] = i;
  return all;
}

/** A bottom-up merge sort. Gives the positions of the keys in ascending order. */
function* ascendingOrder(size: number, less: Less): Steps<Int32Array> {
  let from = positions(size);
  let to: Int32Array = new Int32Array(size);
  for (let width = 1; width < size; width *= 2) {
    for (let start = 0; start < size; start += 2 * width) {
      const middle = Math.min(start + width, size);
      const end = Math.min(middle + width, size);
      let left = start;
      let right = middle;
      let out = start;
      while (left < middle && right < end) {
        let rightFirst = less(from[right]!, from[left]!);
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

const isShortNarrowText = (key: Value): key is string =>
  typeof key === "string" && key.length < LONG_TEXT && isNarrow(key);

function numberRanks(keys: readonly Value[]): Float64Array | undefined {
  const ranks = new Float64Array(keys.length);
  for (let i = 0; i < keys.length; i++) {
    if (Number.isNaN((ranks[i] = asPlainNumber(keys[i]!)))) return undefined;
  }
  return ranks;
}

function textRanks(keys: readonly Value[]): Float64Array | undefined {
  const serials = new Map<string, number>();
  const ranks = new Float64Array(keys.length);
  for (let i = 0; i < keys.length; i++) {
    const key = keys[i]!;
    if (typeof key !== "string" || key.length >= LONG_TEXT) return undefined;
    let serial = serials.get(key);
    if (serial === undefined) serials.set(key, (serial = serials.size));
    ranks[i] = serial;
  }
  const texts = [...serials.keys()];
  if (!texts.every(isNarrow)) return undefined;
  const rankBySerial = new Int32Array(texts.length);
  texts.sort().forEach((text, rank) => (rankBySerial[serials.get(text)!] = rank));
  for (let i = 0; i < ranks.length; i++) ranks[i] = rankBySerial[ranks[i]!]!;
  return ranks;
}

/** Numbers that are in the same order as the keys, when those are all numbers or all plain strings. */
function ranksOf(keys: readonly Value[]): Float64Array | undefined {
  if (typeof keys[0] !== "string") return numberRanks(keys);
  return keys.length > LARGEST_UNPAUSED ? undefined : textRanks(keys);
}

/** The ranks of each field, when the keys are tuples of one shape, as they usually are. */
function columnsOf(keys: readonly Value[]): Float64Array[] | undefined {
  const width = keys[0] instanceof Tuple ? keys[0].items.length : 0;
  const isRow = (key: Value): key is Tuple =>
    key instanceof Tuple && key.type === TUPLE && key.items.length === width;
  if (width > WIDEST_RANKED || !keys.every(isRow)) return undefined;
  charge(8 * width * keys.length);
  const columns = Array.from({ length: width }, (_, field) =>
    ranksOf(keys.map((key) => key.items[field]!)),
  );
  return columns.every((column) => column !== undefined) ? columns : undefined;
}

/** One pass of the merge sort. It calls nothing, which makes it several times quicker. */
function mergeByRank(ranks: Float64Array, from: Int32Array, to: Int32Array, width: number): void {
  for (let start = 0; start < from.length; start += 2 * width) {
    const middle = Math.min(start + width, from.length);
    const end = Math.min(middle + width, from.length);
    let left = start;
    let right = middle;
    let out = start;
    while (left < middle && right < end) {
      to[out++] = ranks[from[right]!]! < ranks[from[left]!]! ? from[right++]! : from[left++]!;
    }
    while (left < middle) to[out++] = from[left++]!;
    while (right < end) to[out++] = from[right++]!;
  }
}

/** Sorts by the last column first: each sort is stable, so the earlier columns count for more. */
function* rankedOrder(size: number, columns: readonly Float64Array[]): Steps<Int32Array> {
  let from = positions(size);
  let to: Int32Array = new Int32Array(size);
  for (const ranks of columns.toReversed()) {
    for (let width = 1; width < size; width *= 2) {
      mergeByRank(ranks, from, to, width);
      [from, to] = [to, from];
      tick(size >> 2);
      if (shouldPause()) yield null;
    }
  }
  return from;
}

function orderOf(keys: readonly Value[]): Steps<Int32Array> {
  const size = keys.length;
  if (size >= SMALLEST_RANKED) {
    if (keys.every(isShortNarrowText)) return ascendingOrder(size, (a, b) => keys[a]! < keys[b]!);
    const ranks = numberRanks(keys);
    const columns = ranks ? [ranks] : columnsOf(keys);
    if (columns) return rankedOrder(size, columns);
  }
  return ascendingOrder(size, (a, b) => lessThan(keys[a]!, keys[b]!));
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
