/**
 * Chooses a pattern's engine. RE2 (linear.ts) takes every pattern that it can, so that no text can
 * make those slow. The rest go to backtracking.ts. simple.ts is a short cut for small matches.
 */
import { tick } from "../../runtime";
import { Shared } from "../../runtime/census";
import { Backtracker } from "./backtracking";
import { compileInstructions, type Instructions } from "./instructions";
import { LinearPattern, compileLinear } from "./linear";
import type { Anchor, Search } from "./search";
import { SimplePattern } from "./simple";
import { PatternError, parse, type Parsed } from "./syntax";

/** Compiling cannot be interrupted, so this bounds how long it takes. */
const MAX_PATTERN_LENGTH = 10_000;

/** A compiled pattern. Tasks share it, so it keeps nothing of any text. */
export class CompiledPattern extends Shared {
  readonly flags: number;
  readonly groupNames: Map<string, number>;
  /** The group numbers, in the order of their closing parentheses. */
  readonly closingOrder: number[];
  /** About how much memory it takes, in RE2's instructions. */
  readonly size: number;
  private readonly parsed: Parsed;
  private readonly simple: SimplePattern | undefined;
  private readonly forAscii: LinearPattern | Instructions;
  private forUnicode: LinearPattern | Instructions | undefined;

  constructor(pattern: string, flags: number) {
    super();
    if (pattern.length > MAX_PATTERN_LENGTH)
      throw new PatternError(`the pattern is longer than ${MAX_PATTERN_LENGTH} characters`, 0);
    tick(pattern.length);
    this.parsed = parse(pattern, flags);
    this.simple = SimplePattern.of(this.parsed);
    this.flags = this.parsed.flags;
    this.groupNames = this.parsed.groupNames;
    this.closingOrder = [...this.parsed.groups.keys()];
    const program = (this.forAscii = this.compile(true));
    if (!(program instanceof LinearPattern)) this.forUnicode = program;
    this.size =
      pattern.length +
      (program instanceof LinearPattern ? program.compiled.programSize() : 4 * program.code.length);
  }

  searcher(text: string, anchor: Anchor): Search {
    const ascii = isAscii(text);
    const quick = ascii ? this.simple?.matcher(text, anchor) : undefined;
    if (quick) return quick;
    const program = ascii ? this.forAscii : (this.forUnicode ??= this.compile(false));
    if (program instanceof LinearPattern) return program.searcher(text, anchor);
    return (from, afterEmpty) => new Backtracker(program, text, anchor, from, afterEmpty).run();
  }

  private compile(asciiText: boolean): LinearPattern | Instructions {
    return compileLinear(this.parsed, asciiText) ?? compileInstructions(this.parsed);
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
