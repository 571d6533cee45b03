import type pg from "pg";
import type { Clock } from "@/lib/kernel/base/clock";
import type { Data } from "@/lib/kernel/data/data";
import type { DataDict } from "@/lib/kernel/data/dict";
import { encodeData } from "@/lib/kernel/data/encoding";
import { repeated } from "@/lib/kernel/db/kept-plans";
import type { RunError } from "@/lib/scripts/types";
import type { RunToolCall } from "./intake";
import type { RunStatus, RunTrigger } from "./schemas";
import type { SealedRuns } from "./sealed-runs";

/** Measured on the database's clock, so that replicas whose clocks differ agree on who has died. */
const LEASE_LENGTH = "interval '15 seconds'";
export const LEASE = `now() + ${LEASE_LENGTH}`;
/** A run that takes its server down with it must not do so for ever. */
const MAX_STALLS = 10;
const FIRST_RETRY_MS = 2_000;
const LONGEST_RETRY_MS = 3_600_000;
/** Few enough that others get their turn on the embedded database's one connection. */
const WOKEN_AT_ONCE = 500;

export const CLAIMED = `
  id, script_id AS "scriptId", version, trigger, sealed_args AS "sealedArgs", fire_time AS "fireTime",
  timeout_seconds AS "timeoutSeconds", lease, used_ms AS "usedMs", stalls,
  progress IS NOT NULL AS resumed, function, attempt, retries, tool_call AS "toolCall"`;

export interface ClaimedRun {
  id: string;
  scriptId: string;
  version: number;
  trigger: RunTrigger;
  function: string;
  timeoutSeconds: number;
  /** It counts fresh starts, of which `retries` may follow the first. */
  attempt: number;
  retries: number;
  sealedArgs: Uint8Array;
  fireTime: Date | null;
  toolCall: RunToolCall | null;
  /** This attempt's token. */
  lease: string;
  usedMs: number;
  stalls: number;
  /** An earlier attempt may have left a journal. */
  resumed: boolean;
}

export type StoredError = Pick<RunError, "message"> &
  Partial<Pick<RunError, "traceback" | "frames" | "deliberate">>;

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

/** The run keeps its id, which its callers hold. Its signals answer its waits once more. */
const START_AFRESH = `
  WITH again AS (
    UPDATE script_runs SET status = 'queued', attempt = attempt + 1, wake_at = $3, lease = NULL,
      lease_until = NULL, used_ms = 0, stalls = 0, progress = NULL, wrote = false,
      sealed_report = $4, sealed_error = $5
    WHERE id = $1 AND lease = $2 AND status = 'running' AND cancelled_by IS NULL RETURNING id
  ), calls AS (DELETE FROM script_run_calls WHERE run_id IN (SELECT id FROM again)),
  signals AS (UPDATE script_run_signals SET taken = false WHERE run_id IN (SELECT id FROM again))
  SELECT FROM again`;

/** A delayed run that a restore has interrupted keeps its `wake_at` for when it is resumed. */
const MAY_WAKE = "status NOT IN ('running', 'interrupted')";

const WAKE_DUE = `
  WITH woken AS (
    UPDATE script_runs SET status = 'queued', wake_at = NULL WHERE id = ANY(ARRAY(
      SELECT id FROM script_runs WHERE wake_at <= $1 AND ${MAY_WAKE}
      ORDER BY wake_at LIMIT ${WOKEN_AT_ONCE} FOR NO KEY UPDATE SKIP LOCKED)) RETURNING id)
  SELECT wake_at AS next FROM script_runs
  WHERE wake_at IS NOT NULL AND ${MAY_WAKE} AND id NOT IN (SELECT id FROM woken)
  ORDER BY wake_at LIMIT 1`;

/** It doubles with each attempt. The jitter keeps runs that failed together from returning together. */
export function retryDelayMs(attempt: number, random = Math.random()): number {
  return Math.min(FIRST_RETRY_MS * 2 ** (attempt - 1), LONGEST_RETRY_MS) * (0.5 + random / 2);
}

/** The durable queue. Each step is one statement, so replicas need no other coordination. */
export class RunQueue {
  constructor(
    private readonly pool: pg.Pool,
    private readonly sealed: SealedRuns,
    private readonly clock: Clock,
  ) {}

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

  /** Undefined when the run is to go on, or when another replica had already taken it over. */
  async end(run: ClaimedRun, ending: Ending): Promise<EndedRun | undefined> {
    const { id, lease } = run;
    const { status, result, log, error, wakeAt, usedMs = 0 } = ending;
    const { traceback, frames, deliberate } = error ?? {};
    const report = { result, traceback, frames, deliberate };
    const sealedReport =
      log === undefined
        ? null
        : this.sealed.sealReport(id, { ...report, log: log.replaceAll("\0", "\uFFFD") });
    const sealedError = error && this.sealed.sealError(id, error.message);
    if (status === "failed" && run.attempt <= run.retries) {
      const dueAt = new Date(this.clock.now() + retryDelayMs(run.attempt));
      const values = [id, lease, dueAt, sealedReport, sealedError];
      if ((await this.pool.query(START_AFRESH, values)).rowCount) {
        return { ...run, status, retried: true };
      }
    }
    const end = repeated(END_OWN, [
      this.now(),
      status,
      sealedReport,
      sealedError,
      null,
      status === "queued" && error !== undefined,
      wakeAt,
      id,
      lease,
      Math.round(usedMs),
    ]);
    return (await this.pool.query<EndedRun>(end)).rows[0];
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

  /** Puts in line the waiting and delayed runs whose time has come, and tells when the next does. */
  async wakeDue(): Promise<Date | undefined> {
    return (await this.pool.query<{ next: Date }>(WAKE_DUE, [this.now()])).rows[0]?.next;
  }

  /** A running run is stopped by its replica, and any other ends here. False if it had ended. */
  async cancel(id: string, by: string): Promise<boolean> {
    const { rowCount } = await this.pool.query(
      `WITH cancelled AS (UPDATE script_runs SET cancelled_by = $2, wake_at = NULL,
         status = CASE status WHEN 'running' THEN status ELSE 'cancelled' END,
         finished_at = CASE WHEN status <> 'running' THEN $3::timestamptz END
       WHERE id = $1 AND status IN ('queued', 'running', 'waiting', 'interrupted') RETURNING id
       ), withdrawn AS (
         UPDATE approvals SET status = 'withdrawn'
         WHERE run_id IN (SELECT id FROM cancelled) AND status = 'pending')
       SELECT FROM cancelled`,
      [id, by, this.now()],
    );
    return Boolean(rowCount);
  }

  private now(): Date {
    return new Date(this.clock.now());
  }
}
