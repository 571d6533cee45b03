/** What the emitter makes of one function, and how a call of it is suspended or unwound. */
import type { Dialect } from "../dialects";
import { MAX_CALL_DEPTH } from "../limits";
import type { Source } from "../syntax/source";
import { Exception, error } from "./errors";
import type { Entry, ScriptFunction, Signature } from "./functions";
import { Halt, machine, outOfMemory, refuel, tick } from "./machine";
import { tooDeep } from "./nesting";
import type { Value } from "./object";
import { preserve } from "./sharing";
import { Frame, type Outcome } from "./suspend";

/** A module's variables, by the slot that the resolver gave each. */
export type Globals = (Value | undefined)[] & {
  /** By slot, once they are sealed: whether the running task has yet to change the variable. */
  shared?: boolean[];
};

export function unshareGlobal(globals: Globals, slot: number): void {
  if (!globals.shared?.[slot]) return;
  preserve(globals, slot);
  preserve(globals.shared, slot);
  globals.shared[slot] = false;
}

/** By site number. */
export interface Sites {
  readonly offsets: number[];
  readonly handlers: number[];
  readonly liveTemps: number[];
}

export interface Code {
  readonly name: string;
  readonly qualifiedName: string;
  readonly doc: string | undefined;
  readonly signature: Signature;
  /** By parameter name, as written. */
  readonly annotations: readonly (readonly [string, string])[];
  readonly direct: number;
  readonly source: Source;
  readonly dialect: Dialect;
  readonly sites: Sites;
  /** Where the temporaries start among a frame's values. */
  readonly firstTemp: number;
  entry: Entry;
}

export class ScriptFrame extends Frame {
  declare readonly code: Code;
  declare pc: number;
  declare readonly values: unknown[];
  declare sent: unknown;
  /** What a generator handed out when it stopped here. */
  declare readonly yielded: Value | undefined;

  constructor(code: Code, pc: number, values: unknown[], yielded: Value | undefined) {
    super();
    this.code = code;
    this.pc = pc;
    this.values = values;
    this.sent = null;
    this.yielded = yielded;
  }

  resume(value: unknown): unknown {
    this.sent = value;
    return this.code.entry(undefined as never, this);
  }

  /** The code takes a complemented `pc` as an order to raise at that site. */
  override fail(thrown: unknown): unknown {
    this.pc = ~this.pc;
    return this.resume(thrown);
  }

  roots(): unknown {
    return this.values.fill(undefined, this.code.firstTemp + this.code.sites.liveTemps[this.pc]!);
  }
}

/** A generator's `yield` returns its frame; any other suspension saves it and returns PENDING. */
export function suspend(
  code: Code,
  pc: number,
  values: unknown[],
  yielded: Value | undefined,
): unknown {
  const frame = new ScriptFrame(code, pc, values, yielded);
  return yielded === undefined ? frame.save() : frame;
}

/** Says whether a call at this depth should pause first. Pausing also empties the JavaScript stack. */
export function entering(depth: number): boolean {
  // The top level, or the host's own call, is at depth 0.
  if (depth > MAX_CALL_DEPTH) {
    throw error(
      "RecursionError",
      "maximum recursion depth exceeded",
      `call depth limit of ${MAX_CALL_DEPTH} exceeded`,
    );
  }
  return refuel() || depth >= machine.depthMark;
}

/** Runs in the dialect given. What it suspends remembers its own, so that is all it takes. */
export function inDialect<T>(dialect: Dialect, work: () => T): T {
  const outer = machine.dialect;
  machine.dialect = dialect;
  try {
    return work();
  } finally {
    machine.dialect = outer;
  }
}

/** Calls a function that was written in the other dialect. */
export function callAcross(callee: ScriptFunction, parameters: unknown[]): Outcome {
  return inDialect(callee.code.dialect, () => callee.entry(callee as never, ...parameters));
}

/** Whatever JavaScript threw, as one of the two things that unwind a script. */
export function asScriptError(thrown: unknown): Exception | Halt {
  if (thrown instanceof Exception || thrown instanceof Halt) return thrown;
  machine.unwound.length = 0;
  if (thrown instanceof RangeError) {
    if (thrown.message.includes("call stack")) return tooDeep();
    if (/length|too big|maximum size|allocation/i.test(thrown.message)) return outOfMemory();
  }
  return new Halt("internal", `internal error: ${String(thrown)}`, thrown);
}

const MAX_TRACE = 2 * MAX_CALL_DEPTH;

/** Adds the function to the traceback, then gives the exception to its handler or throws it on. */
export function caught(code: Code, pc: number, raw: unknown, depth: number): Exception {
  machine.depth = depth;
  const thrown = asScriptError(raw);
  const { name, source, sites, dialect } = code;
  const offset = sites.offsets[pc]!;
  if (offset >= 0 && !source.standard && thrown.trace.length < MAX_TRACE) {
    thrown.trace.push({ name, source, offset, dialect });
  }
  if (thrown instanceof Halt || sites.handlers[pc] === 0) throw thrown;
  // V8 takes time in proportion to the function's size to throw.
  tick(10 + (sites.offsets.length >> 4));
  machine.depth = depth + 1;
  return thrown;
}
