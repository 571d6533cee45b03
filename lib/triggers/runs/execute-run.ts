import type { DataDict } from "@/lib/kernel/data/dict";
import type { Revisions } from "@/lib/kernel/db/revisions";
import { MAX_RUN_CALLS, RUN_MEMORY_BYTES } from "@/lib/scripts/running/run-limits";
import type { RunOutcome, Script, Scripts, ScriptVersion } from "@/lib/scripts/types";
import { RUN_SOURCE } from "@/lib/scripts/activity/schemas";
import { wholeSource } from "@/lib/scripts/keeping/kept-recording";
import { Journal, type JournalParts } from "./journal/journal";
import { recover } from "./journal/recover";
import { Credentials } from "./journal/shown";
import type { OutputStore } from "./outputs/output-store";
import { runOutputs } from "./outputs/run-outputs";
import type { ClaimedRun, Ending, RunQueue } from "./run-queue";
import type { Stops } from "./worker";

interface ExecutionParts {
  scripts: Scripts;
  revisions: Revisions;
  queue: RunQueue;
  outputs: OutputStore;
  journals: JournalParts;
}

export function whyNotRunnable({ name, status }: Script): string | undefined {
  return status === "active" ? undefined : `The script ${name} is ${status}.`;
}

/** What is the same in every attempt of a run. */
export function requestOf(
  run: Pick<ClaimedRun, "id" | "function" | "fireTime" | "toolCall">,
  version: ScriptVersion,
  args: DataDict,
) {
  const fireTime = run.fireTime?.toISOString().replace(".000Z", "Z");
  return {
    version,
    function: run.function,
    kwargs: run.function === "main" && !run.toolCall ? undefined : args,
    readOnly: run.toolCall?.readOnly,
    memoryBytes: RUN_MEMORY_BYTES,
    maxCalls: MAX_RUN_CALLS,
    sessionId: run.id,
    run: { runId: run.id, params: args, fireTime, caller: run.toolCall?.caller },
  };
}

function toEnding(outcome: RunOutcome, run: ClaimedRun): Ending {
  const { log } = outcome;
  if (outcome.status === "succeeded") return { status: "succeeded", result: outcome.result, log };
  const { message, traceback, frames, deliberate } = outcome.error;
  switch (outcome.status) {
    case "cancelled":
      // The journal knows why it was stopped, and the queue whether someone has cancelled it.
      return { status: "queued", log };
    case "busy":
    case "killed":
      return { status: "queued", log, error: { message } };
    case "timeout": {
      const late = `It ran past its time limit of ${run.timeoutSeconds} s.`;
      return { status: "failed", log, error: { message: late, traceback, frames } };
    }
    default:
      return { status: "failed", log, error: { message, traceback, frames, deliberate } };
  }
}

/** Makes one attempt: it calls the run's function, which goes on from where its journal ends. */
export async function executeRun(
  { scripts, revisions, queue, outputs, journals }: ExecutionParts,
  run: ClaimedRun,
  stops: Stops,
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

  const stored = run.resumed ? await recover(journals.table, run, journals.didCommit) : [];
  if ("unknown" in stored) return { status: "interrupted", error: { message: stored.unknown } };

  const args = queue.argsOf(run);
  const credentials = new Credentials(wholeSource(version), args);
  const journal = new Journal(journals, run, stored, credentials, stops);
  const outcome = await scripts.call({
    ...requestOf(run, version, args),
    source: RUN_SOURCE,
    name: run.function,
    lane: "run",
    timeoutMs: journal.timeoutMs,
    signal: journal.signal,
    outputs: run.toolCall?.readOnly
      ? undefined
      : runOutputs(outputs, scripts.authority, run.id, version),
    beforeCall: () => journal.fresh(),
    journal,
  });
  return journal.close(toEnding(outcome, run));
}
