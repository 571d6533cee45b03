import { asBuffer, expectText, optionalInt, type Optional } from "../../builtins/arguments";
import { bytesOf } from "../../builtins/text/codecs";
import { joined, piece, replaced } from "../../builtins/text/pieces";
import {
  Bytes,
  Dict,
  List,
  Tuple,
  after,
  builtin,
  call,
  charge,
  defineMethods,
  defineModule,
  defineProperties,
  emit,
  hold,
  isCallable,
  iteratorType,
  lazy,
  repr,
  run,
  sliceText,
  textLength,
  toOffset,
  typeError,
  unboxed,
  valueError,
} from "../../runtime";
import type { Builtin, Outcome, Steps, Value } from "../../runtime";

import { MATCH, Match, PATTERN, Pattern, RE_ERROR, parseTemplate } from "./match";
import { Anchor, type Search } from "./search";
import { Flag } from "./syntax";

const MATCH_ITERATOR = iteratorType("callable_iterator");
const KNOWN_FLAGS = Object.values(Flag).reduce((all, flag) => all | flag);

function compile(given: Value, flagsGiven: Optional): Pattern {
  const source = unboxed(given);
  const flags = optionalInt(flagsGiven, "re", 0);
  if (source instanceof Pattern && flags === 0) return source;
  if (source instanceof Pattern)
    throw valueError("cannot process flags argument with a compiled pattern");
  if (typeof source !== "string" && !(source instanceof Bytes))
    throw typeError("first argument must be string or compiled pattern");
  if ((flags & KNOWN_FLAGS) !== flags)
    throw valueError(`flags ${flags} are not supported: use re.A, re.I, re.M, re.S and re.X`);
  charge(64);
  return new Pattern(source, flags | (source instanceof Bytes ? Flag.ASCII : 0));
}

/** The text up to `endpos`, the offset of `pos` in it, and the whole text. */
function window(
  pattern: Pattern,
  string: Value,
  pos: Optional,
  endpos: Optional,
): [text: string, from: number, whole: string] {
  const text = pattern.textOf(string);
  if (pos === undefined && endpos === undefined) return [text, 0, text];
  const size = textLength(text);
  const clamp = (bound: Optional, absent: number): number =>
    Math.max(0, Math.min(optionalInt(bound, "re", absent), size));
  return [
    endpos === undefined ? text : sliceText(text, 0, clamp(endpos, size)),
    toOffset(text, clamp(pos, 0)),
    text,
  ];
}

function first(anchor: Anchor): Operation["apply"] {
  return (pattern: Pattern, string: Value, pos?: Optional, endpos?: Optional): Outcome => {
    const [text, from, whole] = window(pattern, string, pos, endpos);
    const spans =
      from > text.length ? undefined : pattern.program.searcher(text, anchor)(from, false);
    return after(spans, (found) => (found ? new Match(pattern, text, found, from, whole) : null));
  };
}

/** Goes through the matches in a text. */
class Scanner {
  private readonly search: Search;
  private afterEmpty = false;
  private left: number;
  private from: number;

  /** A `limit` of 0 is none. */
  constructor(
    private readonly pattern: Pattern,
    private readonly text: string,
    private readonly start = 0,
    private readonly whole = text,
    limit = 0,
  ) {
    this.search = pattern.program.searcher(text, Anchor.none);
    this.from = start;
    this.left = limit || Infinity;
  }

  /** None at the end. */
  next(): Outcome<Match | null> {
    if (this.left-- <= 0 || this.from > this.text.length) return null;
    return after(this.search(this.from, this.afterEmpty), (spans) => {
      if (!spans) return null;
      this.from = spans[1]!;
      this.afterEmpty = spans[0] === spans[1];
      return new Match(this.pattern, this.text, spans, this.start, this.whole);
    });
  }
}

function* findAll(pattern: Pattern, string: Value, pos?: Optional, endpos?: Optional): Steps {
  const found = hold(new List());
  const empty = pattern.toValue("");
  const scanner = new Scanner(pattern, ...window(pattern, string, pos, endpos));
  for (let match; (match = (yield scanner.next()) as Match | null);) {
    found.append(
      match.groupCount <= 1 ? match.group(match.groupCount, empty) : new Tuple(match.groups(empty)),
    );
  }
  return found;
}

function findIter(pattern: Pattern, string: Value, pos?: Optional, endpos?: Optional): Value {
  const [text, from, whole] = window(pattern, string, pos, endpos);
  function* each(): Steps<void> {
    const scanner = new Scanner(pattern, text, from, whole);
    for (let match; (match = yield scanner.next());) yield emit(match);
  }
  return lazy(MATCH_ITERATOR, each(), [pattern, text, whole === text ? null : whole]);
}

function* split(pattern: Pattern, string: Value, maxsplit: Optional): Steps {
  const text = pattern.textOf(string);
  const parts = hold(new List());
  let done = 0;
  const scanner = new Scanner(pattern, text, 0, text, optionalInt(maxsplit, "split", 0));
  for (let match; (match = (yield scanner.next()) as Match | null);) {
    parts.append(pattern.toValue(piece(text, done, match.spans[0]!)));
    for (const group of match.groups(null)) parts.append(group);
    done = match.spans[1]!;
  }
  parts.append(pattern.toValue(piece(text, done, text.length)));
  return parts;
}

function* substitute(
  pattern: Pattern,
  replacement: Value,
  string: Value,
  count: Optional,
): Steps<Tuple> {
  const text = pattern.textOf(string);
  const template = isCallable(replacement)
    ? undefined
    : parseTemplate(pattern.textOf(replacement), pattern.program);
  const parts = hold<string[]>([]);
  let done = 0;
  const scanner = new Scanner(pattern, text, 0, text, optionalInt(count, "sub", 0));
  for (let match; (match = (yield scanner.next()) as Match | null);) {
    const given = template ? null : yield call(replacement, [match]);
    parts.push(
      text.slice(done, match.spans[0]),
      template ? match.expand(template) : given === null ? "" : pattern.textOf(given),
    );
    done = match.spans[1]!;
  }
  return new Tuple([pattern.toValue(joined([...parts, text.slice(done)])), parts.length / 2]);
}

function escape(source: Value): Value {
  const special = /[\t-\r #$&(-+\-.?[\\\]^{|}~]/g;
  if (source instanceof Bytes)
    return bytesOf(
      Buffer.from(escape(asBuffer(source.data).toString("latin1")) as string, "latin1"),
    );
  return replaced(expectText(source, "re.escape"), special, (char) => `\\${char}`);
}

interface Operation {
  name: string;
  /** Those that come between the pattern and the flags. */
  parameters: string;
  doc: string;
  apply: (pattern: Pattern, ...args: never[]) => Outcome;
}

/** Keeps the arguments counted as held while the steps run. */
function stepped<Args extends Optional[]>(
  steps: (pattern: Pattern, ...args: Args) => Steps,
): (pattern: Pattern, ...args: Args) => Outcome {
  return (pattern: Pattern, ...args: Args): Outcome =>
    run(steps(pattern, ...args), [pattern, args]);
}

const subn = stepped(substitute);

const OPERATIONS: readonly Operation[] = [
  {
    name: "search",
    parameters: "string",
    doc: "The first match anywhere, or None.",
    apply: first(Anchor.none),
  },
  {
    name: "match",
    parameters: "string",
    doc: "A match at the start, or None.",
    apply: first(Anchor.start),
  },
  {
    name: "fullmatch",
    parameters: "string",
    doc: "A match of the whole string, or None.",
    apply: first(Anchor.both),
  },
  {
    name: "findall",
    parameters: "string",
    doc: "The text of every match, or of its groups.",
    apply: stepped(findAll),
  },
  { name: "finditer", parameters: "string", doc: "Every match, for a loop.", apply: findIter },
  {
    name: "split",
    parameters: "string, maxsplit=0",
    doc: "The parts between the matches, with any groups.",
    apply: stepped(split),
  },
  {
    name: "sub",
    parameters: "repl, string, count=0",
    doc: "Replaces each match by a template with \\1 and \\g<name>, or by a function's result.",
    apply: (pattern, ...args: [Value, Value, Optional]) =>
      after(subn(pattern, ...args), (pair) => (pair as Tuple).items[0]!),
  },
  {
    name: "subn",
    parameters: "repl, string, count=0",
    doc: "As sub, with the number of replacements.",
    apply: subn,
  },
];

function asFunction({ name, parameters, doc, apply }: Operation): Builtin {
  const count = parameters.split(",").length;
  return builtin(
    `${name}(pattern, ${parameters}, flags=0)`,
    doc,
    (source: Value, ...args: Optional[]) =>
      apply(compile(source, args[count]), ...(args.slice(0, count) as never[])),
  );
}

function asMethod({ name, parameters, doc, apply }: Operation): Builtin {
  return builtin(
    `${name}(${parameters === "string" ? "string, pos=0, endpos=..." : parameters})`,
    doc,
    apply,
  );
}

function flagsOf({ isBytes, flags }: Pattern): number {
  return isBytes ? flags & ~Flag.ASCII : flags & Flag.ASCII ? flags : flags | Flag.UNICODE;
}

function describe(pattern: Pattern): Outcome {
  const names = Object.entries(Flag)
    .filter(([, flag]) => flagsOf(pattern) & flag & ~Flag.UNICODE)
    .map(([name]) => `re.${name}`);
  return after(
    repr(pattern.source),
    (source) =>
      `re.compile(${source.slice(0, 200)}${names.length > 0 ? ", " : ""}${names.join("|")})`,
  );
}

defineMethods(PATTERN, [...OPERATIONS.map(asMethod), builtin("__repr__()", "", describe)]);

defineProperties(PATTERN, [
  builtin("pattern()", "The text that it was compiled from.", (pattern: Pattern) => pattern.source),
  builtin("flags()", "Its flags.", flagsOf),
  builtin(
    "groups()",
    "How many groups it has.",
    (pattern: Pattern) => pattern.program.closingOrder.length,
  ),
  builtin("groupindex()", "The number of each named group.", (pattern: Pattern) =>
    Dict.from(pattern.program.groupNames),
  ),
]);

export const RE_MODULE = defineModule({
  name: "re",
  doc: "Regular expressions in Python's syntax. Most match in linear time; those with lookahead or backreferences backtrack.",
  functions: [
    ...OPERATIONS.map(asFunction),
    builtin("compile(pattern, flags=0)", "A pattern, checked and ready to use.", compile),
    builtin(
      "escape(pattern)",
      "Text with a backslash before each character that is special in a pattern.",
      escape,
    ),
  ],
  values: {
    ...Flag,
    A: Flag.ASCII,
    I: Flag.IGNORECASE,
    M: Flag.MULTILINE,
    S: Flag.DOTALL,
    U: Flag.UNICODE,
    X: Flag.VERBOSE,
    NOFLAG: 0,
    error: RE_ERROR,
    Pattern: PATTERN,
    Match: MATCH,
  },
});
