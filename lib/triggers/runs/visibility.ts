// Runs, schedules and outputs are listed for whoever sees their script. What a run read, printed or
// made is only for those who may use its version.
import { PorticoError } from "@/lib/kernel/base/errors";
import { HIDDEN, type Viewer } from "@/lib/scripts/projects/authority";
import type { RunDetail, RunSummary } from "./schemas";

function withoutValues<Run extends RunSummary>(run: Run): Run {
  const { error, waiting_for: wait } = run;
  // A signal's name is often made from data, as in `paid:1042`.
  const waiting_for = wait?.kind === "signal" ? { ...wait, name: "(hidden)" } : wait;
  return { ...run, waiting_for, error: error === null ? null : HIDDEN };
}

export async function shownSummary(mayUse: Viewer, run: RunSummary): Promise<RunSummary> {
  return (await mayUse(run.script_id, run.version)) ? run : withoutValues(run);
}

export async function shownDetail(mayUse: Viewer, run: RunDetail): Promise<RunDetail> {
  if (await mayUse(run.script_id, run.version)) return run;
  const { result, ...rest } = withoutValues(run);
  return { ...rest, args: null, log: HIDDEN, traceback: null, outputs: [] };
}

export function noSuchRun(): PorticoError {
  return new PorticoError("not_found", "There is no such run.");
}
