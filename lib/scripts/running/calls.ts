import { randomUUID } from "node:crypto";
import type { Data } from "@/lib/kernel/data/data";
import type { Activity } from "../activity/activity";
import { type Evidence, withoutValues, withStandInsOrTail } from "../activity/evidence";
import { causeOf } from "../activity/failure-log";
import { RUN_SOURCE } from "../activity/schemas";
import { wholeSource } from "../keeping/kept-recording";
import type { RunError, RunFailure, RunOutcome, RunRequest } from "../types";
import type { Runner } from "./runner";

export type KeptInput = Pick<Evidence, "input" | "request" | "incomplete">;

/** A call of a published function, on behalf of a trigger. */
export interface ScriptCall extends RunRequest {
  /** What it is counted and its failure kept under, such as `endpoint`. */
  source: string;
  /** Which one of its kind, such as the endpoint's name. */
  name: string;
  /** For an endpoint that has routes: which one, such as `GET /{id}`. */
  route?: string;
  /**
   * Looks at a success's `value` and `result`. It gives the status to count the call with, 200 by
   * default, or else the error that makes the call a failure after all.
   */
  judge?(value: Data, result: Data): number | RunError | Promise<number | RunError>;
  /** What a failure keeps of the call's input, in place of its arguments and its caller. */
  keep?(): KeptInput;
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

/** Each route is followed apart, so that one that works is no recovery of one that fails. */
function alertName({ name, route }: ScriptCall): string {
  return route === undefined ? name : `${name} (${route})`;
}

/** The one way that a trigger calls a script: it runs the function, counts it and keeps a failure. */
export class ScriptCalls {
  constructor(
    private readonly runner: Runner,
    private readonly activity: Pick<Activity, "traffic" | "failures" | "alerts">,
  ) {}

  async call(call: ScriptCall): Promise<RunOutcome> {
    const outcome = await this.runner.run(call);
    if (outcome.status !== "succeeded") return this.failed(call, outcome);
    const verdict = call.judge ? await call.judge(outcome.value, outcome.result) : 200;
    const { log, recording, durationMs } = outcome;
    if (typeof verdict !== "number") {
      return this.failed(call, { status: "failed", error: verdict, log, recording, durationMs });
    }
    this.count(call, verdict, durationMs, false);
    const { source, version } = call;
    if (verdict < 500)
      this.alertsOf(call)?.succeeded(version.scriptId, source, alertName(call), version.number);
    return outcome;
  }

  /**
   * What it gives has stand-ins in its error and log, since triggers store and audit those. For a
   * call `withoutValues` they are whole, and the trigger must keep only `errorWithoutValues`.
   */
  private async failed(call: ScriptCall, outcome: RunFailure): Promise<RunFailure> {
    const status = outcome.outage ? 503 : STATUS_BY_FAILURE[outcome.status];
    if (status === undefined) return outcome;
    const { source, name, version, args, kwargs, sessionId: requestId } = call;
    const { error, log, recording, durationMs } = outcome;
    const { message, traceback, frames } = error;
    this.count(call, status, durationMs, true);
    const input = call.keep?.() ?? { input: { args, kwargs, caller: call.run?.caller } };
    const evidence = { function: call.function, traceback, frames, log, recording, ...input };
    const kept = call.withoutValues
      ? withoutValues({ message, evidence }, error.type)
      : withStandInsOrTail({ message, evidence }, wholeSource(version), call.journal?.tail);
    const { failures } = this.activity;
    const id = randomUUID();
    const cause = causeOf(kept.message, status, kept.evidence.frames);
    const { scriptId, number } = version;
    const page = `/automations/${scriptId}/failures?failure=${id}`;
    const seen = { scriptId, source, name: alertName(call), version: number, cause, page };
    this.alertsOf(call)?.failed({ ...seen, message: kept.message });
    await failures.keep({
      id,
      cause,
      source,
      name,
      route: call.route,
      version,
      requestId,
      status,
      durationMs,
      ...kept,
    });
    if (call.withoutValues) return outcome;
    const told = { ...error, message: kept.message, traceback: kept.evidence.traceback };
    return { ...outcome, error: told, log: kept.evidence.log };
  }

  /** A run may be retried, or end without any call, so its trigger says how it has ended. */
  private alertsOf({ source }: ScriptCall): Activity["alerts"] {
    return source === RUN_SOURCE ? undefined : this.activity.alerts;
  }

  private count(call: ScriptCall, status: number, durationMs: number, failed: boolean): void {
    const { source, route } = call;
    const { scriptId } = call.version;
    this.activity.traffic.count({ scriptId, source, route, status, durationMs, failed });
  }
}
