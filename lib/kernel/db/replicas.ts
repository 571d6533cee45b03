// Which processes are using the database. The server's own list of sessions cannot tell: a pooler
// keeps sessions open long after their clients have gone, and other deployments may share the
// database in schemas of their own. So each process keeps a row fresh.
import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import type pg from "pg";
import type { Loops } from "@/lib/kernel/telemetry/loops";

const BEAT_INTERVAL_MS = 2_000;
const LOOK_INTERVAL_MS = 250;
/** Longer than a replica takes to give up on a dead connection and beat on a new one. */
const GONE_AFTER = "interval '20 seconds'";

const BEAT = `
  WITH gone AS (DELETE FROM replicas WHERE id IN (
    SELECT id FROM replicas WHERE seen_at < now() - ${GONE_AFTER} AND id <> $1 FOR UPDATE SKIP LOCKED))
  INSERT INTO replicas (id, seen_at) VALUES ($1, now())
  ON CONFLICT (id) DO UPDATE SET seen_at = now()`;

const OTHERS = `
  SELECT id || seen_at AS beat FROM replicas WHERE id <> $1 AND seen_at > now() - ${GONE_AFTER}`;

export class Replicas {
  private readonly id = randomUUID();
  private timer: NodeJS.Timeout | undefined;
  private beating: Promise<unknown> | undefined;

  constructor(private readonly pool: pg.Pool) {}

  /** Counts this process as one, until it leaves. */
  async join(loops: Loops): Promise<void> {
    const beat = loops.watch("heartbeat", () => this.pool.query(BEAT, [this.id]));
    await beat();
    this.timer = setInterval(() => {
      this.beating ??= beat()
        .catch(() => {})
        .finally(() => (this.beating = undefined));
    }, BEAT_INTERVAL_MS).unref();
  }

  async leave(): Promise<void> {
    clearInterval(this.timer);
    await this.beating;
    // A row that cannot be removed goes stale by itself.
    const text = "DELETE FROM replicas WHERE id = $1";
    const query = { text, values: [this.id], query_timeout: BEAT_INTERVAL_MS };
    await this.pool.query(query).catch(() => {});
  }

  /** A killed replica leaves its row behind, so this waits for a row to move or for all to go stale. */
  async othersAreRunning(): Promise<boolean> {
    const table = await this.pool.query("SELECT WHERE to_regclass('replicas') IS NOT NULL");
    if (table.rows.length === 0) return false;
    const look = async (): Promise<string[]> =>
      (await this.pool.query<{ beat: string }>(OTHERS, [this.id])).rows.map((row) => row.beat);
    const first = await look();
    for (let beats = first; beats.length > 0; beats = await look()) {
      if (beats.some((beat) => !first.includes(beat))) return true;
      await delay(LOOK_INTERVAL_MS);
    }
    return false;
  }
}
