/**
 * Joins the language to the executor: a `Task` of the one is driven as an `Execution` of the other.
 *
 * Values cross here, between a script's own and the `Data` that messages carry. That is done inside
 * the task, as if the script did it. So the script's limits bound the work, a value that cannot
 * cross raises an error with a traceback, and a large value is converted over many slices.
 */
import type { Data } from "@/lib/kernel/data/data";
import { sizeOf } from "@/lib/kernel/data/size";
import {
  after,
  fromDataInSteps,
  halt,
  hostCall,
  type Outcome,
  type ScriptFailure,
  type Task,
  toDataInSteps,
  Tuple,
  type Value,
} from "@/lib/engine/language";
import type { Answer, Execution, Step } from "./child-loop";
import { type Fault, MAX_VALUE_BYTES, MIB, RESULT_TOO_LARGE } from "./job";
import { platformError } from "./platform-error";

/** Short enough that a request beside a busy script hardly notices it. */
const SLICE_MS = 3;
const MAX_CALL_BYTES = 32 * MIB;
/** For what goes with a value that is itself as large as the limit: its headers, or its name. */
const ENVELOPE_BYTES = 64 * 1024;
const MAX_MESSAGE_CHARACTERS = 8_000;
const MAX_TRACEBACK_CHARACTERS = 32_000;
const MAX_FRAMES = 100;

interface HostRequest {
  name: string;
  args: Data;
  read(answer: Data): Outcome;
}

interface HostCallOptions {
  /** Makes the call's value from the host's answer. */
  read?: HostRequest["read"];
  maxBytes?: number;
}

/** For a builtin to return: it suspends the script until the job's `onCall` has answered. */
export function askHost(
  name: string,
  args: Data,
  { read = fromDataInSteps, maxBytes = MAX_CALL_BYTES }: HostCallOptions = {},
): Outcome {
  const room = maxBytes + ENVELOPE_BYTES;
  if (sizeOf(args, room) > room) throw argumentsTooLarge(maxBytes);
  return hostCall({ name, args, read } satisfies HostRequest);
}

/** `askHost` for a script's own values, which may be large. `arrange` is given them as data. */
export function askHostWith(
  name: string,
  values: Value[],
  arrange: (data: Data[]) => Data,
  { read = fromDataInSteps, maxBytes = MAX_CALL_BYTES }: HostCallOptions = {},
): Outcome {
  const tooLarge = (): unknown => argumentsTooLarge(maxBytes);
  return after(toDataInSteps(new Tuple(values), maxBytes + ENVELOPE_BYTES, tooLarge), (data) =>
    hostCall({ name, args: arrange(data as Data[]), read } satisfies HostRequest),
  );
}

function argumentsTooLarge(maxBytes: number): unknown {
  const message = `This call's arguments are past the limit of ${maxBytes / MIB} MiB.`;
  return platformError({ message, code: "too_large" });
}

/** For a builtin to return: it suspends the script while another thread works for it. */
export function awaitWork(work: Promise<unknown>): Outcome {
  return hostCall(work.catch(() => {}));
}

/** A value as a job's result. Call it inside the task, whose limits then bound the conversion. */
export function toResult(value: Value): Outcome<Data> {
  return toDataInSteps(value, MAX_VALUE_BYTES + ENVELOPE_BYTES, () => halt(RESULT_TOO_LARGE));
}

function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;
}

function faultOf(
  { kind, type, message, frames, traceback }: ScriptFailure,
  python: boolean,
): Fault {
  const named = python && kind === "error" ? [type, message].filter(Boolean).join(": ") : message;
  return {
    type: kind === "error" ? type : kind,
    message: cut(named, MAX_MESSAGE_CHARACTERS),
    deliberate: kind === "fail",
    frames: frames.slice(-MAX_FRAMES).map(({ filename, name, line, column }) => ({
      file: filename,
      function: name,
      line,
      column,
    })),
    traceback: cut(traceback, MAX_TRACEBACK_CHARACTERS),
  };
}

interface TaskPlan {
  /** Runs after the top level, and is given its last expression. Its value is the job's. */
  main(lastExpression: Value): Outcome;
  /** In place of the usual `toResult`. */
  toResult?: (value: Value) => Outcome<Data>;
  /** Whether errors are reported with their exception's class. */
  python: boolean;
  notes?(): object | undefined;
  news?: Execution["news"];
}

/** Drives one task of the language as a job: first its top level, then the plan's `main`. */
export class TaskExecution implements Execution {
  private waitingOn: HostRequest | undefined;
  private inMain = false;
  private result: Data = null;

  constructor(
    private readonly task: Task,
    private readonly plan: TaskPlan,
  ) {}

  advance(answer?: Answer): Step {
    if (answer) this.deliver(answer);
    const step = this.task.step(SLICE_MS);
    switch (step.state) {
      case "paused":
        return { kind: "paused" };
      case "sleeping":
        return { kind: "sleeping", ms: step.ms };
      case "waiting":
        if (step.request instanceof Promise) return { kind: "awaiting", settled: step.request };
        this.waitingOn = step.request as HostRequest;
        return { kind: "call", name: this.waitingOn.name, args: this.waitingOn.args };
      case "failed": {
        const { kind } = step.error;
        const fault = faultOf(step.error, this.plan.python);
        return { kind: kind === "timeout" || kind === "memory" ? kind : "failed", fault };
      }
      case "done":
        return this.inMain ? { kind: "succeeded", value: this.result } : this.enterMain(step.value);
    }
  }

  stop(reason: string): Fault {
    this.task.interrupt("stopped", reason);
    const step = this.task.step(SLICE_MS);
    if (step.state === "failed") return faultOf(step.error, this.plan.python);
    return { message: reason, deliberate: false, frames: [], traceback: reason };
  }

  notes(): object | undefined {
    return this.plan.notes?.();
  }

  news(isCalling: boolean): object | undefined {
    return this.plan.news?.(isCalling);
  }

  private enterMain(lastExpression: Value): Step {
    this.inMain = true;
    this.task.start(() =>
      after(after(this.plan.main(lastExpression), this.plan.toResult ?? toResult), (result) => {
        this.result = result;
        return null;
      }),
    );
    return this.advance();
  }

  private deliver(answer: Answer): void {
    const { read } = this.waitingOn as HostRequest;
    this.waitingOn = undefined;
    this.task.answer(() => {
      if ("error" in answer) throw platformError(answer.error);
      return read(answer.value);
    });
  }
}
