import { messageOf } from "@/lib/kernel/base/errors";
import { failure, type JobOutcome } from "@/lib/engine/executor/job";
import type { FileNotes } from "../sandbox/contract";
import type { Access } from "./access";
import { writeFile } from "./file-calls";

/** Writes what a script left in files that it never closed. If that fails, so has the script. */
export async function finishWrites(outcome: JobOutcome, access: Access): Promise<JobOutcome> {
  const faults: string[] = [];
  for (const [file, content] of (outcome.notes as FileNotes | undefined)?.unwritten ?? []) {
    await writeFile(access, file, content, "a").catch((error: unknown) => {
      faults.push(`'${file}' was left open, and could not be written: ${messageOf(error)}`);
    });
  }
  if (faults.length === 0) return outcome;
  const answeredEarly = (outcome.notes as FileNotes).result !== undefined;
  if (outcome.status !== "succeeded" && !answeredEarly) faults.unshift(outcome.fault.message);
  return { ...failure("failed", faults.join("\n")), log: outcome.log };
}
