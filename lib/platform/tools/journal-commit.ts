import type { Data } from "@/lib/kernel/data/data";
import type { BeforeCommit } from "@/lib/platform/connections/driver";
import type { SqlResult } from "@/lib/platform/connections/sql/result";
import type { Step } from "../step";

/** In a run, tells the journal of the write that is about to take effect, and what it will give. */
export function journaling(
  step: Step | undefined,
  connection: string,
  resultOf: (results: SqlResult[]) => Data,
): BeforeCommit | undefined {
  if (!step) return undefined;
  return (identity, results, sharesLog = false) =>
    identity
      ? step.beforeCommit({ ...identity, connection }, resultOf(results), sharesLog)
      : step.intend();
}
