// Decides what of a journal stands when a person resumes its run, and what is made again.
import { dictGet, isDict } from "@/lib/kernel/data/dict";
import { HTTP_REQUEST } from "@/lib/platform/declarations/http";
import { SQL_COMMIT } from "@/lib/platform/declarations/sql";
import { type Entry, isSql, leavesOpen } from "./entry";
import type { Outline } from "./journal-table";

/** The numbers of the calls that have had their effect, and so must not be made again. */
export function madeWrites(outlines: readonly Outline[]): Set<number> {
  const made = new Set<number>();
  let transaction: Outline[] | undefined;
  for (const outline of outlines) {
    const { number, tool, status, writes } = outline;
    if (leavesOpen(outline, transaction !== undefined)) {
      (transaction ??= []).push(outline);
      continue;
    }
    if (tool === SQL_COMMIT.name && status === "succeeded") {
      // Inside a transaction, even a query may write.
      for (const each of transaction ?? []) if (isSql(each)) made.add(each.number);
    }
    transaction = undefined;
    if (writes && (status === "succeeded" || status === "waiting")) made.add(number);
  }
  return made;
}

/** `platform.http` raises no error for such an answer, but a script that fails on it next does. */
export function wasRefused({ tool, result = null }: Entry): boolean {
  return tool === HTTP_REQUEST.name && isDict(result) && Number(dictGet(result, "status")) >= 400;
}

/**
 * Stands in for the calls that are dropped. If the first of their writes may have arrived, it holds
 * the readings that led to it, so that an idempotency key made from them comes out the same.
 */
export function carryOver(dropped: readonly Entry[]): Entry | undefined {
  const [first] = dropped;
  if (!first) return undefined;
  const write = dropped.findIndex(({ writes }) => writes);
  const { resend, unsure, status } = dropped[write] ?? {};
  const leading = resend || unsure || status === "sending" ? dropped.slice(0, write + 1) : [];
  return {
    tool: first.tool,
    args: null,
    status: "unmade",
    startedAt: first.startedAt,
    clock: leading.flatMap(({ clock }) => clock ?? []),
    seed: dropped.at(-1)?.seed,
  };
}
