import type { ErrorCode } from "@/lib/kernel/base/errors";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { encodeData } from "@/lib/kernel/data/encoding";
import { sameData } from "@/lib/kernel/data/equal";
import { SQL_BEGIN, SQL_COMMIT, SQL_ROLLBACK } from "@/lib/platform/declarations/sql";
import type { CommitProof } from "@/lib/platform/step";
import type { Past, Readings } from "@/lib/scripts/sandbox/contract";

export interface Call {
  tool: string;
  args: Data;
}

/** One call of a run. Stored rows depend on these names. */
export interface Entry extends Call {
  /**
   * Only a journal's last entry can have a status other than the first two.
   *
   * - `sending`: the write may have been made.
   * - `waiting`: the call has parked its run.
   * - `unmade`: nothing was sent. The entry only holds the readings that led to the call.
   */
  status: "succeeded" | "failed" | "sending" | "waiting" | "unmade";
  /** It is a write or a wait, and so must not be made twice. */
  writes?: true;
  result?: Data;
  error?: { code: ErrorCode; message: string; sqlstate?: string };
  /** It may be sent again: by its nature, or because a person has said so. */
  resend?: true;
  /** It failed in a way that leaves open whether it arrived, as a time-out does. */
  unsure?: true;
  /** With this, `result` is what the call gives if its transaction was committed. */
  proof?: CommitProof;
  startedAt: number;
  durationMs?: number;
  /** The script's readings of the clock since its previous call. */
  clock?: Readings;
  /** What its random numbers come from, once it has drawn any. */
  seed?: string;
  /** What people are shown of the call, once the run has handled a credential. */
  shown?: ShownValues;
}

export interface ShownValues {
  args: Data;
  result?: Data;
  error?: string;
  abridged: boolean;
}

export function isSettled({ status }: Pick<Entry, "status">): boolean {
  return status === "succeeded" || status === "failed";
}

export function isSql({ tool }: Pick<Call, "tool">): boolean {
  return tool.startsWith("sql_");
}

export function isSameCall(one: Call, other: Call): boolean {
  if (one.tool !== other.tool) return false;
  return encodeData(one.args) === encodeData(other.args) || sameData(one.args, other.args);
}

/** Gives the script what the call gave it the first time. */
export function outcomeOf({ error, result = null }: Entry): Data {
  if (error) throw new PorticoError(error.code, error.message, { sqlstate: error.sqlstate });
  return result;
}

/** Whether `platform.transaction` is open after this call. */
export function leavesOpen(entry: Pick<Entry, "tool" | "status">, wasOpen: boolean): boolean {
  if (!isSettled(entry)) return wasOpen;
  if (entry.tool === SQL_BEGIN.name) return wasOpen || entry.status === "succeeded";
  return wasOpen && entry.tool !== SQL_COMMIT.name && entry.tool !== SQL_ROLLBACK.name;
}

/** What a script's process needs to repeat these calls. */
export function pastOf(entries: readonly Pick<Entry, "status" | "clock" | "seed">[]): Past {
  return {
    calls: entries.filter(({ status }) => status !== "unmade").length,
    clock: entries.flatMap(({ clock }) => clock ?? []),
    seed: entries.at(-1)?.seed,
  };
}
