import type { Clock } from "@/lib/kernel/base/clock";
import { DAY_MS, floorTo, HOUR_MS, MINUTE_MS } from "@/lib/kernel/base/time";
import type { Database } from "@/lib/kernel/db/database";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import type { Loops } from "@/lib/kernel/telemetry/loops";
import { BatchWriter } from "./batch-writer";
import { percentile } from "./latency";
import {
  ALL_SOURCES,
  type Range,
  RUN_SOURCE,
  type Statistics,
  type TrafficFigures,
} from "./schemas";
import { addLatency, addTally, emptyTally, type Tally } from "./tally";
import type { ScriptScope } from "./visible-scripts";

const FLUSH_INTERVAL_MS = 10_000;

/** The rows under this id sum every script, so the whole costs no more to read than one. */
const ALL_SCRIPTS = "*";

/** The `route` of whatever has none. */
const NO_ROUTE = "";

const STEPS = [
  { stepMs: MINUTE_MS, keptMs: 2 * HOUR_MS },
  { stepMs: HOUR_MS, keptMs: 31 * DAY_MS },
];

/** How each range is charted: `points` of `pointMs` each, summed from rows of `stepMs`. */
const CHARTS: Record<Range, { points: number; pointMs: number; stepMs: number }> = {
  "1h": { points: 60, pointMs: MINUTE_MS, stepMs: MINUTE_MS },
  "24h": { points: 24, pointMs: HOUR_MS, stepMs: HOUR_MS },
  "7d": { points: 56, pointMs: 3 * HOUR_MS, stepMs: HOUR_MS },
  "30d": { points: 60, pointMs: 12 * HOUR_MS, stepMs: HOUR_MS },
};

const ADD_ROLLUPS = `
  INSERT INTO traffic_rollups AS stored
    (script_id, step_seconds, starts_at, source, route, requests, errors, failures, refused, latencies)
  SELECT * FROM json_to_recordset($1) AS added (
    script_id text, step_seconds int, starts_at timestamptz, source text, route text,
    requests bigint, errors bigint, failures bigint, refused bigint, latencies bigint[])
  -- Replicas lock the rows in the same order.
  ORDER BY script_id, step_seconds, starts_at, source, route
  ON CONFLICT (script_id, step_seconds, starts_at, source, route) DO UPDATE SET
    requests = stored.requests + excluded.requests,
    errors = stored.errors + excluded.errors,
    failures = stored.failures + excluded.failures,
    refused = stored.refused + excluded.refused,
    latencies = ARRAY(
      SELECT coalesce(had, 0) + coalesce(more, 0)
      FROM unnest(stored.latencies, excluded.latencies) WITH ORDINALITY AS pair (had, more, bucket)
      ORDER BY bucket)`;

// As floats, which the driver gives as numbers.
const READ_ROLLUPS = `
  SELECT starts_at, route, requests::float8, errors::float8, failures::float8, refused::float8,
    latencies::float8[]
  FROM traffic_rollups
  WHERE script_id = ANY($1) AND step_seconds = $2 AND starts_at >= $3
    AND coalesce($4::text IN (source, '${ALL_SOURCES}'), source <> '${RUN_SOURCE}')`;

interface MinuteTally extends Tally {
  scriptId: string;
  source: string;
  route: string;
  minute: number;
}

interface RollupRow extends Tally {
  script_id: string;
  step_seconds: number;
  starts_at: Date;
  source: string;
  route: string;
}

type ReadRow = Tally & Pick<RollupRow, "starts_at" | "route">;

interface Answered {
  scriptId: string;
  source: string;
  route?: string;
  /** For a call that is not an HTTP request: 200, or the status that its failure is kept with. */
  status: number;
  durationMs: number;
  failed: boolean;
}

/** Counts requests in memory, and adds them to rollups that all replicas share. */
export class Traffic {
  readonly writer: BatchWriter;
  /** By source, then by script and route. */
  private readonly current = new Map<string, Map<string, MinuteTally>>();
  private unwritten: MinuteTally[] = [];

  constructor(
    private readonly db: Database,
    private readonly clock: Clock,
    log: Logger,
    loops: Loops,
  ) {
    const write = loops.watch("traffic", () => this.write());
    this.writer = new BatchWriter("traffic rollups", write, FLUSH_INTERVAL_MS, log);
  }

  /** Counts a call that a function ran for, failed or not. */
  count({ scriptId, source, route, status, durationMs, failed }: Answered): void {
    const tally = this.tallyOf(scriptId, source, route);
    tally.requests += 1;
    if (status >= 500) tally.errors += 1;
    if (failed) tally.failures += 1;
    addLatency(tally, durationMs);
  }

  countRefused(scriptId: string, source: string, route?: string): void {
    this.tallyOf(scriptId, source, route).refused += 1;
  }

  async statistics(
    scripts: ScriptScope,
    range: Range,
    source: string | undefined,
  ): Promise<Statistics> {
    const { from, rows } = await this.read(scripts, range, source);
    return { ...chartOf(rows, range, from), routes: [] };
  }

  /** `route` narrows the chart, and not the list of routes that it was chosen from. */
  async ofScript(
    scriptId: string,
    range: Range,
    source: string | undefined,
    route: string | undefined,
  ): Promise<Statistics> {
    const { from, rows } = await this.read([scriptId], range, source);
    const charted = route === undefined ? rows : rows.filter((row) => row.route === route);
    return { ...chartOf(charted, range, from), routes: routesOf(rows) };
  }

  async sweep(now: Date): Promise<void> {
    for (const { stepMs, keptMs } of STEPS) {
      await this.db.prisma.trafficRollup.deleteMany({
        where: { stepSeconds: stepMs / 1000, startsAt: { lt: new Date(now.getTime() - keptMs) } },
      });
    }
  }

  private async read(
    scripts: ScriptScope,
    range: Range,
    source: string | undefined,
  ): Promise<{ from: number; rows: ReadRow[] }> {
    await this.writer.flush();
    const { points, pointMs, stepMs } = CHARTS[range];
    const from = floorTo(this.clock.now(), pointMs) - (points - 1) * pointMs;
    const { rows } = await this.db.pool.query<ReadRow>(READ_ROLLUPS, [
      scripts === "all" ? [ALL_SCRIPTS] : scripts,
      stepMs / 1000,
      new Date(from),
      source,
    ]);
    // Another replica's clock may be ahead of this one's.
    return { from, rows: rows.filter((row) => row.starts_at.getTime() < from + points * pointMs) };
  }

  private tallyOf(scriptId: string, source: string, route = NO_ROUTE): Tally {
    const minute = floorTo(this.clock.now(), MINUTE_MS);
    const byScript = this.current.get(source) ?? new Map<string, MinuteTally>();
    const key = route === NO_ROUTE ? scriptId : scriptId + route;
    const known = byScript.get(key);
    if (known?.minute === minute) return known;
    const tally = { ...emptyTally(), scriptId, source, route, minute };
    this.current.set(source, byScript.set(key, tally));
    this.unwritten.push(tally);
    return tally;
  }

  private async write(): Promise<void> {
    const tallies = this.unwritten;
    if (tallies.length === 0) return;
    this.unwritten = [];
    this.current.clear();
    await this.db.pool.query(ADD_ROLLUPS, [JSON.stringify(rollupRows(tallies))]);
  }
}

/** Each tally counts for its script and for all scripts, in its minute and in its hour. */
function rollupRows(tallies: readonly MinuteTally[]): RollupRow[] {
  const rows = new Map<string, RollupRow>();
  for (const tally of tallies) {
    for (const { stepMs } of STEPS) {
      const start = floorTo(tally.minute, stepMs);
      for (const scriptId of [tally.scriptId, ALL_SCRIPTS]) {
        const route = scriptId === ALL_SCRIPTS ? NO_ROUTE : tally.route;
        const key = `${scriptId} ${stepMs} ${start} ${tally.source} ${route}`;
        const row = rows.get(key) ?? {
          script_id: scriptId,
          step_seconds: stepMs / 1000,
          starts_at: new Date(start),
          source: tally.source,
          route,
          ...emptyTally(),
        };
        addTally(row, tally);
        rows.set(key, row);
      }
    }
  }
  return [...rows.values()];
}

function chartOf(rows: readonly ReadRow[], range: Range, from: number): Omit<Statistics, "routes"> {
  const { points, pointMs } = CHARTS[range];
  const tallies = Array.from({ length: points }, emptyTally);
  const total = emptyTally();
  for (const row of rows) {
    addTally(tallies[Math.floor((row.starts_at.getTime() - from) / pointMs)] as Tally, row);
    addTally(total, row);
  }
  return {
    range,
    step_seconds: pointMs / 1000,
    totals: figuresOf(total),
    points: tallies.map((tally, index) => ({
      time: new Date(from + index * pointMs).toISOString(),
      ...figuresOf(tally),
    })),
  };
}

function routesOf(rows: readonly ReadRow[]): Statistics["routes"] {
  const totals = new Map<string, Tally>();
  for (const row of rows.filter(({ route }) => route !== NO_ROUTE)) {
    const total = totals.get(row.route) ?? emptyTally();
    addTally(total, row);
    totals.set(row.route, total);
  }
  return Array.from(totals, ([route, total]) => ({ route, ...figuresOf(total) })).sort(
    (one, other) => other.requests - one.requests || one.route.localeCompare(other.route),
  );
}

function figuresOf({ latencies, ...counts }: Tally): TrafficFigures {
  return { ...counts, p50_ms: percentile(latencies, 0.5), p95_ms: percentile(latencies, 0.95) };
}
