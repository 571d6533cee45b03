import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import { RESULT_TOO_LARGE } from "@/lib/engine/executor/job";
import type { CallContext } from "@/lib/platform/tool";
import { callerOf } from "@/lib/scripts/running/caller";
import type { ScriptCall } from "@/lib/scripts/running/calls";
import type { RunFailure, Scripts, ScriptVersion } from "@/lib/scripts/types";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import { DEFAULT_TIMEOUT_SECONDS } from "./declaration";
import type { Accepted } from "./registration";

export interface FunctionRunner {
  scripts: Scripts;
  log: Logger;
  /** Counts a call that never reached its function. */
  countRefused(declared: Accepted): void;
}

/** The caller reads what the script said with `fail`, and of any other error only its kind. */
function toldToCaller(tool: Accepted, outcome: RunFailure, requestId: string): PorticoError {
  const { name, readOnly, timeoutSeconds } = tool;
  switch (outcome.status) {
    case "timeout":
      return new PorticoError(
        "timeout",
        `${name} timed out after ${timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS} s, and was stopped.`,
      );
    case "memory":
      return new PorticoError("unavailable", `${name} held too much memory, and was stopped.`);
    case "cancelled":
      return new PorticoError("unavailable", "The call was cancelled.");
    case "busy":
      return new PorticoError(
        "unavailable",
        `The server is too busy to run ${name}. Retry in a second.`,
      );
    case "killed":
      return new PorticoError(
        "unavailable",
        `${name} was interrupted, and may have done part of its work.`,
      );
    case "failed": {
      if (outcome.outage) {
        return new PorticoError(
          "unavailable",
          `${name} could not use the database, and may have done part of its work. Retry shortly.`,
        );
      }
      if (outcome.error.deliberate) return new PorticoError("internal", outcome.error.message);
      if (outcome.error.message === RESULT_TOO_LARGE) {
        return new PorticoError("internal", `${name} ran. ${RESULT_TOO_LARGE}`);
      }
      const triedToWrite = readOnly && outcome.recording.calls.at(-1)?.error?.includes("read-only");
      const how = triedToWrite ? "is declared read-only, and its write was refused" : "failed";
      return new PorticoError(
        "internal",
        `${name} ${how}. Its owner can see more under request ${requestId}.`,
      );
    }
  }
}

/** Runs a declared function as its script's principal. */
export async function runFunction(
  { scripts, log, countRefused }: FunctionRunner,
  call: { tool: Accepted; version: ScriptVersion; kwargs: DataRecord } & Pick<ScriptCall, "judge">,
  { actor, sessionId, signal }: CallContext,
): Promise<Data> {
  const { tool, version, kwargs, judge } = call;
  const { name, functionName } = tool;
  const outcome = await scripts.call({
    source: tool.kind ?? "tool",
    judge,
    name,
    version,
    function: functionName,
    kwargs,
    lane: "live",
    fairnessKey: `tool:${name}`,
    timeoutMs: (tool.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS) * 1000,
    readOnly: tool.readOnly ?? false,
    run: { caller: callerOf(actor) },
    signal,
    sessionId,
  });
  if (outcome.status === "succeeded") return outcome.result;
  if (outcome.status === "busy") countRefused(tool);
  if (outcome.status !== "busy" && outcome.status !== "cancelled") {
    const { traceback } = outcome.error;
    log.warn({ tool: name, request_id: sessionId, traceback }, "A tool failed");
  }
  throw toldToCaller(tool, outcome, sessionId);
}
