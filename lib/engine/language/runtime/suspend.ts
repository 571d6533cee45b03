/**
 * How running code stops for a host call or a time slice, and goes on later.
 *
 * Why. Many requests share one thread. A script that waits for a query, or computes for a long time,
 * must get out of the others' way, although to its author `platform.query(…)` is a plain call.
 * Promises would do that, but would slow down every call that does not wait, and nearly none do.
 *
 * How. Everything runs as plain JavaScript calls, and pays nothing until something has to wait. That
 * returns PENDING in place of a value. Its caller sees this, saves a Frame that can continue it, and
 * returns PENDING too, and so on out to the task. Say `handle` calls `sorted`, whose key function
 * makes a query:
 *
 *     hostCall      notes the request, and returns PENDING
 *     key function  saves a ScriptFrame: its variables and its place (emit/writer.ts)
 *     sorted        saves a StepsFrame: a JavaScript generator, stopped at a `yield`
 *     handle        saves a ScriptFrame
 *
 * The JavaScript stack is now empty, and the frames are the task's stack. When the answer comes,
 * `resumeStack` gives it to the innermost frame, that frame's result to the next, and so on. An
 * exception travels the same way, through `fail`.
 *
 * Three more things come from the same mechanism:
 * - Time slices. Loops and calls count fuel. When the slice is used, they stop with no request.
 * - The memory limit. The frames are all that a stopped task holds, so census.ts can walk them. It
 *   cannot see into a closure or a generator, which is why `later`, `run` and `hold` are told what
 *   those keep alive.
 * - Deep recursion. Stopping empties the JavaScript stack, so a deep call does so every so often.
 *
 * The rule. Whoever receives an Outcome must at once do one of four things: return it, pass it to
 * `after`, `yield` it from steps, or `finish` it. To drop a PENDING, or to run anything else first,
 * leaves saved frames with no caller. `after` suits one call and `function*` steps suit a loop.
 * `finish` is the last resort: other tasks wait for it, and the script cannot call the host under it.
 */
import type { Dialect } from "../dialects";
import { MAX_CALL_DEPTH } from "../limits";
import { Exception, error } from "./errors";
import { machine, refuel } from "./machine";
import type { Value } from "./object";

export const PENDING: unique symbol = Symbol("pending");
export type Outcome<T = Value> = T | typeof PENDING;

/**
 * Native code that calls back into the script. `yield outcome` gives the outcome's value, and is
 * also a point at which the task can pause; `yield* wait(outcome)` does so with the exact type.
 */
export type Steps<T = Value> = Generator<unknown, T, Value>;

/** Script calls that may be on the JavaScript stack at once. */
const STACK_SEGMENT = 150;

export abstract class Frame {
  declare depth: number;
  declare dialect: Dialect;

  abstract resume(value: unknown): unknown;

  fail(thrown: unknown): unknown {
    throw thrown;
  }

  /** What the frame keeps alive. */
  abstract roots(): unknown;

  save(): typeof PENDING {
    this.depth = machine.depth;
    this.dialect = machine.dialect;
    machine.unwound.push(this);
    return PENDING;
  }
}

class Continuation<T> extends Frame {
  constructor(
    private readonly next: (value: T) => unknown,
    private readonly held: unknown,
    private readonly recover?: (thrown: unknown) => unknown,
  ) {
    super();
  }

  resume(value: unknown): unknown {
    return this.next(value as T);
  }

  override fail(thrown: unknown): unknown {
    if (!this.recover) throw thrown;
    return this.recover(thrown);
  }

  roots(): unknown {
    return this.held;
  }
}

/** Continues the outcome that has just come back PENDING. `held` is what `next` keeps alive. */
export function later<T>(
  next: (value: T) => unknown,
  held?: unknown,
  recover?: (thrown: unknown) => unknown,
): typeof PENDING {
  return new Continuation(next, held, recover).save();
}

/** Applies `next` to the outcome's value, now or when it arrives. */
export function after<T, R>(
  outcome: Outcome<T>,
  next: (value: T) => Outcome<R>,
  held?: unknown,
): Outcome<R> {
  return outcome === PENDING ? later(next, held) : next(outcome);
}

/** Gives the value back, after a pause if one is due. */
export function safepoint<T>(value: Outcome<T>): Outcome<T> {
  return machine.pauseDue && value !== PENDING ? pauseWith(value) : value;
}

function pauseWith(value: unknown): typeof PENDING {
  return later(() => value, value);
}

/** Counts one loop turn, and says whether the loop should save itself and return PENDING. */
export function shouldPause(): boolean {
  return --machine.fuel < 0 && refuel();
}

/** Suspends the task until the host answers `request`. Its answer is the outcome's value. */
export function hostCall(request: NonNullable<unknown>): Outcome {
  machine.meter.usedHost = true;
  machine.request = request;
  return PENDING;
}

export class Sleep {
  constructor(readonly ms: number) {}
}

export function sleep(ms: number): Outcome {
  return hostCall(new Sleep(ms));
}

let runningSteps: StepsFrame | undefined;

function enterSteps(frame: StepsFrame | undefined): StepsFrame | undefined {
  const outer = runningSteps;
  runningSteps = frame;
  return outer;
}

/** Yielded by the steps of a lazy iterator to hand out an item. */
export const EMITTED: unique symbol = Symbol("emitted");

export class StepsFrame extends Frame {
  constructor(
    private readonly steps: Steps<unknown>,
    readonly held: unknown[],
  ) {
    super();
  }

  resume(value: unknown): unknown {
    return this.advance(value, undefined);
  }

  override fail(thrown: unknown): unknown {
    if (!(thrown instanceof Exception)) throw thrown;
    return this.advance(null, thrown);
  }

  roots(): unknown {
    return this.held;
  }

  private advance(sent: unknown, thrown: Exception | undefined): unknown {
    const outer = enterSteps(this);
    try {
      let step = thrown ? this.steps.throw(thrown) : this.steps.next(sent as Value);
      while (!step.done) {
        if (step.value === EMITTED) return EMITTED;
        if (step.value === PENDING) return this.save();
        // Steps that ask `shouldPause` before they yield have refuelled, and only this flag is left.
        if (machine.pauseDue || shouldPause()) {
          pauseWith(step.value);
          return this.save();
        }
        step = this.steps.next(step.value as Value);
      }
      return step.value === PENDING ? PENDING : step.value;
    } finally {
      runningSteps = outer;
    }
  }
}

/** Runs steps as an Outcome. A builtin written as `function*` is run this way by itself. */
export function run<T>(steps: Steps<Outcome<T>>, held: unknown[] = []): Outcome<T> {
  return new StepsFrame(steps, held).resume(null) as Outcome<T>;
}

export function* wait<T>(outcome: Outcome<T>): Steps<T> {
  return (yield outcome) as T;
}

/** Within steps: counts a growing array, Map or value as held by the task until they end. */
export function hold<T>(container: T): T {
  runningSteps?.held.push(container);
  return container;
}

/** Moves the frames that were just saved on top of `stack`. */
function takeUnwound(stack: Frame[]): void {
  for (let frame; (frame = machine.unwound.pop());) stack.push(frame);
}

let resuming: readonly Frame[] = [];

/** Gives `read` the frames of the calls under way, outermost first. They exist only in a pause. */
export function withCallers<T>(read: (frames: readonly Frame[]) => T): Outcome<T> {
  return later(() => read(resuming));
}

/** Resumes the frames of `stack` from the top, until none is left or they suspend again. */
export function resumeStack(stack: Frame[], input: () => unknown): unknown {
  let result: unknown;
  let failed = false;
  resuming = stack;
  try {
    result = input();
  } catch (thrown) {
    [result, failed] = [thrown, true];
  }
  for (let frame; result !== PENDING && (frame = stack.pop());) {
    machine.depth = frame.depth;
    machine.depthMark = Math.min(frame.depth + STACK_SEGMENT, MAX_CALL_DEPTH + 1);
    machine.dialect = frame.dialect;
    try {
      result = failed ? frame.fail(result) : frame.resume(result);
      failed = false;
    } catch (thrown) {
      [result, failed] = [thrown, true];
    }
  }
  if (failed) throw result;
  if (result === PENDING) takeUnwound(stack);
  return result;
}

export function resetDepth(): void {
  machine.depth = 0;
  machine.depthMark = STACK_SEGMENT;
}

/**
 * The outcome's value, for native code that cannot be suspended, such as a hash table. Limits
 * still hold, but other tasks wait and the script cannot call the host meanwhile.
 */
export function finish<T>(outcome: Outcome<T>): T {
  return outcome === PENDING ? (finishPending() as T) : outcome;
}

function finishPending(): unknown {
  const { depth, depthMark, dialect, sliceEnd } = machine;
  const stack: Frame[] = [];
  takeUnwound(stack);
  machine.sliceEnd = Infinity;
  try {
    for (;;) {
      const { request } = machine;
      machine.request = undefined;
      machine.pauseDue = false;
      const result = resumeStack(stack, request === undefined ? () => null : refuseHostCall);
      if (result !== PENDING) return result;
    }
  } finally {
    Object.assign(machine, { depth, depthMark, dialect, sliceEnd, fuel: -1 });
  }
}

function refuseHostCall(): never {
  throw error(
    "RuntimeError",
    "the platform cannot be called from here, such as from __hash__ or __eq__ of a dict key",
  );
}
