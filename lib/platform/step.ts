// What a tool may ask of a run's journal. The journal itself is in `lib/triggers/runs/journal`.
import type pg from "pg";
import type { AuditInsert } from "@/lib/access/audit/audit-event";
import type { Data } from "@/lib/kernel/data/data";
import type { TransactionIdentity } from "./connections/driver";
import type { OwnStatement } from "./kv/kv-store";

/** The pool of Portico's own database, or one of its connections inside a transaction. */
export type Queryable = Pick<pg.ClientBase, "query">;

/**
 * How a write is settled when its run's server dies in the middle of it. Without one, a person
 * decides whether to send it again.
 *
 * - `resend`: making it twice does no more than making it once.
 * - `step`: the tool tells `context.step` before anything takes effect.
 */
export type Recovery = "resend" | "step";

/** What a PostgreSQL connection needs to find out later whether a transaction was committed. */
export type CommitProof = TransactionIdentity & { connection: string };

/** What `park` throws. The call has not failed. */
export class RunParked extends Error {
  override readonly name = "RunParked";
}

/** One call of a run. Let whatever these methods throw pass: it may be the end of the attempt. */
export interface Step {
  readonly runId: string;
  /** Tells this wait or write from the run's others. It is the same in every attempt. */
  readonly place: number;
  /** When the call was first made, which is earlier than now if it has parked. */
  readonly startedAt: number;
  /** The call has parked before. */
  readonly woken: boolean;

  /**
   * The gate calls it before each write. Unless the recovery is `step`, it stores the intent. The
   * write's audit row goes with the next entry that is stored.
   */
  intend(recovery?: Recovery, audit?: AuditInsert): Promise<void>;
  /** Commits `work` together with its result's entry. Inside `work`, use `db` alone. */
  commit(work: (db: Queryable) => Promise<Data>): Promise<Data>;
  /** The same in one round trip. Undefined means that the statement changed nothing. */
  commitStatement(write: OwnStatement): Promise<Data | undefined>;
  /**
   * Commits `work`, and ends the attempt. The same call is made again at `until`, or sooner if
   * someone sets the run's `wake_at`.
   */
  park(until: Date | null, work?: (db: Queryable) => Promise<unknown>): Promise<never>;
  /**
   * Stores what the call will give if the COMMIT that it is about to send succeeds. `sharesLog` says
   * that the COMMIT goes to the server that holds Portico's own database.
   */
  beforeCommit(proof: CommitProof, result: Data, sharesLog: boolean): Promise<void>;
}
