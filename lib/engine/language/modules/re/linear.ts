/** Runs Python's patterns on RE2, which matches in linear time. */
import type { RE2JS } from "re2js";
import { charge, tick } from "../../runtime";
import { onDemand } from "../on-demand";
import { isBoundary } from "./characters";
import { Anchor, next, type Search, type Spans } from "./search";
import type { Parsed } from "./syntax";
import { translate } from "./translate";

const re2js = onDemand<typeof import("re2js")>("re2js");

/** Compiling cannot be interrupted, so this bounds how long it takes. */
const MAX_INSTRUCTIONS = 50_000;

const Holds = { beginLine: 1, endLine: 2, beginText: 4, endText: 8, boundary: 16, noBoundary: 32 };
const END_OF_TEXT = -8;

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
    private readonly program: LinearPattern,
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
    let holds = isBoundary(text, offset, this.program.flags) ? Holds.boundary : Holds.noBoundary;
    if (text === "") holds = 0;
    if (offset === 0) holds |= Holds.beginText | Holds.beginLine;
    else if (text[offset - 1] === "\n") holds |= Holds.beginLine;
    if (offset === text.length) return holds | Holds.endText | Holds.endLine;
    const endsLine =
      text[offset] === "\n" && (this.program.dollarEndsLines || offset === text.length - 1);
    return endsLine ? holds | Holds.endLine : holds;
  }

  // These turn off RE2's look ahead for literals, which would rescan the text for each match.
  hasString(): boolean {
    return true;
  }

  hasAnyString(): boolean {
    return true;
  }
}

/** Gives nothing for a pattern that needs backtracking, or that is too large when written out. */
export function compileLinear(parsed: Parsed, asciiText: boolean): LinearPattern | undefined {
  const translation = translate(parsed.root, asciiText);
  if (!translation) return undefined;
  const { RE2JS, RE2JSException } = re2js();
  tick(translation.source.length);
  try {
    const compiled = RE2JS.compile(`(?s:.)${translation.source}`, RE2JS.LOOKBEHINDS);
    if (compiled.programSize() <= MAX_INSTRUCTIONS)
      return new LinearPattern(
        compiled,
        parsed.flags,
        parsed.groups.size,
        translation.dollarEndsLines,
      );
  } catch (thrown) {
    if (!(thrown instanceof RE2JSException)) throw thrown;
  }
  return undefined;
}

export class LinearPattern {
  constructor(
    readonly compiled: RE2JS,
    readonly flags: number,
    private readonly groupCount: number,
    readonly dollarEndsLines: boolean,
  ) {}

  searcher(text: string, anchor: Anchor): Search {
    const { compiled } = this;
    const engine = compiled.re2();
    const slots = 2 * (this.groupCount + 1);
    const cost = 1 + ((compiled.programSize() * slots) >> 8);
    const lookbehinds: unknown = engine.createLookbehindState();
    return (offset, afterEmpty) => {
      // RE2 cannot be asked for the best match that is not empty, so the search moves on instead.
      const from = afterEmpty ? next(text, offset) : offset;
      if (from > text.length) return undefined;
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
