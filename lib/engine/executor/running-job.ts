import { isLarge } from "@/lib/kernel/data/pieces";
import { CallSignal } from "@/lib/kernel/base/stop-signal";
import {
  failure,
  type HostCallControl,
  type Job,
  type JobFailure,
  type JobOutcome,
  MAX_HOST_CALLS,
} from "./job";
import { MAX_JOB_ID } from "./protocol";

const ENDED_EARLY = new DOMException("The script ended before this call did.", "AbortError");

let lastId = 0;

function nextId(): number {
  return (lastId = (lastId % MAX_JOB_ID) + 1);
}

/** The parent's side of a job, from when it is given to a child. */
export class RunningJob implements HostCallControl {
  readonly startedAt = performance.now();
  id = nextId();
  /** Whether its input has to be sent in pieces. */
  readonly isLarge: boolean;
  /** When it was given to the child that has it now. */
  placedAt = 0;
  calls = 0;
  maxCalls: number;
  deadline: number;
  /** Whether its child has to compile its program first, which takes time that later jobs do not. */
  compiles = false;
  /** Whether it has held its child's thread for long enough to be a stall. */
  stalled = false;
  /** Whether it has been taken from one child and given to another, which happens at most once. */
  moved = false;
  /** Set once the child has been told to stop it. */
  stopping: { at: number; outcome: JobFailure } | undefined;
  readonly signal = new CallSignal();
  private settled = false;

  constructor(
    readonly job: Job,
    private readonly onSettled: (outcome: JobOutcome) => void,
  ) {
    this.isLarge = !Array.isArray(job.input) && isLarge(job.input);
    this.maxCalls = job.maxCalls ?? MAX_HOST_CALLS;
    this.deadline = this.startedAt + job.timeoutMs;
  }

  setTimeLeft(ms: number): void {
    this.deadline = performance.now() + ms;
  }

  /** Whether its outcome is decided, even if the child has yet to let go of it. */
  get isOver(): boolean {
    return this.settled || this.stopping !== undefined;
  }

  /** A job that has made no host call has had no effect, so it can start again in another child. */
  get isMovable(): boolean {
    return this.calls === 0 && !this.moved && !this.isOver;
  }

  renumber(): void {
    this.id = nextId();
  }

  beginStopping(status: JobFailure["status"], message: string): void {
    this.stopping = { at: performance.now(), outcome: failure(status, message) };
    this.signal.abort(ENDED_EARLY);
  }

  /** The child knows a stopped job's log and where it was, but not why it was stopped. */
  ended(reported: JobOutcome): void {
    if (!this.stopping || reported.status !== "cancelled") return this.settle(reported);
    this.settle({ ...reported, status: this.stopping.outcome.status });
  }

  /** Ends it with no word from the child. */
  abandon(outcome: JobFailure): void {
    this.signal.abort(ENDED_EARLY);
    this.settle(outcome);
  }

  private settle(outcome: JobOutcome): void {
    if (this.settled) return;
    this.settled = true;
    this.onSettled(outcome);
  }
}
