// Settles the end of a journal that a crash has left in doubt.
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Connections } from "@/lib/platform/connections/connections";
import type { CommitProof } from "@/lib/platform/step";
import { type Entry, leavesOpen } from "./entry";
import { type Holder, type JournalTable, type Outline, outlineOf } from "./journal-table";
import { inTransaction } from "./journal-writer";
import { quoteEntry } from "./shown";

const MAY_PASS = new Set(["unavailable", "timeout"]);

/** Undefined when the database can no longer tell. It throws when it cannot be asked. */
export type DidCommit = (proof: CommitProof) => Promise<boolean | undefined>;

export function commitChecker(connections: Connections): DidCommit {
  return async (proof) => {
    try {
      const connection = await connections.open(proof.connection, "sql", "portico");
      return await connection.use(undefined, async (sql, signal) => sql.didCommit?.(proof, signal));
    } catch (error) {
      // Any other refusal, such as that of a connection that has been deleted, will not pass.
      if (!(error instanceof PorticoError) || MAY_PASS.has(error.code)) throw error;
      return undefined;
    }
  };
}

/** What became of a write whose entry has a proof. Without an answer, the proof is dropped. */
export async function settled(entry: Entry, didCommit: DidCommit): Promise<Entry> {
  if (entry.status !== "sending" || !entry.proof) return entry;
  const committed = await didCommit(entry.proof);
  if (committed) return { ...entry, status: "succeeded" };
  const shown = entry.shown && { ...entry.shown, result: undefined };
  const bare = { ...entry, proof: undefined, result: undefined, shown };
  return committed === false ? { ...bare, resend: true } : bare;
}

export function isUnknown({ status, resend, proof, unsure }: Entry): boolean {
  return unsure || (status === "sending" && !resend && !proof);
}

export function describeUnknown(number: number, entry: Entry): string {
  return `Portico cannot tell whether call ${number} was made: ${quoteEntry(entry)}`;
}

/** Where the transaction that is open at the end of these entries began. */
export function openedAt(outlines: readonly Outline[]): Outline | undefined {
  let begin: Outline | undefined;
  for (const outline of outlines) {
    begin = leavesOpen(outline, begin !== undefined) ? (begin ?? outline) : undefined;
  }
  return begin;
}

/**
 * Gives the journal that an attempt can go on from, or else why a person must decide. A last entry
 * that is still `sending` is one to send again.
 */
export async function recover(
  table: JournalTable,
  run: Holder,
  didCommit: DidCommit,
): Promise<Outline[] | { unknown: string }> {
  const outlines = await table.read(run.id);
  async function endWith(number: number, entry: Entry): Promise<void> {
    const row = table.seal(run.id, number, entry);
    await inTransaction(table.db.pool, async (db) => {
      await table.store(db, run, [row]);
      await table.dropAfter(db, run.id, number);
    });
    outlines.splice(number - 1, Infinity, outlineOf(row, entry));
  }

  const last = outlines.at(-1);
  if (last?.status === "sending") {
    const stored = table.open(run.id, last);
    const entry = await settled(stored, didCommit);
    if (entry !== stored) await endWith(last.number, entry);
    if (isUnknown(entry)) return { unknown: describeUnknown(last.number, entry) };
  }
  // A transaction that was not committed has left nothing behind, and is made again from its start.
  const begin = openedAt(outlines);
  if (begin) {
    const entry = table.open(run.id, begin);
    await endWith(begin.number, { ...entry, status: "sending", resend: true, result: undefined });
  }
  return outlines;
}
