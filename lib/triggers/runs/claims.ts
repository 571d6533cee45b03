// Taking runs from the queue, in two steps: a read of who is in line, and a claim of those that the
// worker chose. Another replica may claim one between the two, and then this one goes without it.
import type { Clock } from "@/lib/kernel/base/clock";
import type { Database } from "@/lib/kernel/db/database";
import { repeated } from "@/lib/kernel/db/kept-plans";
import type { Claimant } from "./placement";
import { CLAIMED, type ClaimedRun, LEASE } from "./run-queue";

export interface QueuedRun extends Claimant {
  /** Its script's own limit on runs at once. */
  limit: number | null;
}

export interface Line {
  /** The first few runs of each script that could start now, oldest first. */
  runs: QueuedRun[];
  hasSchedules: boolean;
  hasOtherReplicas: boolean;
}

const RUNNING = "SELECT count(*) FROM script_runs WHERE status = 'running' AND script_id";

/** `busy` hops along the index from script to script, so a backlog costs nothing to pass over. */
const LINE = `
  WITH RECURSIVE busy (id) AS (
    SELECT '' UNION ALL
    SELECT (SELECT script_id FROM script_runs WHERE status = 'queued' AND script_id > busy.id
      ORDER BY script_id LIMIT 1) FROM busy WHERE id IS NOT NULL)
  SELECT coalesce(json_agg(json_build_object(
      'id', first.id, 'scriptId', busy.id, 'ownerId', owner_id, 'limit', max_concurrent_runs,
      'scheduled', fire_time IS NOT NULL) ORDER BY sequence), '[]') AS runs,
    EXISTS (SELECT FROM script_schedules WHERE enabled) AS "hasSchedules",
    (SELECT count(*) > 1 FROM replicas) AS "hasOtherReplicas"
  FROM busy JOIN scripts USING (id), LATERAL (
    SELECT id, fire_time, sequence FROM script_runs
    WHERE status = 'queued' AND script_id = busy.id AND wake_at IS NULL AND sealed_args IS NOT NULL
    ORDER BY wake_at, fire_time, sequence
    LIMIT CASE WHEN max_concurrent_runs IS NULL THEN $1::int
      ELSE least($1, greatest(0, max_concurrent_runs - (${RUNNING} = busy.id))) END) first`;

function claim(limit: string): string {
  return `
    UPDATE script_runs SET status = 'running', started_at = coalesce(started_at, $1),
      lease = gen_random_uuid(), claimed_at = now(), lease_until = ${LEASE}, sealed_error = NULL
    WHERE id = ANY(ARRAY(
      SELECT id FROM script_runs WHERE id = ANY($2) AND (status = 'queued' AND wake_at IS NULL) IS TRUE
      LIMIT ${limit} FOR NO KEY UPDATE SKIP LOCKED))
    RETURNING ${CLAIMED}`;
}

// In both, `IS TRUE` keeps the planner to the primary key, whatever it believes of the backlog.
const CLAIM = claim("ALL");
const CLAIM_WITHIN_LIMIT = claim(`greatest(0, $4::int - (${RUNNING} = $3))`);

export class Claims {
  constructor(
    private readonly db: Database,
    private readonly clock: Clock,
  ) {}

  async line(runsPerScript: number): Promise<Line> {
    return (await this.db.pool.query<Line>(repeated(LINE, [runsPerScript]))).rows[0] as Line;
  }

  /** Yields each run as soon as it is this replica's, since a later claim may fail. */
  async *take(runs: readonly QueuedRun[]): AsyncGenerator<ClaimedRun> {
    const now = new Date(this.clock.now());
    const unlimited = runs.filter(({ limit }) => limit === null).map(({ id }) => id);
    if (unlimited.length > 0) {
      yield* (await this.db.pool.query<ClaimedRun>(repeated(CLAIM, [now, unlimited]))).rows;
    }
    for (const { id, scriptId, limit } of runs) {
      if (limit === null) continue;
      // Replicas take turns, and each counts in a statement that starts after the last one's claim.
      yield* await this.db.transaction(async (tx) => {
        await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${scriptId}, 0))`;
        return tx.$queryRawUnsafe<ClaimedRun[]>(CLAIM_WITHIN_LIMIT, now, [id], scriptId, limit);
      });
    }
  }
}
