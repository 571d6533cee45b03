import type { Data } from "@/lib/kernel/data/data";
import type { StopSignal } from "@/lib/kernel/base/stop-signal";

export const MIB = 1024 * 1024;
export const DEFAULT_MEMORY_BYTES = 64 * MIB;
export const MAX_VALUE_BYTES = 10 * MIB;
export const RESULT_TOO_LARGE = `The result is past the limit of ${MAX_VALUE_BYTES / MIB} MiB.`;
export const MAX_LOG_BYTES = 64 * 1024;
export const MAX_HOST_CALLS = 1000;

/** Each lane has its own children, so that drafts and long runs never slow a live request. */
export type Lane = "live" | "draft" | "run";

/** Code for a child. What `content` and a job's `input` hold is up to the child's environment. */
export interface JobProgram<Content extends object = object> {
  /** A child prepares a program once for each key. Without one, it is prepared for every job. */
  key?: string;
  /** Preparing it takes long enough to hold up a child, so it is kept aside from small ones. */
  large?: boolean;
  content: Content;
}

export interface HostCallControl {
  /** Aborts when the job ends early. */
  readonly signal: StopSignal;
  /** How many host calls the job may make. */
  maxCalls: number;
  /** Moves the job's deadline. It cannot outlast its `timeoutMs`, which its child enforces too. */
  setTimeLeft(ms: number): void;
}

export interface Job {
  program: JobProgram;
  /** A list must hold only strings, and be short. It is the cheapest kind of input to send. */
  input: object;
  lane: Lane;
  /** Whose share of the lane's places it counts against. */
  fairnessKey?: string;
  timeoutMs: number;
  memoryBytes?: number;
  /** Default 1,000. */
  maxCalls?: number;
  signal?: StopSignal;
  /** Hears what the job's execution reports as it runs, each time before the call that follows. */
  onNews?(news: object): void;
  /**
   * Answers the script's calls to its host. A `PorticoError` becomes an error that the script may
   * catch, and a `FatalCallError` one that it may not. Any other is logged, and kept from it.
   */
  onCall?(name: string, args: Data, control: HostCallControl): Data | Promise<Data>;
}

/** Why a host call failed, as its script is told. */
export type CallError = { message: string; code: string; sqlstate?: string };

/** Ends the job whose host call threw it. */
export class FatalCallError extends Error {
  override readonly name = "FatalCallError";
}

export interface Frame {
  file: string;
  function: string;
  line: number;
  column: number;
}

export interface Fault {
  /** The exception's class, or else what stopped the script, such as `timeout`. It quotes no value. */
  type?: string;
  message: string;
  /** The script failed on purpose, and wrote `message` for its caller. */
  deliberate: boolean;
  /** Outermost first. */
  frames: Frame[];
  /** The frames and the message, as text. */
  traceback: string;
}

interface Ended {
  log: string;
  /** Whatever else the child's environment has to report. */
  notes?: object;
}

export interface JobSuccess extends Ended {
  status: "succeeded";
  value: Data;
}

export interface JobFailure extends Ended {
  /** `busy`: it found no place. `killed`: its child was lost through no fault of its own. */
  status: "failed" | "timeout" | "memory" | "busy" | "killed" | "cancelled";
  fault: Fault;
}

export type JobOutcome = JobSuccess | JobFailure;

export function failure(status: JobFailure["status"], message: string): JobFailure {
  return { status, log: "", fault: { message, deliberate: false, frames: [], traceback: message } };
}

/** The part of a logger that the executor uses. */
export interface ExecutorLog {
  warn(details: object, message: string): void;
  error(details: object, message: string): void;
}
