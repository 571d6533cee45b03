import { randomUUID } from "node:crypto";
import type pg from "pg";
import type { Clock } from "@/lib/kernel/base/clock";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import type { DataDict } from "@/lib/kernel/data/dict";
import { encodeData } from "@/lib/kernel/data/encoding";
import type { RunError } from "@/lib/scripts/types";
import type { RunStatus, RunTrigger } from "./schemas";
import type { SealedRuns } from "./sealed-runs";

/** Measured on the database's clock, so that replicas whose clocks differ agree on who has died. */
const LEASE = "now() + interval '15 seconds'";
const MAX_ATTEMPTS = 3;
const MAX_QUEUED_PER_SCRIPT = 10_000;

const CLAIMED = `
  id, script_id AS "scriptId", version, trigger, sealed_args AS "sealedArgs", fire_time AS "fireTime",
  timeout_seconds AS "timeoutSeconds"`;

export interface NewRun {
  scriptId: string;
  version: number;
  trigger: RunTrigger;
  requestedBy: string;
  args: DataDict;
  timeoutSeconds: number;
}

export interface ClaimedRun extends Omit<NewRun, "requestedBy" | "args"> {
  id: string;
  sealedArgs: Uint8Array;
  fireTime: Date | null;
}

export type StoredError = Pick<RunError, "message"> &
  Partial<Pick<RunError, "traceback" | "frames">>;

export interface Ending {
  status: Extract<RunStatus, "succeeded" | "failed" | "cancelled" | "interrupted">;
  result?: Data;
  log?: string;
  error?: StoredError;
}

/** A run that has ended, and whether another attempt has taken its place. */
export interface EndedRun extends ClaimedRun {
  status: Ending["status"];
  retried: boolean;
}

export const REPLICA_DIED = "The server that was running it stopped.";

/**
 * Ends the running rows that `which` selects. In the same statement it queues again each one that
 * was interrupted before it wrote anything, unless its schedule is already due to fire anew.
 */
function endRuns(which: string): string {
  return `
    WITH ended AS (
      UPDATE script_runs
      SET status = CASE WHEN cancelled_by IS NOT NULL AND $2 = 'interrupted' THEN 'cancelled' ELSE $2 END,
        finished_at = $1, lease_until = NULL, sealed_report = $3, sealed_error = $4, error = $5
      WHERE status = 'running' AND sealed_args IS NOT NULL AND ${which} RETURNING *
    ), retries AS (
      INSERT INTO script_runs (id, script_id, version, trigger, requested_by, sealed_args, fire_time,
        timeout_seconds, status, attempt, retry_of, queued_at)
      SELECT gen_random_uuid(), script_id, version, trigger, requested_by, sealed_args, fire_time,
        timeout_seconds, 'queued', attempt + 1, id, $1
      FROM ended
      WHERE status = 'interrupted' AND NOT wrote AND attempt < ${MAX_ATTEMPTS} AND NOT EXISTS (
        SELECT FROM script_schedules due
        WHERE trigger = 'schedule' AND due.script_id = ended.script_id AND next_fire_at <= $1)
      RETURNING retry_of
    )
    SELECT ${CLAIMED}, status, id IN (SELECT retry_of FROM retries) AS retried FROM ended`;
}

/** The durable queue. Each step is one statement, so replicas need no other coordination. */
export class RunQueue {
  constructor(
    private readonly pool: pg.Pool,
    private readonly sealed: SealedRuns,
    private readonly clock: Clock,
  ) {}

  async add(run: NewRun): Promise<string> {
    const id = randomUUID();
    const { scriptId, version, trigger, requestedBy, args, timeoutSeconds } = run;
    const { rowCount } = await this.pool.query(
      `INSERT INTO script_runs (id, script_id, version, trigger, requested_by, sealed_args,
         timeout_seconds, status, queued_at)
       SELECT $1, $2, $3, $4, $5, $6, $7, 'queued', $8
       WHERE (SELECT count(*) FROM script_runs WHERE status = 'queued' AND script_id = $2) < $9`,
      [
        id,
        scriptId,
        version,
        trigger,
        requestedBy,
        this.sealed.sealArgs(scriptId, args),
        timeoutSeconds,
        this.now(),
        MAX_QUEUED_PER_SCRIPT,
      ],
    );
    if (rowCount) return id;
    throw new PorticoError("rate_limited", "This script already has 10,000 runs waiting.", {
      retryAfterSeconds: 10,
    });
  }

  /** Scheduled runs go first, so that a long queue does not make them late. */
  async claim(count: number): Promise<ClaimedRun[]> {
    const { rows } = await this.pool.query<ClaimedRun>(
      `WITH next AS MATERIALIZED (
         SELECT id AS chosen FROM script_runs WHERE status = 'queued' AND sealed_args IS NOT NULL
         ORDER BY fire_time NULLS LAST, sequence LIMIT $2 FOR UPDATE SKIP LOCKED)
       UPDATE script_runs SET status = 'running', started_at = $1, lease_until = ${LEASE}
       FROM next WHERE id = chosen RETURNING ${CLAIMED}`,
      [this.now(), count],
    );
    return rows;
  }

  argsOf(run: ClaimedRun): DataDict {
    return this.sealed.openArgs(run);
  }

  /** Tells which runs may go on: the rest have been cancelled, deleted or given up for dead. */
  async renew(ids: readonly string[]): Promise<Set<string>> {
    const { rows } = await this.pool.query<{ id: string; wanted: boolean }>(
      `UPDATE script_runs SET lease_until = ${LEASE} WHERE id = ANY($1) AND status = 'running'
       RETURNING id, cancelled_by IS NULL AS wanted`,
      [ids],
    );
    return new Set(rows.filter((row) => row.wanted).map((row) => row.id));
  }

  /** Throws if the run is no longer this replica's, since its retry may be making the same write. */
  async markWrote(id: string): Promise<void> {
    const { rowCount } = await this.pool.query(
      "UPDATE script_runs SET wrote = true WHERE id = $1 AND status = 'running'",
      [id],
    );
    if (!rowCount)
      throw new PorticoError("conflict", "This run has been ended, and may not write.");
  }

  /** Undefined when another replica had already given the run up. */
  async end(
    id: string,
    { status, result, log = "", error }: Ending,
  ): Promise<EndedRun | undefined> {
    const report = { result, traceback: error?.traceback, frames: error?.frames };
    const { rows } = await this.pool.query<EndedRun>(endRuns("id = $6"), [
      this.now(),
      status,
      this.sealed.sealReport(id, { ...report, log: log.replaceAll("\0", "\uFFFD") }),
      error && this.sealed.sealError(id, error.message),
      null,
      id,
    ]);
    return rows[0];
  }

  /** Ends the runs whose lease has lapsed, or with `all`, every one that is marked as running. */
  async endAbandoned(all: boolean): Promise<EndedRun[]> {
    const error = encodeData({ message: REPLICA_DIED });
    const values = [this.now(), "interrupted", null, null, error, all];
    return (await this.pool.query<EndedRun>(endRuns("($6 OR lease_until < now())"), values)).rows;
  }

  /** A queued run ends here; a running one is stopped by its replica. False if it had ended. */
  async cancel(id: string, by: string): Promise<boolean> {
    const { rowCount } = await this.pool.query(
      `UPDATE script_runs SET cancelled_by = $2,
         status = CASE status WHEN 'queued' THEN 'cancelled' ELSE status END,
         finished_at = CASE status WHEN 'queued' THEN $3::timestamptz END
       WHERE id = $1 AND status IN ('queued', 'running')`,
      [id, by, this.now()],
    );
    return Boolean(rowCount);
  }

  private now(): Date {
    return new Date(this.clock.now());
  }
}
