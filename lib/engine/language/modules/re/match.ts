import { asBuffer, type Optional } from "../../builtins/arguments";
import { bytesOf } from "../../builtins/text/codecs";
import { joined, made, piece } from "../../builtins/text/pieces";
import {
  Bytes,
  Dict,
  EXCEPTIONS,
  Exception,
  Obj,
  Tuple,
  Type,
  after,
  builtin,
  charge,
  defineException,
  defineMethods,
  defineProperties,
  error,
  repr,
  setOwn,
  shareable,
  textLength,
  tick,
  toIndex,
  typeError,
  typeName,
  unboxed,
} from "../../runtime";
import type { Value } from "../../runtime";
import { compileProgram, type CompiledPattern } from "./engine";
import type { Spans } from "./search";
import { PatternError } from "./syntax";

export const RE_ERROR = defineException("error", EXCEPTIONS.Exception, "re");
export const PATTERN = new Type("Pattern", { module: "re", doc: "A compiled regular expression." });
export const MATCH = new Type("Match", { module: "re", doc: "What a regular expression found." });

function patternError({ message, position }: PatternError): Exception {
  const exception = new Exception(RE_ERROR, [
    position === undefined ? message : `${message} at position ${position}`,
  ]);
  setOwn(exception, "msg", message);
  setOwn(exception, "pos", position ?? null);
  return exception;
}

/** Bytes are matched as Latin-1 text. */
export class Pattern extends Obj {
  readonly isBytes: boolean;
  /** With those that the pattern sets for itself. */
  readonly flags: number;

  constructor(
    readonly source: string | Bytes,
    private readonly givenFlags: number,
  ) {
    super(PATTERN);
    this.isBytes = source instanceof Bytes;
    this.flags = this.program.flags;
  }

  /** From the shared cache, which is bounded however many patterns a script holds. */
  get program(): CompiledPattern {
    try {
      return compileProgram(this.textOf(this.source), this.givenFlags);
    } catch (thrown) {
      throw thrown instanceof PatternError ? patternError(thrown) : thrown;
    }
  }

  textOf(given: Value): string {
    const value = unboxed(given);
    if (typeof value === "string" && !this.isBytes) return value;
    if (value instanceof Bytes && this.isBytes)
      return made(asBuffer(value.data).toString("latin1"));
    if (typeof value === "string")
      throw typeError("cannot use a bytes pattern on a string-like object");
    if (value instanceof Bytes)
      throw typeError(
        "cannot use a string pattern on a bytes-like object",
        "re: got bytes, want string (use str())",
      );
    throw typeError(
      `expected string or bytes-like object, got '${typeName(value)}'`,
      `re: got ${typeName(value)}, want string`,
    );
  }

  toValue(text: string): Value {
    return this.isBytes ? bytesOf(Buffer.from(text, "latin1")) : text;
  }
}

shareable(Pattern);

export class Match extends Obj {
  /** The text before `endpos` cut it, if it did. Held twice, it would count twice as memory. */
  readonly uncut: string | undefined;

  constructor(
    readonly pattern: Pattern,
    readonly text: string,
    readonly spans: Spans,
    /** The offset at which the search began. */
    readonly from: number,
    whole: string,
  ) {
    super(MATCH);
    this.uncut = whole.length > text.length ? whole : undefined;
  }

  get groupCount(): number {
    return this.spans.length / 2 - 1;
  }

  number(given: Value = 0): number {
    const group = unboxed(given);
    const number = typeof group === "string" ? this.pattern.program.groupNames.get(group) : group;
    if (typeof number === "number" && number >= 0 && number <= this.groupCount) return number;
    throw error("IndexError", "no such group");
  }

  textAt(number: number): string | undefined {
    const start = this.spans[2 * number]!;
    return start < 0 ? undefined : piece(this.text, start, this.spans[2 * number + 1]!);
  }

  group(group: Optional, absent: Value = null): Value {
    const text = this.textAt(this.number(group));
    return text === undefined ? absent : this.pattern.toValue(text);
  }

  groups(absent: Optional): Value[] {
    return Array.from({ length: this.groupCount }, (_, index) => this.group(index + 1, absent));
  }

  /** `side` is 0 for the start and 1 for the end. */
  index(group: Optional, side: 0 | 1): number {
    return toIndex(this.text, this.spans[2 * this.number(group) + side]!);
  }

  /** The group that closed last. */
  lastIndex(): number | null {
    if (this.spans.lastGroup !== undefined) return this.spans.lastGroup || null;
    let last: number | null = null;
    for (const number of this.pattern.program.closingOrder) {
      if (this.spans[2 * number + 1]! >= (last === null ? 0 : this.spans[2 * last + 1]!))
        last = number;
    }
    return last;
  }

  expand(template: Template): string {
    tick(template.length);
    return joined(
      template.map((part) => (typeof part === "string" ? part : (this.textAt(part) ?? ""))),
    );
  }
}

/** A replacement, as text and group numbers. */
type Template = (string | number)[];

const TEMPLATE_ESCAPE = /\\(?:g<([^>]*)>|(0[0-7]{0,2}|[0-3][0-7]{2})|(\d\d?)|(.?))/gs;
const CHARACTER_ESCAPES = new Map(
  Object.entries({ a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v", "\\": "\\" }),
);

function templateGroup(
  reference: string,
  position: number,
  { groupNames, closingOrder }: CompiledPattern,
): number {
  const number = /^\d+$/.test(reference) ? Number(reference) : groupNames.get(reference);
  if (number === undefined) throw error("IndexError", `unknown group name '${reference}'`);
  if (number > closingOrder.length)
    throw patternError(new PatternError(`invalid group reference ${number}`, position));
  return number;
}

export function parseTemplate(text: string, program: CompiledPattern): Template {
  const template: Template = [];
  let done = 0;
  for (const { 0: escape, 1: name, 2: octal, 3: digits, 4: char = "", index } of text.includes("\\")
    ? text.matchAll(TEMPLATE_ESCAPE)
    : []) {
    charge(48);
    template.push(text.slice(done, index));
    done = index + escape.length;
    const reference = name ?? digits;
    if (reference !== undefined)
      template.push(templateGroup(reference, index + (digits ? 1 : 3), program));
    else if (octal) template.push(String.fromCharCode(parseInt(octal, 8)));
    else if (CHARACTER_ESCAPES.has(char) || !/^[A-Za-z]?$/.test(char))
      template.push(CHARACTER_ESCAPES.get(char) ?? escape);
    else
      throw patternError(
        new PatternError(`bad escape ${char ? escape : "(end of pattern)"}`, index),
      );
  }
  return [...template, text.slice(done)];
}

defineMethods(MATCH, [
  builtin(
    "group(*groups)",
    "The text of a group, by default the whole match; a tuple for several.",
    (match: Match, groups: Value[]) =>
      groups.length <= 1
        ? match.group(groups[0])
        : new Tuple(groups.map((group) => match.group(group))),
  ),
  builtin(
    "groups(default=None)",
    "The text of every group.",
    (match: Match, absent: Optional) => new Tuple(match.groups(absent)),
  ),
  builtin(
    "groupdict(default=None)",
    "The text of every named group, by name.",
    (match: Match, absent: Optional) =>
      Dict.from(
        [...match.pattern.program.groupNames].map(([name, number]) => [
          name,
          match.group(number, absent),
        ]),
      ),
  ),
  builtin("start(group=0, /)", "Where a group starts, or -1.", (match: Match, group: Optional) =>
    match.index(group, 0),
  ),
  builtin("end(group=0, /)", "Where a group ends, or -1.", (match: Match, group: Optional) =>
    match.index(group, 1),
  ),
  builtin(
    "span(group=0, /)",
    "Where a group starts and ends.",
    (match: Match, group: Optional) => new Tuple([match.index(group, 0), match.index(group, 1)]),
  ),
  builtin(
    "expand(template)",
    "A template with \\1 and \\g<name> filled in.",
    (match: Match, template: Value) =>
      match.pattern.toValue(
        match.expand(parseTemplate(match.pattern.textOf(template), match.pattern.program)),
      ),
  ),
  builtin("__getitem__(group, /)", "", (match: Match, group: Value) => match.group(group)),
  builtin("__repr__()", "", (match: Match) =>
    after(
      repr(match.group(0)),
      (text) =>
        `<re.Match object; span=(${match.index(0, 0)}, ${match.index(0, 1)}), match=${text.slice(0, 50)}>`,
    ),
  ),
]);

defineProperties(MATCH, [
  builtin("string()", "The text that was searched.", (match: Match) =>
    match.pattern.toValue(match.uncut ?? match.text),
  ),
  builtin("pos()", "Where the search began.", (match: Match) =>
    toIndex(match.uncut ?? match.text, match.from),
  ),
  builtin("endpos()", "Where the search had to end.", (match: Match) => textLength(match.text)),
  builtin("re()", "The pattern.", (match: Match) => match.pattern),
  builtin("lastindex()", "The number of the group that closed last, or None.", (match: Match) =>
    match.lastIndex(),
  ),
  builtin("lastgroup()", "The name of the group that closed last, or None.", (match: Match) => {
    const last = match.lastIndex();
    return [...match.pattern.program.groupNames].find(([, number]) => number === last)?.[0] ?? null;
  }),
]);
