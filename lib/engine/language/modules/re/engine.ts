/** Runs Python's patterns on RE2, which matches in linear time. */
import type { RE2JS } from "re2js";
import { charge, tick } from "../../runtime";
import { onDemand } from "../on-demand";
import { Flag, PatternError, translate, type Translation } from "./translate";

const re2js = onDemand<typeof import("re2js")>("re2js");

export const Anchor = { none: 0, start: 1, both: 2 } as const;
export type Anchor = (typeof Anchor)[keyof typeof Anchor];

/** The UTF-16 offsets at which each group starts and ends; -1 for one that took no part. */
export type Spans = number[];

/** Compiling cannot be interrupted, so these bound how long it takes. */
const MAX_PATTERN_LENGTH = 10_000;
const MAX_INSTRUCTIONS = 50_000;

const Holds = { beginLine: 1, endLine: 2, beginText: 4, endText: 8, boundary: 16, noBoundary: 32 };
const END_OF_TEXT = -8;
const UNICODE_WORD = /[\p{L}\p{N}]/u;

/**
 * The text, as RE2's engines read it. Giving them our own reader is what makes `$` and `\b` mean
 * what they do in Python, and lets the time limit stop a search.
 *
 * The engines never ask about position 0, and anchor only there. So it is a lead-in: the character
 * before `origin`, or a blank before the text, which every compiled pattern begins by passing.
 */
class Subject {
  constructor(
    private readonly text: string,
    private readonly origin: number,
    private readonly program: CompiledPattern,
    private readonly cost: number,
  ) {}

  endPos(): number {
    return this.text.length - this.origin + 1;
  }

  offset(position: number): number {
    return position + this.origin - 1;
  }

  /** A code point and its width, packed as the engines want them. */
  step(position: number): number {
    const offset = this.offset(position);
    if (offset >= this.text.length) return END_OF_TEXT;
    tick(this.cost);
    const code = offset < 0 ? -1 : this.text.codePointAt(offset)!;
    return (code << 3) | (code > 0xffff ? 2 : 1);
  }

  context(position: number): number {
    const { text } = this;
    const offset = this.offset(position);
    let holds =
      this.isWordAt(offset - 1) === this.isWordAt(offset) ? Holds.noBoundary : Holds.boundary;
    if (text === "") holds = 0;
    if (offset === 0) holds |= Holds.beginText | Holds.beginLine;
    else if (text[offset - 1] === "\n") holds |= Holds.beginLine;
    if (offset === text.length) return holds | Holds.endText | Holds.endLine;
    const endsLine =
      text[offset] === "\n" && (this.program.dollarEndsLines || offset === text.length - 1);
    return endsLine ? holds | Holds.endLine : holds;
  }

  private isWordAt(offset: number): boolean {
    const code = this.text.codePointAt(offset);
    if (code === undefined) return false;
    if (code < 0x80)
      return (
        code === 0x5f ||
        (code >= 0x30 && code <= 0x39) ||
        ((code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a)
      );
    if (this.program.flags & Flag.ASCII) return false;
    const isSecondHalf =
      code >= 0xdc00 && code <= 0xdfff && this.text.codePointAt(offset - 1)! > 0xffff;
    return UNICODE_WORD.test(
      String.fromCodePoint(isSecondHalf ? this.text.codePointAt(offset - 1)! : code),
    );
  }

  // These turn off RE2's look ahead for literals, which would rescan the text for each match.
  hasString(): boolean {
    return true;
  }

  hasAnyString(): boolean {
    return true;
  }
}

function compileSource(source: string): RE2JS {
  const { RE2JS, RE2JSException } = re2js();
  tick(source.length);
  try {
    const compiled = RE2JS.compile(`(?s:.)${source}`, RE2JS.LOOKBEHINDS);
    if (compiled.programSize() <= MAX_INSTRUCTIONS) return compiled;
  } catch (thrown) {
    if (!(thrown instanceof RE2JSException)) throw thrown;
    if (/\(\?<[=!]/.test(source) && /captur/i.test(thrown.message)) {
      throw new PatternError("a capturing group inside a lookbehind is not supported", 0);
    }
  }
  throw new PatternError(
    "the pattern is too large, or its nested repeat counts multiply to more than 1000",
    0,
  );
}

/** A compiled pattern. Tasks share it, so it keeps nothing of any text. */
export class CompiledPattern implements Omit<Translation, "source"> {
  readonly flags: number;
  readonly groupNames: Map<string, number>;
  readonly closingOrder: number[];
  readonly dollarEndsLines: boolean;
  /** Private, so that the memory walk stays out of RE2's objects. */
  readonly #forAscii: RE2JS;
  #forUnicode: RE2JS | undefined;

  constructor(
    private readonly pattern: string,
    flags: number,
  ) {
    if (pattern.length > MAX_PATTERN_LENGTH)
      throw new PatternError(`the pattern is longer than ${MAX_PATTERN_LENGTH} characters`, 0);
    const translation = translate(pattern, flags, true);
    this.flags = translation.flags;
    this.groupNames = translation.groupNames;
    this.closingOrder = translation.closingOrder;
    this.dollarEndsLines = translation.dollarEndsLines;
    this.#forAscii = compileSource(translation.source);
  }

  get size(): number {
    return this.#forAscii.programSize();
  }

  /** A function that finds the first match in `text` from an offset on. */
  searcher(text: string, anchor: Anchor): (from: number) => Spans | undefined {
    const compiled = isAscii(text)
      ? this.#forAscii
      : (this.#forUnicode ??= compileSource(translate(this.pattern, this.flags, false).source));
    const engine = compiled.re2();
    const slots = 2 * (this.closingOrder.length + 1);
    const cost = 1 + ((compiled.programSize() * slots) >> 8);
    const lookbehinds: unknown = engine.createLookbehindState();
    return (from) => {
      const subject = new Subject(text, anchor === Anchor.none ? 0 : from, this, cost);
      const start = anchor === Anchor.none ? from : 0;
      const found = engine.executeEngine(
        subject,
        start,
        anchor,
        slots,
        lookbehinds,
      ) as ArrayLike<number> | null;
      if (found === null) return undefined;
      charge(64 + 8 * slots);
      const spans: Spans = [];
      for (let slot = 0; slot < slots; slot++)
        spans.push(found[slot]! < 0 ? -1 : subject.offset(found[slot]!));
      spans[0] = subject.offset(found[0]! + (subject.step(found[0]!) & 7));
      return spans;
    };
  }
}

function isAscii(text: string): boolean {
  tick(text.length >> 8);
  return Buffer.byteLength(text) === text.length;
}

const CACHED_INSTRUCTIONS = 100_000;
const programs = new Map<string, CompiledPattern>();
let cachedInstructions = 0;

export function compileProgram(pattern: string, flags: number): CompiledPattern {
  // A joined string is hashed afresh each time, so the usual case goes by the pattern itself.
  const key = flags === 0 && pattern[0] !== "/" ? pattern : `/${flags}/${pattern}`;
  let program = programs.get(key);
  if (program) return program;
  program = new CompiledPattern(pattern, flags);
  cachedInstructions += program.size + 200;
  if (cachedInstructions > CACHED_INSTRUCTIONS) {
    programs.clear();
    cachedInstructions = program.size;
  }
  programs.set(key, program);
  return program;
}
