import type { Data } from "@/lib/kernel/data/data";
import type { Activity } from "../activity/activity";
import type { FailedCall } from "../activity/failure-log";
import type { RunError, RunFailure, RunOutcome, RunRequest } from "../types";
import type { Runner } from "./runner";

/** A call of a published function, on behalf of a trigger. */
export interface ScriptCall extends RunRequest {
  /** What it is counted and its failure kept under, such as `endpoint`. */
  source: string;
  /** Which one of its kind, such as the endpoint's name. */
  name: string;
  /**
   * Looks at what the function returned. It gives the status to count the call with, 200 by
   * default, or else the error that makes the call a failure after all.
   */
  judge?(value: Data): number | RunError | Promise<number | RunError>;
  /** What a failure keeps of the call's input, in place of its arguments and its caller. */
  keep?(): Pick<FailedCall, "input" | "request">;
}

/** A call that never started, or that its caller gave up, says nothing about the script. */
const STATUS_BY_FAILURE: Record<RunFailure["status"], number | undefined> = {
  failed: 500,
  timeout: 504,
  memory: 503,
  killed: 503,
  busy: undefined,
  cancelled: undefined,
};

/** The one way that a trigger calls a script: it runs the function, counts it and keeps a failure. */
export class ScriptCalls {
  constructor(
    private readonly runner: Runner,
    private readonly activity: Pick<Activity, "traffic" | "failures">,
  ) {}

  async call(call: ScriptCall): Promise<RunOutcome> {
    const outcome = await this.runner.run(call);
    if (outcome.status !== "succeeded") return this.failed(call, outcome);
    const verdict = call.judge ? await call.judge(outcome.value) : 200;
    const { log, recording, durationMs } = outcome;
    if (typeof verdict !== "number") {
      return this.failed(call, { status: "failed", error: verdict, log, recording, durationMs });
    }
    this.count(call, verdict, durationMs, false);
    return outcome;
  }

  private async failed(call: ScriptCall, outcome: RunFailure): Promise<RunFailure> {
    const status = outcome.outage ? 503 : STATUS_BY_FAILURE[outcome.status];
    if (status === undefined) return outcome;
    const { source, name, version, args, kwargs } = call;
    this.count(call, status, outcome.durationMs, true);
    await this.activity.failures.keep({
      source,
      name,
      version,
      function: call.function,
      requestId: call.sessionId,
      status,
      outcome,
      ...(call.keep?.() ?? { input: { args, kwargs, caller: call.run?.caller } }),
    });
    return outcome;
  }

  private count(call: ScriptCall, status: number, durationMs: number, failed: boolean): void {
    const { source, version } = call;
    this.activity.traffic.count({ scriptId: version.scriptId, source, status, durationMs, failed });
  }
}
