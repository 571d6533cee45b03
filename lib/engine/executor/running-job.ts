import { failure, type HostCallControl, type Job, type JobFailure, type JobOutcome } from "./job";

/** The parent's side of a job, from when it is given to a child. */
export class RunningJob implements HostCallControl {
  readonly startedAt = performance.now();
  calls = 0;
  /** Whether it has been taken from a stalled child, which happens at most once. */
  moved = false;
  /** Set once the child has been told to stop it. */
  stopping: { at: number; outcome: JobFailure } | undefined;
  private controller: AbortController | undefined;
  private settled = false;

  constructor(
    readonly id: number,
    readonly job: Job,
    private readonly onSettled: (outcome: JobOutcome) => void,
  ) {}

  get signal(): AbortSignal {
    if (!this.controller) {
      this.controller = new AbortController();
      if (this.isOver) this.controller.abort();
    }
    return this.controller.signal;
  }

  /** Whether its outcome is decided, even if the child has yet to let go of it. */
  get isOver(): boolean {
    return this.settled || this.stopping !== undefined;
  }

  beginStopping(status: JobFailure["status"], message: string): void {
    this.stopping = { at: performance.now(), outcome: failure(status, message) };
    this.controller?.abort();
  }

  /** The child knows a stopped job's log and where it was, but not why it was stopped. */
  ended(reported: JobOutcome): void {
    if (!this.stopping || reported.status !== "cancelled") return this.settle(reported);
    this.settle({ ...reported, status: this.stopping.outcome.status });
  }

  /** Ends it with no word from the child. */
  abandon(outcome: JobFailure): void {
    this.controller?.abort();
    this.settle(outcome);
  }

  private settle(outcome: JobOutcome): void {
    if (this.settled) return;
    this.settled = true;
    this.onSettled(outcome);
  }
}
