import type { Step, TaskOptions } from "./api";
import type { Program } from "./program";
import type { Outcome, Steps, Value } from "./runtime";

/** One request's run of a program: its module state, its stack and its limits. */
export interface Task {
  /** Runs the current job until it ends, waits, or has used `sliceMs`. Never throws. */
  step(sliceMs?: number): Step;
  /** Answers a `waiting` step. `produce` runs inside the task: it may convert, or throw. */
  answer(produce: () => Value): void;
  /** Sets the next job, once the last has ended or in place of one that is under way. */
  start(job: () => Outcome): void;
  /** As `start`, for a job that takes several calls. */
  startSteps(job: () => Steps<Outcome>): void;
  /** Makes the next step fail, with the traceback of where the script was. */
  interrupt(kind: "timeout" | "stopped", message?: string): void;
  /** A global of the program, once its top level has run. */
  global(name: string): Value | undefined;
}

/** The first job is the program's top level, whose value is that of its last expression. */
export const Task = class {} as new (program: Program, options: TaskOptions<Program>) => Task;
