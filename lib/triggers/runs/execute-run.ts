import { PorticoError } from "@/lib/kernel/base/errors";
import type { Revisions } from "@/lib/kernel/db/revisions";
import type { RunOutcome, Script, Scripts } from "@/lib/scripts/types";
import { RUN_SOURCE } from "@/lib/scripts/activity/schemas";
import { proseWithStandIns } from "@/lib/scripts/activity/evidence";
import { wholeSource } from "@/lib/scripts/keeping/kept-recording";
import type { OutputStore } from "./outputs/output-store";
import { runOutputs } from "./outputs/run-outputs";
import type { ClaimedRun, Ending, RunQueue } from "./run-queue";
import type { Stops } from "./worker";

/** A report holds more than a request does: an output alone may be 100 MiB. */
const RUN_MEMORY_BYTES = 256 * 1024 * 1024;

interface ExecutionParts {
  scripts: Scripts;
  revisions: Revisions;
  queue: RunQueue;
  outputs: OutputStore;
}

export function whyNotRunnable({ name, status }: Script): string | undefined {
  return status === "active" ? undefined : `The script ${name} is ${status}.`;
}

function toEnding(outcome: RunOutcome, run: ClaimedRun, log: string): Ending {
  if (outcome.status === "succeeded") return { status: "succeeded", result: outcome.result, log };
  const { message, traceback, frames } = outcome.error;
  switch (outcome.status) {
    case "cancelled":
      // The queue knows whether someone cancelled it, or its server is stopping.
      return { status: "queued", log };
    case "busy":
    case "killed":
      return { status: "queued", log, error: { message } };
    case "timeout": {
      const late = `It ran past its time limit of ${run.timeoutSeconds} s.`;
      return { status: "failed", log, error: { message: late, traceback, frames } };
    }
    default:
      return { status: "failed", log, error: { message, traceback, frames } };
  }
}

/** Runs a function of the version that was current when the run was queued. */
export async function executeRun(
  { scripts, revisions, queue, outputs }: ExecutionParts,
  run: ClaimedRun,
  { abort: signal }: Stops,
): Promise<Ending> {
  await revisions.fresh();
  const script = await scripts.get(run.scriptId);
  const version =
    script?.version.number === run.version
      ? script.version
      : await scripts.version(run.scriptId, run.version);
  if (!script || !version)
    return { status: "failed", error: { message: "The script has been deleted." } };
  const refusal = whyNotRunnable(script);
  if (refusal) return { status: "failed", error: { message: refusal } };

  let wrote = false;
  async function beforeWrite(): Promise<void> {
    if (signal.aborted) throw new PorticoError("conflict", "This run has been ended.");
    if (!wrote) await queue.markWrote(run);
    wrote = true;
  }

  const args = queue.argsOf(run);
  const outcome = await scripts.call({
    source: RUN_SOURCE,
    name: run.function,
    version,
    function: run.function,
    kwargs: run.function === "main" ? undefined : args,
    lane: "run",
    timeoutMs: run.timeoutSeconds * 1000,
    memoryBytes: RUN_MEMORY_BYTES,
    signal,
    sessionId: run.id,
    run: {
      runId: run.id,
      params: args,
      fireTime: run.fireTime?.toISOString().replace(".000Z", "Z"),
    },
    outputs: runOutputs(outputs, run, beforeWrite),
    // A run is long, and a persona changed on another replica holds from its very next call.
    beforeCall: () => revisions.fresh(),
    beforeWrite,
  });
  // Only a failure's log has stand-ins already, and a run keeps its log however it ends.
  const log = proseWithStandIns(outcome.log, outcome.recording, wholeSource(version));
  return toEnding(outcome, run, log);
}
