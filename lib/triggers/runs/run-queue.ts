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
const LEASE_LENGTH = "interval '15 seconds'";
const LEASE = `now() + ${LEASE_LENGTH}`;
/** A run that takes its server down with it must not do so for ever. */
const MAX_STALLS = 10;
const MAX_QUEUED_PER_SCRIPT = 10_000;

const CLAIMED = `
  id, script_id AS "scriptId", version, trigger, sealed_args AS "sealedArgs", fire_time AS "fireTime",
  timeout_seconds AS "timeoutSeconds", lease, used_ms AS "usedMs", stalls,
  progress IS NOT NULL AS resumed`;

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
  /** This attempt's token. */
  lease: string;
  usedMs: number;
  stalls: number;
  /** An earlier attempt may have left a journal. */
  resumed: boolean;
}

export type StoredError = Pick<RunError, "message"> &
  Partial<Pick<RunError, "traceback" | "frames">>;

type FinalStatus = Extract<RunStatus, "succeeded" | "failed" | "cancelled" | "interrupted">;

/** How an attempt ended. After `queued` or `waiting`, a later one goes on from the journal. */
export interface Ending {
  status: FinalStatus | "queued" | "waiting";
  result?: Data;
  /** Without one, the run keeps the log that it has. */
  log?: string;
  /** With `queued`, it tells of the fault that cut the attempt short. */
  error?: StoredError;
  /** With `waiting`: when to go on, unless something wakes it sooner. */
  wakeAt?: Date | null;
  /** What the attempt used of the run's time limit. */
  usedMs?: number;
}

/** A run that has ended, and whether it will be tried again by itself. */
export interface EndedRun extends ClaimedRun {
  status: FinalStatus;
  retried: boolean;
}

export const REPLICA_DIED = "The server that was running it stopped.";

/**
 * Ends the attempts that `which` selects, and gives the runs that have ended with them. `$2` is the
 * status that the attempt asks for, and `$6` says that a fault cut it short.
 */
function endAttempts(which: string, usedMs: string): string {
  return `
    WITH held AS (
      SELECT id AS chosen, cancelled_by IS NOT NULL AS unwanted, wrote AS unjournaled, reached,
        CASE WHEN reached > coalesce(progress, 0) THEN 0 ELSE stalls END + $6::boolean::int AS stalled
      FROM script_runs, LATERAL (
        SELECT CASE WHEN $2 = 'succeeded' THEN 0 ELSE (SELECT coalesce(max(number), 0)
          FROM script_run_calls WHERE run_id = script_runs.id) END AS reached) journal
      WHERE status = 'running' AND sealed_args IS NOT NULL AND ${which}
    ), decided AS (
      SELECT *, CASE
        WHEN $2 IN ('succeeded', 'failed') THEN $2
        WHEN unwanted THEN 'cancelled'
        WHEN $2 = 'queued' AND (unjournaled OR stalled >= ${MAX_STALLS}) THEN 'interrupted'
        ELSE $2 END AS next
      FROM held
    ), ended AS (
      UPDATE script_runs SET status = next, lease = NULL, lease_until = NULL,
        stalls = stalled, progress = reached, used_ms = used_ms + ${usedMs},
        wake_at = CASE WHEN next = 'waiting' THEN least(wake_at, $7) END,
        finished_at = CASE WHEN next NOT IN ('queued', 'waiting') THEN $1::timestamptz END,
        sealed_report = coalesce($3, sealed_report),
        sealed_error = CASE WHEN next <> 'queued' THEN $4::bytea END,
        error = CASE WHEN next <> 'queued' THEN $5 END
      FROM decided WHERE id = chosen RETURNING script_runs.*
    )
    SELECT ${CLAIMED}, status, false AS retried FROM ended WHERE finished_at IS NOT NULL`;
}

const END_OWN = endAttempts("id = $8 AND lease = $9 FOR NO KEY UPDATE OF script_runs", "$10");
/** A replica that hangs while it holds a row must not hold up the recovery of the others. */
const END_ABANDONED = endAttempts(
  "($8 OR lease_until < now()) FOR NO KEY UPDATE OF script_runs SKIP LOCKED",
  `greatest(0, 1000 * extract(epoch FROM lease_until - ${LEASE_LENGTH} - claimed_at))`,
);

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
       UPDATE script_runs SET status = 'running', started_at = coalesce(started_at, $1),
         lease = gen_random_uuid(), claimed_at = now(), lease_until = ${LEASE}, wake_at = NULL
       FROM next WHERE id = chosen RETURNING ${CLAIMED}`,
      [this.now(), count],
    );
    return rows;
  }

  argsOf(run: ClaimedRun): DataDict {
    return this.sealed.openArgs(run);
  }

  /** Gives the leases whose runs may go on: the rest were cancelled, deleted or taken over. */
  async renew(runs: readonly ClaimedRun[]): Promise<Set<string>> {
    const { rows } = await this.pool.query<{ lease: string; wanted: boolean }>(
      `UPDATE script_runs SET lease_until = ${LEASE}
       WHERE id = ANY($1) AND lease = ANY($2) AND status = 'running'
       RETURNING lease, cancelled_by IS NULL AS wanted`,
      [runs.map((run) => run.id), runs.map((run) => run.lease)],
    );
    return new Set(rows.filter((row) => row.wanted).map((row) => row.lease));
  }

  /** Throws if the run is no longer this attempt's, since another may be making the same write. */
  async markWrote({ id, lease }: ClaimedRun): Promise<void> {
    const { rowCount } = await this.pool.query(
      "UPDATE script_runs SET wrote = true WHERE id = $1 AND lease = $2 AND status = 'running'",
      [id, lease],
    );
    if (!rowCount)
      throw new PorticoError("conflict", "This run has been ended, and may not write.");
  }

  /** Undefined when the run is to go on, or when another replica had already taken it over. */
  async end({ id, lease }: ClaimedRun, ending: Ending): Promise<EndedRun | undefined> {
    const { status, result, log, error, wakeAt, usedMs = 0 } = ending;
    const report = { result, traceback: error?.traceback, frames: error?.frames };
    const { rows } = await this.pool.query<EndedRun>(END_OWN, [
      this.now(),
      status,
      log === undefined
        ? null
        : this.sealed.sealReport(id, { ...report, log: log.replaceAll("\0", "\uFFFD") }),
      error && this.sealed.sealError(id, error.message),
      null,
      status === "queued" && error !== undefined,
      wakeAt,
      id,
      lease,
      Math.round(usedMs),
    ]);
    return rows[0];
  }

  /**
   * Queues again the runs whose lease has lapsed, or with `all`, every one that is marked as
   * running. It gives those that ended instead.
   */
  async endAbandoned(all: boolean): Promise<EndedRun[]> {
    const error = encodeData({ message: REPLICA_DIED });
    const values = [this.now(), "queued", null, null, error, true, null, all];
    return (await this.pool.query<EndedRun>(END_ABANDONED, values)).rows;
  }

  /** Queues the waiting runs whose time has come. */
  async wakeDue(): Promise<void> {
    await this.pool.query(
      `UPDATE script_runs SET status = 'queued', wake_at = NULL WHERE id IN (
         SELECT id FROM script_runs WHERE wake_at <= $1 AND status = 'waiting'
         FOR NO KEY UPDATE SKIP LOCKED)`,
      [this.now()],
    );
  }

  /** A running run is stopped by its replica, and any other ends here. False if it had ended. */
  async cancel(id: string, by: string): Promise<boolean> {
    const { rowCount } = await this.pool.query(
      `UPDATE script_runs SET cancelled_by = $2, wake_at = NULL,
         status = CASE status WHEN 'running' THEN status ELSE 'cancelled' END,
         finished_at = CASE WHEN status <> 'running' THEN $3::timestamptz END
       WHERE id = $1 AND status IN ('queued', 'running', 'waiting', 'interrupted')`,
      [id, by, this.now()],
    );
    return Boolean(rowCount);
  }

  private now(): Date {
    return new Date(this.clock.now());
  }
}
