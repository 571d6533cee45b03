import type { Step, TaskOptions } from "./api";
import { DIALECTS } from "./dialects";
import { forgetMethods } from "./emit/caches";
import { describeFailure } from "./failure";
import { Loader } from "./loader";
import type { Program } from "./program";
import { Halt, IDLE_METER, Meter, PENDING, Sleep, call, forgetText, machine } from "./runtime";
import { after, journal, outOfMemory, outOfTime, resetDepth, resumeStack, run } from "./runtime";
import type { Frame, Outcome, ScriptFunction, Steps, Value } from "./runtime";
import { heldBytes } from "./runtime/census";
import { asScriptError } from "./runtime/script-code";
import type { KeptTopLevel, TopLevelCache } from "./top-level";

/** Allocation is only estimated, so what is held is also measured after this much running… */
const CENSUS_INTERVAL_MS = 20;
/** …unless that would take more than this share of the task's time. */
const CENSUS_SHARE = 1 / 20;
/** Near its limit, a task may allocate this share of it between two measurements. */
const SLACK = 1 / 8;

const nothing = (): null => null;

function throwing(make: () => Halt): () => never {
  return () => {
    throw make();
  };
}

/** One request's run of a program: its module state, its stack and its limits. */
export class Task {
  private readonly meter: Meter;
  private readonly loader: Loader;
  private readonly top: ScriptFunction;
  private stack: Frame[] = [];
  /** Gives what the top of the stack is waiting for, or starts a job. */
  private input: () => unknown;
  private allowance: number;
  /** What a shared top level holds, which the memory walk passes over. */
  private sharedBytes = 0;
  private msUntilCensus = CENSUS_INTERVAL_MS;

  /** The first job is the program's top level, whose value is that of its last expression. */
  constructor(
    private readonly program: Program,
    options: TaskOptions<Program>,
  ) {
    const { timeMs, memoryBytes } = options.limits;
    this.loader = new Loader(options);
    this.allowance = memoryBytes;
    this.meter = new Meter(options.host, memoryBytes, performance.now() + timeMs, timeMs);
    this.meter.modules = this.loader;
    const { topLevel, moduleName = "__main__" } = options;
    const kept = topLevel?.kept;
    if (kept && kept.bytes < memoryBytes) {
      this.top = kept.top;
      this.input = () => this.inherit(kept);
    } else {
      this.top = program.instantiate(this.loader.predeclared, moduleName);
      this.input = () => after(call(this.top, []), (value) => this.offer(topLevel, value));
    }
  }

  private inherit({ imports, changes, patched, bytes, value }: KeptTopLevel): Value {
    this.loader.inherited = imports;
    if (changes.length > 0) {
      journal().repeat(changes);
      journal().patched = patched;
    }
    machine.allowance -= this.sharedBytes = bytes;
    return value;
  }

  private offer(cache: TopLevelCache | undefined, value: Value): Value {
    const { meter, top, loader } = this;
    if (!cache?.wanted) return value;
    if (meter.usedHost || meter.states) cache.decline();
    else {
      const bytes = heldBytes([this.roots(), value], meter);
      if (cache.keep({ top, imports: loader.imports, value, bytes })) this.sharedBytes = bytes;
    }
    return value;
  }

  /** A global that the top level has bound. With a `topLevel` cache, call it inside the task. */
  global(name: string): Value | undefined {
    return this.program.exported.has(name)
      ? this.top.globals[this.program.slots.get(name)!]
      : undefined;
  }

  /** The script's own functions see the new value too. It is for a task with no `topLevel` cache. */
  replaceGlobal(name: string, value: Value): void {
    this.top.globals[this.program.slots.get(name)!] = value;
  }

  /** `from module import name`, as `importer` would. Call it inside the task, from a builtin. */
  importName(importer: Program, module: string, name: string): Outcome {
    return this.loader.importName(importer, module, name);
  }

  /** Sets the next job, once the last has ended or in place of one that is under way. */
  start(job: () => Outcome): void {
    this.stack = [];
    this.input = job;
  }

  /** As `start`, for a job that takes several calls. */
  startSteps(job: () => Steps<Outcome>): void {
    this.start(() => run(job()));
  }

  /** Answers a `waiting` step. `produce` runs inside the task: it may convert, or throw. */
  answer(produce: () => Outcome): void {
    this.input = produce;
  }

  /** Makes the next step fail, with the traceback of where the script was. */
  interrupt(kind: "timeout" | "stopped", message?: string): void {
    this.input = throwing(() =>
      kind === "timeout" && !message ? outOfTime() : new Halt(kind, message ?? kind),
    );
  }

  /** Runs the current job until it ends, waits, or has used `sliceMs`. Never throws. */
  step(sliceMs = Infinity): Step {
    machine.meter = this.meter;
    machine.allowance = this.allowance;
    this.meter.journal?.redo();
    let step: Step | undefined;
    try {
      step = this.advance(sliceMs);
      return step;
    } catch (thrown) {
      this.stack = [];
      this.reset();
      return { state: "failed", error: describeFailure(asScriptError(thrown)) };
    } finally {
      this.meter.journal?.undo();
      this.allowance = machine.allowance;
      machine.meter = IDLE_METER;
      machine.allowance = machine.sliceEnd = Infinity;
      machine.pauseDue = false;
      // Reading a long string again could take the whole of each slice.
      if (step?.state !== "paused") forgetText();
      forgetMethods();
    }
  }

  private reset(): void {
    resetDepth();
    machine.dialect = DIALECTS[this.program.dialect];
    machine.pauseDue = false;
    machine.request = undefined;
    if (machine.unwound.length > 0) machine.unwound.length = 0;
  }

  private advance(sliceMs: number): Step {
    let now = performance.now();
    const end = now + sliceMs;
    for (;;) {
      const input = now > this.meter.deadline ? throwing(outOfTime) : this.input;
      this.input = nothing;
      this.reset();
      machine.sliceEnd = Math.min(end, now + this.msUntilCensus);
      const result = resumeStack(this.stack, input);
      if (result !== PENDING) return { state: "done", value: result as Value };
      const { request } = machine;
      this.msUntilCensus += now - (now = performance.now());
      if ((machine.allowance < 0 || this.msUntilCensus <= 0) && !this.withinMemory()) {
        this.input = throwing(outOfMemory);
      } else if (request instanceof Sleep) return { state: "sleeping", ms: request.ms };
      else if (request !== undefined) return { state: "waiting", request };
      else if ((now = performance.now()) >= end) return { state: "paused" };
    }
  }

  private roots(): unknown {
    const { meter } = this;
    return [
      this.stack,
      this.top,
      this.loader.roots(),
      [...(meter.states?.values() ?? [])],
      meter.journal?.changes().map((change) => change.after),
      meter.lastCaught,
    ];
  }

  private withinMemory(): boolean {
    const { meter } = this;
    const started = performance.now();
    const held =
      meter.memoryLimit === Infinity ? 0 : this.sharedBytes + heldBytes(this.roots(), meter);
    machine.allowance = Math.max(meter.memoryLimit - held, meter.memoryLimit * SLACK);
    this.msUntilCensus = Math.max(CENSUS_INTERVAL_MS, (performance.now() - started) / CENSUS_SHARE);
    return held <= meter.memoryLimit;
  }
}
