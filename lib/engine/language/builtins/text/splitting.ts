/** The methods of str that cut it up, trim it and join it. */
import {
  Boxed,
  LIST,
  List,
  after,
  builtin,
  charge,
  chargeText,
  isIterable,
  isPython,
  offsetOf,
  tick,
  toArray,
  typeError,
  typeName,
  unboxed,
  valueError,
} from "../../runtime";
import type { Builtin, Outcome, Value } from "../../runtime";
import { flag, isGiven, optionalInt, wrongType, type Optional } from "../arguments";
import { piece } from "./pieces";
import { lastOffsetOf } from "./searching";

const SHORT_TEXT = 64;
const RARE_SPACE = /[\x85\p{Z}]/u;

export function isSpace(code: number): boolean {
  if (code > 0x20) return code >= 0x85 && RARE_SPACE.test(String.fromCharCode(code));
  return code === 0x20 || (code >= 9 && code <= 13) || (code >= 0x1c && isPython());
}

function addPart(parts: string[], text: string, start: number, end: number): void {
  tick();
  parts.push(piece(text, start, end));
}

/** The commonest split. Its parts are too short to be paid for one by one. */
function splitShortOn(text: string, separatorCode: number): string[] {
  const parts: string[] = [];
  let start = 0;
  for (let at = 0; at < text.length; at++) {
    if (text.charCodeAt(at) !== separatorCode) continue;
    parts.push(text.slice(start, at));
    start = at + 1;
  }
  parts.push(text.slice(start));
  tick(parts.length);
  charge(text.length + 16 * parts.length);
  return parts;
}

function splitOn(text: string, separator: string, limit: number): string[] {
  if (text.length <= SHORT_TEXT && separator.length === 1 && limit < 0)
    return splitShortOn(text, separator.charCodeAt(0));
  const parts: string[] = [];
  let start = 0;
  for (let at; parts.length !== limit && (at = offsetOf(text, separator, start)) >= 0;) {
    addPart(parts, text, start, at);
    start = at + separator.length;
  }
  addPart(parts, text, start, text.length);
  return parts;
}

function splitBackwardsOn(text: string, separator: string, limit: number): string[] {
  const parts: string[] = [];
  let end = text.length;
  while (parts.length !== limit && end >= separator.length) {
    const at = lastOffsetOf(text, separator, end - separator.length);
    if (at < 0) break;
    addPart(parts, text, at + separator.length, end);
    end = at;
  }
  addPart(parts, text, 0, end);
  return parts.reverse();
}

function splitWords(text: string, limit: number): string[] {
  const parts: string[] = [];
  for (let start = 0, end = 0; ; start = end) {
    while (start < text.length && isSpace(text.charCodeAt(start))) start++;
    if (start === text.length) return parts;
    end = parts.length === limit ? text.length : start;
    while (end < text.length && !isSpace(text.charCodeAt(end))) end++;
    addPart(parts, text, start, end);
  }
}

function splitWordsBackwards(text: string, limit: number): string[] {
  const parts: string[] = [];
  for (let end = text.length, start = 0; ; end = start) {
    while (end > 0 && isSpace(text.charCodeAt(end - 1))) end--;
    if (end === 0) return parts.reverse();
    start = parts.length === limit ? 0 : end;
    while (start > 0 && !isSpace(text.charCodeAt(start - 1))) start--;
    addPart(parts, text, start, end);
  }
}

function splitter(
  name: string,
  doc: string,
  on: typeof splitOn,
  words: typeof splitWords,
): Builtin {
  return builtin(
    `${name}(sep=None, maxsplit=-1)`,
    doc,
    (text: string, given: Optional, most: Optional) => {
      const sep = unboxed(given);
      const limit = optionalInt(most, name, -1);
      tick(text.length >> 5);
      charge(64);
      if (!isGiven(sep)) return new List(words(text, limit));
      if (typeof sep !== "string") {
        throw wrongType(sep, name, "string", `must be str or None, not ${typeName(sep)}`);
      }
      if (sep === "") throw valueError("empty separator", `${name}: empty separator`);
      return new List(on(text, sep, limit));
    },
  );
}

export function splitLines(text: string, keepEnds: Optional, lineEnd: RegExp): List {
  const keep = flag(keepEnds);
  const lines: string[] = [];
  let start = 0;
  for (const { index, 0: ending } of text.matchAll(lineEnd)) {
    addPart(lines, text, start, keep ? index + ending.length : index);
    start = index + ending.length;
  }
  if (start < text.length) addPart(lines, text, start, text.length);
  return new List(lines);
}

// eslint-disable-next-line no-control-regex -- Python also ends lines at three ASCII separators.
const PYTHON_LINE_END = /\r\n|[\n-\r\x1c-\x1e\x85\u2028\u2029]/g;

export const SPLIT_LINES = builtin(
  "splitlines(keepends=False)",
  "The lines, without their endings unless keepends is true.",
  (text: string, keep: Optional) => splitLines(text, keep, isPython() ? PYTHON_LINE_END : /\n/g),
);

function strippedBy(given: Optional, caller: string): (code: number) => boolean {
  const chars = unboxed(given);
  if (!isGiven(chars) || (chars === "" && !isPython())) return isSpace;
  if (typeof chars !== "string")
    throw wrongType(chars, caller, "string", `${caller} arg must be None or str`);
  if (chars.length === 1) return (code) => code === chars.charCodeAt(0);
  tick(chars.length);
  const codes = new Set<number>();
  for (const char of chars) codes.add(char.codePointAt(0)!);
  return (code) => codes.has(code);
}

function stripper(name: "strip" | "lstrip" | "rstrip", where: string): Builtin {
  const doc = `Without white space, or the given characters, at ${where}.`;
  return builtin(`${name}(chars=None, /)`, doc, (text: string, chars: Optional) => {
    const strips = strippedBy(chars, name);
    let start = 0;
    let end = text.length;
    while (name !== "rstrip" && start < end) {
      const code = text.codePointAt(start)!;
      if (!strips(code)) break;
      start += code > 0xffff ? 2 : 1;
    }
    while (name !== "lstrip" && start < end) {
      const width = end > 1 && text.codePointAt(end - 2)! > 0xffff ? 2 : 1;
      if (!strips(text.codePointAt(end - width)!)) break;
      end -= width;
    }
    tick((text.length - end + start) >> 3);
    return piece(text, start, end);
  });
}

export const SPLITTING_METHODS = [
  splitter("split", "The parts between each sep, or the words.", splitOn, splitWords),
  splitter(
    "rsplit",
    "As split, but maxsplit counts from the end.",
    splitBackwardsOn,
    splitWordsBackwards,
  ),
  stripper("strip", "both ends"),
  stripper("lstrip", "the start"),
  stripper("rstrip", "the end"),
];

function joinItems(separator: string, items: readonly Value[]): string {
  let size = separator.length * Math.max(items.length - 1, 0);
  for (let i = 0; i < items.length; i++) {
    const item = items[i]!;
    if (typeof item !== "string") {
      if (item instanceof Boxed) return joinItems(separator, items.map(unboxed));
      throw typeError(
        `sequence item ${i}: expected str instance, ${typeName(item)} found`,
        `join: in list, want string, got ${typeName(item)}`,
      );
    }
    size += item.length;
  }
  tick(items.length >> 2);
  chargeText(size);
  return (items as string[]).join(separator);
}

export const JOIN = builtin(
  "join(iterable, /)",
  "The items, with this string between them.",
  (separator: string, iterable: Value): Outcome => {
    if (iterable instanceof List && iterable.type === LIST)
      return joinItems(separator, iterable.items);
    if (!isIterable(iterable))
      throw wrongType(iterable, "join", "iterable", "can only join an iterable");
    return after(toArray(iterable), (items) => joinItems(separator, items));
  },
);
