/** The methods of str that look for a substring. */
import {
  HEAD,
  Tuple,
  after,
  builtin,
  charge,
  chargeText,
  countText,
  isPython,
  offsetOf,
  searchText,
  searchTextBackwards,
  sliceText,
  textLength,
  tick,
  toIndex,
  toOffset,
  typeError,
  typeName,
  unboxed,
  valueError,
} from "../../runtime";
import type { Builtin, Outcome, Value } from "../../runtime";
import { expectText, optionalInt, position, wrongType, type Optional } from "../arguments";
import { made, piece } from "./pieces";

/** `text[start:end]`, or `undefined` for the bounds within which Python finds not even "". */
function within(text: string, start: Optional, end: Optional, caller: string): string | undefined {
  if (start === undefined) return text;
  const size = textLength(text);
  const from = position(start, size, 0, caller);
  const to = Math.min(position(end, size, size, caller), size);
  if (from <= to) return sliceText(text, from, to);
  return isPython() ? undefined : "";
}

function expectNeedle(given: Value, caller: string): string {
  const value = unboxed(given);
  if (typeof value === "string") return value;
  throw wrongType(value, caller, "string", `must be str, not ${typeName(value)}`);
}

/** As `offsetOf`, from the end. */
export function lastOffsetOf(text: string, needle: string, from = text.length): number {
  if (needle.length <= HEAD) return text.lastIndexOf(needle, from);
  const head = needle.slice(0, HEAD);
  for (let at = from; at >= 0 && (at = text.lastIndexOf(head, at)) >= 0; at--) {
    tick(needle.length >> 4);
    if (text.startsWith(needle, at)) return at;
  }
  return -1;
}

function finder(name: string, doc: string): Builtin {
  const backwards = name.startsWith("r");
  const mustFind = name.endsWith("index");
  const search = backwards ? searchTextBackwards : searchText;
  const positionOf = (offset: number, text: string, start: Optional): number => {
    if (offset < 0 && mustFind)
      throw valueError("substring not found", `${name}: substring not found`);
    if (offset < 0 || start === undefined) return toIndex(text, offset);
    const size = textLength(text);
    return toIndex(text, toOffset(text, Math.min(position(start, size, 0, name), size)) + offset);
  };
  const find = (text: string, sub: Value, start: Optional, end: Optional): Outcome => {
    const needle = expectNeedle(sub, name);
    const window = within(text, start, end, name);
    const found = window === undefined ? -1 : search(window, needle);
    return after(found, (offset) => positionOf(offset, text, start), text);
  };
  return builtin(`${name}(sub, start=None, end=None, /)`, doc, find);
}

function occurrences(text: string, needle: string): number {
  if (needle === "") return textLength(text) + 1;
  tick(text.length >> 4);
  let count = 0;
  for (let at = 0; (at = offsetOf(text, needle, at)) >= 0; at += needle.length) count++;
  return count;
}

function affixTest(
  name: string,
  doc: string,
  has: (text: string, affix: string) => boolean,
): Builtin {
  const test = (text: string, given: Value, start: Optional, end: Optional): boolean => {
    const affix = unboxed(given);
    const window = within(text, start, end, name);
    if (typeof affix === "string") {
      tick(affix.length >> 6);
      return window !== undefined && has(window, affix);
    }
    if (!(affix instanceof Tuple)) {
      const python = `${name} first arg must be str or a tuple of str, not ${typeName(affix)}`;
      throw wrongType(affix, name, "string or tuple of string", python);
    }
    return affix.items.some((one, index) => {
      tick();
      if (typeof unboxed(one) === "string") return test(text, one, start, end);
      throw typeError(
        `tuple for ${name} must only contain str, not ${typeName(one)}`,
        `${name}: want string, got ${typeName(one)}, for element ${index}`,
      );
    });
  };
  return builtin(`${name}(affix, start=None, end=None, /)`, doc, test);
}

/** Below this length a result cannot be large, so its size need not be worked out first. */
const SHORT = 256;

function replaceShort(text: string, needle: string, insert: string): string {
  let result = "";
  let done = 0;
  for (let at; (at = text.indexOf(needle, done)) >= 0; done = at + needle.length) {
    result += text.slice(done, at) + insert;
  }
  return made(result + text.slice(done));
}

function replace(text: string, old: Value, replacement: Value, count: Optional): string {
  const needle = expectText(old, "replace");
  const insert = expectText(replacement, "replace");
  const isShort = text.length < SHORT && insert.length < SHORT;
  if (isShort && count === undefined && needle !== "") return replaceShort(text, needle, insert);
  const found = occurrences(text, needle);
  const limit = optionalInt(count, "replace", -1);
  const times = limit < 0 ? found : Math.min(limit, found);
  if (times === 0) return text;
  chargeText(text.length + times * (insert.length - needle.length));
  // Joining in batches keeps the list of parts small however many there are.
  const batches: string[] = [];
  let parts: string[] = [];
  let done = 0;
  for (let n = 0; n < times; n++) {
    const width = n === 0 ? 0 : text.codePointAt(done)! > 0xffff ? 2 : 1;
    const at = needle === "" ? done + width : offsetOf(text, needle, done);
    if (parts.push(text.slice(done, at)) > 4096) {
      tick(parts.length);
      batches.push(parts.join(insert));
      parts = [];
    }
    done = at + needle.length;
  }
  parts.push(text.slice(done));
  return batches.concat(parts).join(insert);
}

function partitioner(name: "partition" | "rpartition", doc: string): Builtin {
  return builtin(`${name}(sep, /)`, doc, (text: string, sep: Value) => {
    const separator = expectNeedle(sep, name);
    if (separator === "") throw valueError("empty separator", `${name}: empty separator`);
    charge(64);
    const search = name === "partition" ? searchText : searchTextBackwards;
    return after(search(text, separator), (at) => {
      if (at < 0) return new Tuple(name === "partition" ? [text, "", ""] : ["", "", text]);
      return new Tuple([
        piece(text, 0, at),
        separator,
        piece(text, at + separator.length, text.length),
      ]);
    });
  });
}

export const FINDING_METHODS = [
  finder("find", "The first position of sub, or -1."),
  finder("rfind", "The last position of sub, or -1."),
  finder("index", "The first position of sub. Fails when there is none."),
  finder("rindex", "The last position of sub. Fails when there is none."),
  builtin(
    "count(sub, start=None, end=None, /)",
    "How often sub occurs, without overlaps.",
    (text: string, sub: Value, start: Optional, end: Optional) => {
      const needle = expectNeedle(sub, "count");
      const window = within(text, start, end, "count");
      if (window === undefined) return 0;
      return needle === "" ? textLength(window) + 1 : countText(window, needle);
    },
  ),
];

export const SUBSTRING_METHODS = [
  affixTest("startswith", "Whether it starts with the affix, or one of a tuple.", (text, affix) =>
    text.startsWith(affix),
  ),
  affixTest("endswith", "Whether it ends with the affix, or one of a tuple.", (text, affix) =>
    text.endsWith(affix),
  ),
  builtin("replace(old, new, count=-1, /)", "Replaces old with new, at most count times.", replace),
  partitioner("partition", "The part before the first sep, the sep, and the part after."),
  partitioner("rpartition", "The part before the last sep, the sep, and the part after."),
  builtin(
    "removeprefix(prefix, /)",
    "Without the prefix, if it has it.",
    (text: string, prefix: Value) => {
      const affix = expectText(prefix, "removeprefix");
      return text.startsWith(affix) ? piece(text, affix.length, text.length) : text;
    },
  ),
  builtin(
    "removesuffix(suffix, /)",
    "Without the suffix, if it has it.",
    (text: string, suffix: Value) => {
      const affix = expectText(suffix, "removesuffix");
      return text.endsWith(affix) ? piece(text, 0, text.length - affix.length) : text;
    },
  ),
];
