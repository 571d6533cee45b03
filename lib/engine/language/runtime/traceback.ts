/** An exception's `__traceback__`, and the calls that are under way. */
import type { Exception } from "./errors";
import { charge, type TraceEntry } from "./machine";
import { Obj, Type } from "./object";
import { ScriptFrame } from "./script-code";
import { withCallers, type Outcome } from "./suspend";

export const TRACEBACK = new Type("traceback", { doc: "Where an exception has been." });

export class Traceback extends Obj {
  /** An exception's trace grows at its end, so the first `length` entries never change. */
  constructor(
    readonly trace: readonly TraceEntry[],
    readonly length: number,
  ) {
    super(TRACEBACK);
  }
}

export function tracebackOf(
  { trace }: Exception | Traceback,
  length = trace.length,
): Traceback | null {
  charge(48);
  return length > 0 ? new Traceback(trace, length) : null;
}

/** The script's own functions that are running, in the form of a traceback. */
export function currentStack(): Outcome<Traceback> {
  return withCallers((frames) => {
    const trace: TraceEntry[] = [];
    charge(64 * frames.length);
    for (const frame of frames.toReversed()) {
      if (!(frame instanceof ScriptFrame) || frame.code.source.standard) continue;
      const { name, source, dialect, sites } = frame.code;
      const offset = sites.offsets[frame.pc]!;
      if (offset >= 0) trace.push({ name, source, dialect, offset });
    }
    return new Traceback(trace, trace.length);
  });
}
