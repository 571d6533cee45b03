/**
 * Searches of a string that can pause.
 *
 * One native search may compare the needle at every place of the text, and cannot be interrupted.
 * So it is given a window of the text at a time, and only the head of a long needle.
 */
import { tick } from "./machine";
import { PENDING, later, shouldPause, type Outcome } from "./suspend";
import { HEAD } from "./text";

/** How many places one native search tries. */
const WINDOW = 1 << 15;

/** Counts the comparison, which is the costly part when a long needle nearly matches everywhere. */
function isAt(text: string, needle: string, at: number): boolean {
  if (needle.length <= HEAD) return true;
  tick(needle.length >> 4);
  return text.startsWith(needle, at);
}

/** The first offset of the needle from `from` on, or -1. */
export function searchText(text: string, needle: string, from = 0): Outcome<number> {
  const head = needle.length > HEAD ? needle.slice(0, HEAD) : needle;
  for (let at = from; at + needle.length <= text.length;) {
    const end = at + WINDOW + head.length;
    const hit = (end < text.length ? text.slice(0, end) : text).indexOf(head, at);
    tick(((hit < 0 ? Math.min(end, text.length) : hit) - at) >> 6);
    if (hit >= 0 && isAt(text, needle, hit)) return hit;
    at = hit < 0 ? at + WINDOW + 1 : hit + 1;
    if (at < text.length && shouldPause()) {
      return later(() => searchText(text, needle, at), [text, needle]);
    }
  }
  return -1;
}

/** The last offset of the needle up to `from`, or -1. */
export function searchTextBackwards(
  text: string,
  needle: string,
  from = text.length - needle.length,
): Outcome<number> {
  const head = needle.slice(0, HEAD);
  for (let at = from; at >= 0;) {
    const start = Math.max(0, at - WINDOW);
    const hit = text.slice(start).lastIndexOf(head, at - start);
    tick((at - start - Math.max(hit, 0)) >> 6);
    if (hit >= 0 && isAt(text, needle, start + hit)) return start + hit;
    at = start + Math.max(hit, 0) - 1;
    if (at >= 0 && shouldPause()) {
      return later(() => searchTextBackwards(text, needle, at), [text, needle]);
    }
  }
  return -1;
}

/** How often a needle that is not empty occurs, without overlaps. */
export function countText(text: string, needle: string, from = 0, found = 0): Outcome<number> {
  for (let [at, count] = [from, found]; ; count++) {
    if (shouldPause()) return later(() => countText(text, needle, at, count), [text, needle]);
    const hit = searchText(text, needle, at);
    if (hit === PENDING) {
      return later((offset: number) =>
        offset < 0 ? count : countText(text, needle, offset + needle.length, count + 1),
      );
    }
    if (hit < 0) return count;
    at = hit + needle.length;
  }
}
