// What runs and schedules put on the Overview.
import type { Clock } from "@/lib/kernel/base/clock";
import { DAY_MS } from "@/lib/kernel/base/time";
import type { Database } from "@/lib/kernel/db/database";
import type { Concern, ConcernSource } from "@/lib/kernel/operations/attention";
import type { Invoker } from "@/lib/kernel/operations/invoker";
import { readAllPages } from "@/lib/kernel/operations/schemas";
import { visibleIds } from "@/lib/scripts/projects/visibility";
import type { scheduleOperations } from "./operations";
import { runStatus } from "./schemas";

const LATE_SECONDS = 30;
const LATE = `interval '${LATE_SECONDS} seconds'`;

interface Fires {
  script_id: string;
  name: string;
  /** The oldest fire that should have started, and has not. */
  overdue: Date | null;
  late: number;
  last_late: Date | null;
  skipped: number;
  last_skipped: Date | null;
}

/** It names every status, and `wake_at`, so that the queue's index finds the last day's fires. */
const FIRES = `
  SELECT script_id, name, recent.*, least(
      CASE WHEN scripts.status = 'active' AND next_fire_at < $2::timestamptz - ${LATE} THEN next_fire_at END,
      (SELECT min(fire_time) FROM script_runs WHERE status = 'queued' AND script_id = scripts.id
        AND wake_at IS NULL AND started_at IS NULL AND fire_time < $2::timestamptz - ${LATE})) AS overdue
  FROM script_schedules JOIN scripts ON id = script_id, LATERAL (
    SELECT count(*) FILTER (WHERE started_at > fire_time + ${LATE})::int AS late,
      max(fire_time) FILTER (WHERE started_at > fire_time + ${LATE}) AS last_late,
      count(*) FILTER (WHERE status = 'skipped_overlap')::int AS skipped,
      max(fire_time) FILTER (WHERE status = 'skipped_overlap') AS last_skipped
    FROM script_runs
    WHERE status = ANY($4) AND script_id = scripts.id AND wake_at IS NULL AND fire_time > $3) recent
  WHERE enabled AND ($1::text[] IS NULL OR scripts.id = ANY($1)) ORDER BY name`;

/** One with no `progress` is from release 0.1.0, which left nothing for a person to decide. */
const INTERRUPTED = `
  SELECT script_id, name, count(*)::int, max(script_runs.id) AS run_id, max(finished_at) AS at
  FROM script_runs JOIN scripts ON scripts.id = script_id
  WHERE script_runs.status = 'interrupted' AND progress IS NOT NULL
    AND ($1::text[] IS NULL OR scripts.id = ANY($1))
  GROUP BY script_id, name ORDER BY name`;

function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

function concernsOf(fires: Fires): Concern[] {
  const { script_id, name, overdue, late, skipped } = fires;
  const about = { script_id, page: `/automations/${script_id}/runs` };
  const concerns: Concern[] = [];
  if (overdue || late > 0) {
    concerns.push({
      ...about,
      kind: "late_schedule",
      severity: overdue ? "error" : "warning",
      title: `The schedule of ${name} ${overdue ? "is" : "was"} late`,
      detail: overdue
        ? "Its run is due, and has not started. Every place is taken, the script is at its limit of runs, or no replica is active."
        : `In the last day, ${counted(late, "run")} started more than ${LATE_SECONDS} seconds late.`,
      at: (overdue ?? fires.last_late)?.toISOString(),
    });
  }
  if (skipped > 0) {
    concerns.push({
      ...about,
      kind: "skipped_schedule",
      severity: "warning",
      title: `The schedule of ${name} skipped ${counted(skipped, "fire")} in the last day`,
      detail: "A fire is skipped while the run of an earlier one has not ended.",
      at: fires.last_skipped?.toISOString(),
    });
  }
  return concerns;
}

export function missedFires(db: Database, clock: Clock): ConcernSource {
  return async (reader) => {
    const now = clock.now();
    const scriptIds = await visibleIds(db.prisma, reader);
    const values = [scriptIds, new Date(now), new Date(now - DAY_MS), runStatus.options];
    return (await db.pool.query<Fires>(FIRES, values)).rows.flatMap(concernsOf);
  };
}

export function interruptedRuns(db: Database): ConcernSource {
  type Row = { script_id: string; name: string; count: number; run_id: string; at: Date };
  return async (reader) => {
    const { rows } = await db.pool.query<Row>(INTERRUPTED, [await visibleIds(db.prisma, reader)]);
    return rows.map(({ script_id, name, count, run_id, at }) => ({
      kind: "interrupted_run",
      severity: "error",
      title: `${name} has ${counted(count, "interrupted run")}`,
      detail: "An interrupted run goes no further until someone resumes or stops it.",
      script_id,
      at: at.toISOString(),
      page:
        count === 1
          ? `/automations/${script_id}/runs/${run_id}`
          : `/runs?status=interrupted&script=${script_id}`,
    }));
  };
}

export function failingSchedules(
  invoker: Invoker<ReturnType<typeof scheduleOperations>>,
): ConcernSource {
  return async (reader, context) => {
    const failing = await readAllPages((page) =>
      invoker.invoke("GET /portal/schedules", { ...page, failing: true }, reader, context),
    );
    return failing.map(({ script_id, script_name, last_run }) => ({
      kind: "failing_schedule",
      severity: "error",
      title: `The last scheduled run of ${script_name} failed`,
      detail: last_run?.error ?? "",
      script_id,
      at: last_run?.finished_at,
      page: `/automations/${script_id}/runs`,
    }));
  };
}
