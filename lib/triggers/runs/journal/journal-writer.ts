import type pg from "pg";
import type { AuditInsert } from "@/lib/access/audit/audit-event";
import type { Data } from "@/lib/kernel/data/data";
import { END_IF_ABANDONED } from "@/lib/kernel/db/database";
import type { OwnStatement } from "@/lib/platform/kv/kv-store";
import type { Queryable } from "@/lib/platform/step";
import type { Entry } from "./entry";
import {
  type Along,
  BATCH_BYTES,
  type Holder,
  type Laziness,
  type JournalTable,
  type Row,
} from "./journal-table";

const BACKLOG_ROWS = 1_000;

/** A replica that hangs in here holds the run's row, so the database is told to give up on it. */
export async function inTransaction<Result>(
  pool: pg.Pool,
  work: (db: Queryable) => Promise<Result>,
): Promise<Result> {
  const client = await pool.connect();
  let isBroken = false;
  try {
    await client.query(`BEGIN; ${END_IF_ABANDONED}`);
    const result = await work(client);
    await client.query("COMMIT");
    return result;
  } catch (error) {
    await client.query("ROLLBACK").catch(() => (isBroken = true));
    throw error;
  } finally {
    client.release(isBroken);
  }
}

/**
 * Stores one attempt's entries. Those that can be lost wait here, and go with the next that cannot.
 * One statement is under way at a time, so the stored journal never has a gap.
 */
export class JournalWriter {
  /** The audit row of the write that is under way. */
  audit: AuditInsert | undefined;
  /** The configuration's revisions as the last statement found them, and when it was sent. */
  lastSeen: { revisions: string | null; at: number } | undefined;
  private readonly waiting = new Map<number, Row>();
  private waitingBytes = 0;
  private latest: Promise<unknown> = Promise.resolve();
  private lastLazy: number | undefined;

  constructor(
    private readonly table: JournalTable,
    private readonly run: Holder,
    /** The size of the whole journal. */
    public bytes: number,
    /** How many entries earlier attempts have stored. */
    private readonly inherited: number,
  ) {}

  get isBacklogged(): boolean {
    return this.waitingBytes > BATCH_BYTES || this.waiting.size >= BACKLOG_ROWS;
  }

  get isEmpty(): boolean {
    return this.waiting.size === 0;
  }

  /** It replaces an earlier entry with the same number. */
  add(number: number, entry: Entry): void {
    const row = this.seal(number, entry);
    this.waiting.set(number, row);
    this.waitingBytes += row.sealed.length;
  }

  /** With nothing to store, it still checks the lease. */
  flush(): Promise<unknown> {
    return this.inTurn(async (rows) => {
      await this.store(this.table.db.pool, rows);
      this.forget(rows);
    });
  }

  /**
   * Like `flush`, for the intent of a COMMIT on the server that holds the journal. It does not wait
   * for the disk: a server has one log, so that COMMIT cannot outlast a crash unless these rows do.
   *
   * A COMMIT that fails, or has written nothing, flushes no log. A crash can then take the rows from
   * under an attempt that goes on. So every later store looks for row `number`, and without it ends
   * the attempt as a lost lease does. A row of an earlier attempt would prove nothing.
   */
  flushAheadOfCommit(number: number): Promise<unknown> {
    if (number <= this.inherited) return this.flush();
    return this.inTurn(async (rows) => {
      await this.store(this.table.db.pool, rows, { lazily: true });
      this.lastLazy = number;
      this.forget(rows);
    });
  }

  /** Gives null, and stores nothing, if the write found nothing to change. */
  storeWithStatement(number: number, entry: Entry, write: OwnStatement): Promise<string | null> {
    return this.inTurn(async (rows) => {
      const all = [...rows, this.seal(number, entry)];
      const outcome = await this.store(this.table.db.pool, all, { write });
      if (outcome !== null) this.forget(rows);
      return outcome;
    });
  }

  storeWithWork(
    number: number,
    work: (db: Queryable) => Promise<Data>,
    entryOf: (result: Data) => Entry,
  ): Promise<Data> {
    return this.inTurn(async (rows) => {
      const result = await inTransaction(this.table.db.pool, async (db) => {
        const given = await work(db);
        await this.store(db, [...rows, this.seal(number, entryOf(given))]);
        return given;
      });
      this.forget(rows);
      return result;
    });
  }

  private async store(db: Queryable, rows: Row[], how?: Along & Laziness): Promise<string | null> {
    const [{ audit, lastLazy }, at] = [this, performance.now()];
    const { outcome, revisions } = await this.table.store(db, this.run, rows, {
      ...how,
      audit,
      lastLazy,
    });
    if (this.audit === audit) this.audit = undefined;
    this.lastSeen = { revisions, at };
    return outcome;
  }

  private seal(number: number, entry: Entry): Row {
    const row = this.table.seal(this.run.id, number, entry);
    // An intent is replaced by its outcome, and is not counted beside it.
    if (entry.status !== "sending") this.bytes += row.sealed.length;
    return row;
  }

  private inTurn<Result>(store: (rows: Row[]) => Promise<Result>): Promise<Result> {
    const storing = this.latest.then(() => store([...this.waiting.values()]));
    this.latest = storing.catch(() => {});
    return storing;
  }

  private forget(stored: readonly Row[]): void {
    for (const row of stored) {
      if (this.waiting.get(row.number) === row) this.waiting.delete(row.number);
    }
    this.waitingBytes = 0;
  }
}
