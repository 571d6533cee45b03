import { randomUUID } from "node:crypto";
import type pg from "pg";
import type { Sealer } from "@/lib/access/secrets/sealer";
import type { Clock } from "@/lib/kernel/base/clock";
import { DAY_MS, floorTo, HOUR_MS, MINUTE_MS } from "@/lib/kernel/base/time";
import type { Database } from "@/lib/kernel/db/database";
import type { Revisions } from "@/lib/kernel/db/revisions";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import { storableText } from "../activity/storable-text";
import type { Channels } from "./channels";
import type { Notice } from "./notice";

/** Longer than an attempt can take, so only a replica that died leaves its notice to another. */
const CLAIM_MS = MINUTE_MS;
const QUICK_ATTEMPTS = 10;
const KEPT_MS = DAY_MS;
const MAX_PROBLEM_LENGTH = 500;

const POST = `
  INSERT INTO notices (id, topic, sealed, settled, created_at, due_at)
  SELECT $1::text, $2::text, $3::bytea, '{}', $4::timestamptz, $4::timestamptz
  WHERE $2::text IS NULL OR $5::int > (
    SELECT count(*) FROM notices
    WHERE topic = $2::text AND created_at > $4::timestamptz - interval '1 hour')`;

const CLAIM = `
  UPDATE notices SET due_at = $2, attempts = attempts + 1
  WHERE id = (
    SELECT id FROM notices WHERE due_at <= $1 ORDER BY sequence LIMIT 1 FOR UPDATE SKIP LOCKED)
  RETURNING id, sealed, settled, attempts`;

export type Queryable = Pick<pg.ClientBase, "query">;

interface Claimed {
  id: string;
  sealed: Uint8Array;
  settled: string[];
  attempts: number;
}

interface OutboxParts {
  db: Database;
  revisions: Revisions;
  sealer: Sealer;
  channels: Channels;
  clock: Clock;
  log: Logger;
}

/** Notices wait here, so that one commits with its reason and outlasts a mail server that is away. */
export class Outbox {
  constructor(private readonly parts: OutboxParts) {}

  /** It uses `client` alone. Past its topic's limit, the notice is dropped. */
  async post(
    client: Queryable,
    notice: Notice,
    limit?: { topic: string; perHour: number },
  ): Promise<void> {
    const { sealer, clock } = this.parts;
    const id = randomUUID();
    const sealed = sealer.seal("notices", id, JSON.stringify(notice));
    await client.query(POST, [id, limit?.topic, sealed, new Date(clock.now()), limit?.perHour]);
  }

  /** Sends the oldest notice that is due. False when there is none. */
  async sendNext(): Promise<boolean> {
    const { db, revisions, sealer, channels, clock, log } = this.parts;
    const now = clock.now();
    const { rows } = await db.pool.query<Claimed>(CLAIM, [new Date(now), new Date(now + CLAIM_MS)]);
    if (!rows[0]) return false;
    const { id, sealed, settled, attempts } = rows[0];
    await revisions.fresh();
    const notice = JSON.parse(sealer.open("notices", id, sealed)) as Notice;
    const deliveries = await channels.send(notice, settled);

    const missed = deliveries.flatMap(({ to, error }) => (error ? [`${to}: ${error}`] : []));
    const problem = storableText(missed.join(" "), MAX_PROBLEM_LENGTH);
    if (problem) log.warn(`A notice did not reach ${problem}`);
    // All retries fall due together, and so a recovery does not overtake its failure.
    const stepMs = attempts < QUICK_ATTEMPTS ? MINUTE_MS : HOUR_MS;
    const next = deliveries.some(({ mayRetry }) => mayRetry)
      ? { dueAt: new Date(floorTo(clock.now(), stepMs) + stepMs) }
      : { dueAt: null, sealed: null };
    await db.prisma.notice.updateMany({
      where: { id },
      data: {
        ...next,
        settled: { push: deliveries.filter(({ mayRetry }) => !mayRetry).map(({ to }) => to) },
        problem: deliveries.length > 0 ? problem : null,
      },
    });
    return true;
  }

  /** Whom the latest notice missed, and why. */
  async latestProblem(): Promise<string | undefined> {
    const latest = await this.parts.db.prisma.notice.findFirst({
      where: { problem: { not: null } },
      orderBy: { sequence: "desc" },
      select: { problem: true },
    });
    return latest?.problem || undefined;
  }

  /** For when a trial has shown that notices arrive again. */
  async forgetProblems(): Promise<void> {
    const where = { problem: { not: null } };
    await this.parts.db.prisma.notice.updateMany({ where, data: { problem: null } });
  }

  async sweep(now: Date): Promise<void> {
    const where = { createdAt: { lt: new Date(now.getTime() - KEPT_MS) } };
    await this.parts.db.prisma.notice.deleteMany({ where });
  }
}
