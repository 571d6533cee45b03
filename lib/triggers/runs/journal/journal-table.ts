import type { AuditInsert } from "@/lib/access/audit/audit-event";
import type { Sealer } from "@/lib/access/secrets/sealer";
import { DAY_MS } from "@/lib/kernel/base/time";
import { decodeData, encodeData } from "@/lib/kernel/data/encoding";
import { inSlices, type Work } from "@/lib/kernel/data/slices";
import type { Database } from "@/lib/kernel/db/database";
import { repeated } from "@/lib/kernel/db/kept-plans";
import { REVISIONS_SQL } from "@/lib/kernel/db/revisions";
import { decodeValue, type OwnStatement } from "@/lib/platform/kv/kv-store";
import type { Queryable } from "@/lib/platform/step";
import type { Entry } from "./entry";

/** One statement reads or writes about this much, so that others get their turn. */
export const BATCH_BYTES = 2 * 1024 * 1024;
const BATCH_ROWS = 2_000;
/** As long as a failure is kept. A run that can be resumed keeps its journal for longer. */
const KEPT_MS = 7 * DAY_MS;
const KEPT_TO_RESUME_MS = 30 * DAY_MS;
const SWEPT_AT_ONCE = 200;
const OWN_PARAMETERS = 9;

/** An entry as it is stored. */
export interface Row {
  number: number;
  sealed: Uint8Array;
  outcome?: string | null;
}

/** A row, with what has to be known of its entry before the script starts. */
export type Outline = Row & Pick<Entry, "tool" | "status" | "writes" | "clock" | "seed">;

/** Who is storing: an attempt that holds the run, or whoever has locked its row. */
export interface Holder {
  id: string;
  lease: string | null;
}

/** What commits with the rows, which saves each a round trip and a commit of its own. */
export interface Along {
  write?: OwnStatement;
  audit?: AuditInsert;
}

/** See `JournalWriter.flushAheadOfCommit`. */
export interface Laziness {
  /** The commit does not wait for the disk. */
  lazily?: boolean;
  /** The last row that was stored in that way. Nothing is stored if a crash has taken it. */
  lastLazy?: number;
}

export interface Stored {
  /** Null without a write, or when it changed nothing. */
  outcome: string | null;
  revisions: string | null;
}

export class LeaseLost extends Error {
  override readonly name = "LeaseLost";
}

/**
 * Stores rows, and makes `write` with them, if the lease is still held. The lock keeps a takeover
 * waiting until the commit, so the next attempt reads every entry that this one stored. The rows
 * travel as one binary value, which a list of them would not.
 */
function storing(write: OwnStatement | undefined, audit: AuditInsert | undefined): string {
  const first = (write?.values.length ?? 0) + 1;
  const [id, lease, blob, numbers, starts, lengths, last, lazily, lastLazy] = Array.from(
    { length: OWN_PARAMETERS },
    (_, offset) => `$${first + offset}`,
  );
  return `
    WITH fence AS (
      SELECT FROM script_runs WHERE id = ${id} AND lease IS NOT DISTINCT FROM ${lease}
        AND (lease IS NULL OR status = 'running')
        AND (${lastLazy}::int IS NULL OR (
          SELECT true FROM script_run_calls WHERE run_id = ${id} AND number = ${lastLazy}))
      FOR SHARE
    ), made (outcome) AS (${write?.text("EXISTS (SELECT FROM fence)") ?? "SELECT NULL::text FROM fence"}
    ), ${audit ? `audited AS (${audit.text(first + OWN_PARAMETERS)}),` : ""} stored AS (
      INSERT INTO script_run_calls (run_id, number, sealed, outcome)
      SELECT ${id}, number, substring(${blob}::bytea, start, length),
        CASE WHEN number = ${last} THEN outcome END
      FROM made, unnest(${numbers}::int[], ${starts}::int[], ${lengths}::int[])
        AS given (number, start, length)
      ON CONFLICT (run_id, number) DO UPDATE SET sealed = excluded.sealed, outcome = excluded.outcome)
    SELECT (SELECT outcome FROM made), (${REVISIONS_SQL}),
      CASE WHEN ${lazily} THEN set_config('synchronous_commit', 'off', true) END
    FROM fence`;
}

function reading(beyond: "<" | ">"): string {
  const order = `ORDER BY number ${beyond === "<" ? "DESC" : "ASC"}`;
  return `
    SELECT number, sealed, outcome FROM (
      SELECT *, sum(octet_length(sealed)) OVER (${order}) - octet_length(sealed) AS before
      FROM (SELECT * FROM script_run_calls WHERE run_id = $1 AND number ${beyond} $2
            ${order} LIMIT $3) page) measured
    WHERE before < ${BATCH_BYTES} ${order}`;
}

const READ = { asc: reading(">"), desc: reading("<") };

/** `wrote` then tells whoever would resume the run that its writes are no longer known. */
const SWEEP = `
  WITH old AS (
    UPDATE script_runs SET wrote = true WHERE id IN (
      SELECT id FROM script_runs JOIN script_run_calls ON run_id = id AND number = 1
      WHERE finished_at < $1 AND (finished_at < $2 OR status IN ('succeeded', 'cancelled'))
      LIMIT ${SWEPT_AT_ONCE} FOR NO KEY UPDATE OF script_runs SKIP LOCKED)
    RETURNING id)
  DELETE FROM script_run_calls USING old WHERE run_id = id`;

/** The stored journals. It checks no one's access. */
export class JournalTable {
  constructor(
    readonly db: Database,
    private readonly sealer: Sealer,
  ) {}

  seal(runId: string, number: number, entry: Entry): Row {
    return {
      number,
      sealed: this.sealer.seal("run_calls", `${runId}/${number}`, encodeData(entry)),
    };
  }

  open(runId: string, { number, sealed, outcome }: Row): Entry {
    const entry = decodeData<Entry>(this.sealer.open("run_calls", `${runId}/${number}`, sealed));
    if (outcome != null) entry.result = decodeValue(outcome);
    return entry;
  }

  /**
   * Throws `LeaseLost`. With a `write`, the last row is stored with that write's outcome. If the
   * write changes nothing, no row is stored.
   */
  async store(
    db: Queryable,
    { id, lease }: Holder,
    rows: readonly Row[],
    { write, audit, lazily = false, lastLazy }: Along & Laziness = {},
  ): Promise<Stored> {
    const lengths = rows.map(({ sealed }) => sealed.length);
    let end = 1;
    const starts = lengths.map((length) => (end += length) - length);
    const numbers = rows.map(({ number }) => number);
    const blob = Buffer.concat(rows.map(({ sealed }) => sealed));
    const own = write?.values ?? [];
    const text = storing(write, audit);
    const values = [...own, id, lease, blob, numbers, starts, lengths, numbers.at(-1)];
    values.push(lazily, lastLazy, ...(audit?.values ?? []));
    const [held] = (await db.query<Stored>(repeated(text, values))).rows;
    if (!held) throw new LeaseLost("Another attempt has taken over the run.");
    return held;
  }

  /** Call it in the transaction of a `store`, which checks the lease. */
  async dropAfter(db: Queryable, runId: string, number: number): Promise<void> {
    await db.query("DELETE FROM script_run_calls WHERE run_id = $1 AND number > $2", [
      runId,
      number,
    ]);
  }

  /** The rows beyond `from`. There may be fewer than `limit` though more follow. */
  async page(
    runId: string,
    order: "asc" | "desc",
    from: number | undefined,
    limit: number,
  ): Promise<Row[]> {
    const beyond = from ?? (order === "asc" ? 0 : 2 ** 31 - 1);
    return (await this.db.pool.query<Row>(READ[order], [runId, beyond, limit])).rows;
  }

  /** The whole journal. Its values stay sealed, and so compressed, until each is wanted. */
  async read(runId: string): Promise<Outline[]> {
    const outlines: Outline[] = [];
    for (;;) {
      const rows = await this.page(runId, "asc", outlines.length, BATCH_ROWS);
      if (rows.length === 0) return outlines;
      await inSlices(this.outline(runId, rows, outlines));
    }
  }

  async sweep(now: Date): Promise<void> {
    const limits = [KEPT_MS, KEPT_TO_RESUME_MS].map((ms) => new Date(now.getTime() - ms));
    const query = { text: SWEEP, values: limits, query_timeout: 300_000 };
    while ((await this.db.pool.query(query)).rowCount);
  }

  private *outline(runId: string, rows: readonly Row[], outlines: Outline[]): Work<void> {
    for (const row of rows) {
      if (row.number !== outlines.length + 1) throw new Error("The run's journal has a gap.");
      outlines.push(outlineOf(row, this.open(runId, row)));
      yield;
    }
  }
}

export function outlineOf(row: Row, { tool, status, writes, clock, seed }: Entry): Outline {
  return { ...row, tool, status, writes, clock, seed };
}

export function* inBatches(rows: readonly Row[]): Generator<Row[]> {
  let [batch, bytes]: [Row[], number] = [[], 0];
  for (const row of rows) {
    batch.push(row);
    bytes += row.sealed.length;
    if (bytes < BATCH_BYTES && batch.length < BATCH_ROWS) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
