import type { Clock } from "@/lib/kernel/base/clock";
import type { DataDict } from "@/lib/kernel/data/dict";
import { decodeData } from "@/lib/kernel/data/encoding";
import type { Database } from "@/lib/kernel/db/database";
import type { Schedule } from "@/lib/kernel/db/generated/client";
import type { Revisions } from "@/lib/kernel/db/revisions";
import type { Scripts } from "@/lib/scripts/types";
import { HELD_ERROR, RESTORED_AT } from "./journal/restored-runs";
import type { SealedRuns } from "./sealed-runs";
import { Timetable } from "./timetable";

/**
 * Moves a schedule on and adds its run, as one statement. Every replica tries it for the same fire,
 * and only the one that still finds the old `next_fire_at` gets a row to insert. If the arguments
 * have changed since they were read and sealed, the next tick fires it. A fire from before a
 * restore may have had its run already, so its new one is held.
 */
const FIRE = `
  WITH fired AS (
    UPDATE script_schedules SET next_fire_at = $3
    WHERE script_id = $1 AND next_fire_at = $2 AND args = $7
    RETURNING timeout_seconds
  ), decided AS (
    SELECT CASE WHEN count(*) > 0 THEN 'skipped_overlap'
      WHEN $5::timestamptz <= ${RESTORED_AT} THEN 'interrupted' ELSE 'queued' END AS next
    FROM script_runs
    WHERE script_id = $1 AND trigger = 'schedule' AND status IN ('queued', 'running', 'waiting')
  )
  INSERT INTO script_runs (id, script_id, version, trigger, sealed_args, fire_time, timeout_seconds,
    status, queued_at, finished_at, error, progress)
  SELECT gen_random_uuid(), $1, $4, 'schedule', $8, $5, timeout_seconds,
    next, $6::timestamptz, CASE WHEN next <> 'queued' THEN $6::timestamptz END,
    CASE WHEN next = 'interrupted' THEN $9 END, CASE WHEN next = 'interrupted' THEN 0 END
  FROM fired, decided WHERE $4::int IS NOT NULL`;

/** Turns the fires that have come due into runs. */
export class Scheduler {
  constructor(
    private readonly db: Database,
    private readonly revisions: Revisions,
    private readonly scripts: Scripts,
    private readonly sealed: SealedRuns,
    private readonly clock: Clock,
  ) {}

  async fireDue(): Promise<void> {
    const now = new Date(this.clock.now());
    const due = await this.db.prisma.schedule.findMany({ where: { nextFireAt: { lte: now } } });
    if (due.length > 0) await this.revisions.fresh();
    for (const schedule of due) await this.fire(schedule, now);
  }

  private async fire(
    { scriptId, cron, timezone, nextFireAt, args }: Schedule,
    now: Date,
  ): Promise<void> {
    const timetable = new Timetable(cron, timezone);
    const script = await this.scripts.get(scriptId);
    // While a script is not active, its fires pass with no run.
    const version = script?.status === "active" ? script.version.number : null;
    const fireTime = timetable.latest(nextFireAt ?? now, now);
    await this.db.pool.query(FIRE, [
      scriptId,
      nextFireAt,
      timetable.next(now),
      version,
      fireTime,
      now,
      args,
      this.sealed.sealArgs(scriptId, decodeData<DataDict>(args)),
      HELD_ERROR,
    ]);
  }
}
