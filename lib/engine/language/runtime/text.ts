/** Strings are UTF-16 underneath, and scripts count code points. */
import { tick } from "./machine";

const SURROGATE = /[\ud800-\udfff]/;
const SHORT = 12;
const LONG = 1024;
const LONG_TEXTS_KEPT = 4;

// A loop usually indexes one string many times, so the last answer is kept.
let lastText = "";
let lastOffsets: Uint32Array | undefined;
/** Newest first. A loop that goes between a long string and others would be quadratic without. */
let longTexts: { text: string; offsets: Uint32Array | undefined }[] = [];

/** Lets go of the remembered strings, which belong to tasks. */
export function forgetText(): void {
  lastText = "";
  lastOffsets = undefined;
  if (longTexts.length > 0) longTexts = [];
}

/** The UTF-16 offset of each code point and of the end; `undefined` when they are the indexes. */
function offsetsOf(text: string): Uint32Array | undefined {
  if (text.length <= SHORT) {
    for (let i = 0; i < text.length; i++) {
      if ((text.charCodeAt(i) & 0xf800) === 0xd800) return findOffsets(text);
    }
    return undefined;
  }
  if (text !== lastText) {
    tick(text.length >> 8);
    lastOffsets = text.length < LONG ? scan(text) : recall(text);
  }
  lastText = text;
  return lastOffsets;
}

function scan(text: string): Uint32Array | undefined {
  return SURROGATE.test(text) ? findOffsets(text) : undefined;
}

function recall(text: string): Uint32Array | undefined {
  const found = longTexts.find((kept) => kept.text === text) ?? { text, offsets: scan(text) };
  // An equal string may be a copy, and only the very same one compares at once.
  found.text = text;
  longTexts = [found, ...longTexts.filter((kept) => kept !== found)].slice(0, LONG_TEXTS_KEPT);
  return found.offsets;
}

function findOffsets(text: string): Uint32Array {
  tick(text.length >> 3);
  const offsets = new Uint32Array(text.length + 1);
  let count = 0;
  for (let i = 0; i < text.length; i += text.codePointAt(i)! > 0xffff ? 2 : 1) offsets[count++] = i;
  offsets[count] = text.length;
  return offsets.subarray(0, count + 1);
}

/** Whether each code point is one UTF-16 unit, so that JavaScript's own indexes are right. */
export function isNarrow(text: string): boolean {
  return offsetsOf(text) === undefined;
}

export function textLength(text: string): number {
  const offsets = offsetsOf(text);
  return offsets ? offsets.length - 1 : text.length;
}

/** The UTF-16 offset of a code point index, which is from 0 to the length. */
export function toOffset(text: string, index: number): number {
  return offsetsOf(text)?.[index] ?? index;
}

/** The code point index of a UTF-16 offset. A negative one, for "not found", stays as it is. */
export function toIndex(text: string, offset: number): number {
  const offsets = offset > 0 ? offsetsOf(text) : undefined;
  if (!offsets) return offset;
  let [low, high] = [0, offsets.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (offsets[middle]! < offset) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** By code point indexes, each from 0 to the length. */
export function sliceText(text: string, start: number, stop: number): string {
  const offsets = offsetsOf(text);
  return offsets ? text.slice(offsets[start], offsets[stop]) : text.slice(start, stop);
}

/** Orders by code point, where JavaScript's `<` would put an emoji before U+E000. */
export function compareText(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  if (shared > 256) tick(shared >> 4);
  for (let i = 0; i < shared; i++) {
    if (a.charCodeAt(i) !== b.charCodeAt(i)) return a.codePointAt(i)! - b.codePointAt(i)!;
  }
  return a.length - b.length;
}

/** V8 may compare a whole needle at each place, with no way to stop it, so it gets only this much. */
export const HEAD = 64;

export function offsetOf(text: string, needle: string, from = 0): number {
  if (needle.length <= HEAD) return text.indexOf(needle, from);
  const head = needle.slice(0, HEAD);
  for (let at = from; (at = text.indexOf(head, at)) >= 0; at++) {
    tick(needle.length >> 4);
    if (text.startsWith(needle, at)) return at;
  }
  return -1;
}
