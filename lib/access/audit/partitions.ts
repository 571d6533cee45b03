import { DAY_MS } from "@/lib/kernel/base/time";
import type { Database, Transaction } from "@/lib/kernel/db/database";

/**
 * These cost nothing for the commonest row, an endpoint's successful request. A search for that
 * source or kind reads the log in time order instead. Prisma's schema cannot express them.
 */
const PARTIAL_INDEXES = {
  failed: "(occurred_at, serial) WHERE NOT success",
  source: "(source, occurred_at) WHERE source <> 'endpoint'",
  kind: "(event_kind, occurred_at) WHERE event_kind <> 'endpoint_request'",
};

interface Partition {
  /** Whole UTC days since 1970. */
  day: number;
  bytes: number;
}

export function dayOf(instant: number): number {
  return Math.floor(instant / DAY_MS);
}

function startOf(day: number): string {
  return new Date(day * DAY_MS).toISOString();
}

function tableOf(day: number): string {
  return `audit_events_${startOf(day).slice(0, 10).replaceAll("-", "")}`;
}

/**
 * Replicas take turns. A change also gives up rather than wait long behind a reader, such as a
 * backup, since every insert would queue behind it in turn.
 */
async function lockPartitions(tx: Transaction): Promise<void> {
  await tx.$executeRaw`SET LOCAL lock_timeout = '2s'`;
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('audit_events'))`;
}

/** Makes the partition of a day, unless it exists. */
export async function createPartition(tx: Transaction, day: number): Promise<void> {
  await lockPartitions(tx);
  await tx.$executeRawUnsafe(
    `CREATE TABLE IF NOT EXISTS ${tableOf(day)} PARTITION OF audit_events
     FOR VALUES FROM ('${startOf(day)}') TO ('${startOf(day + 1)}')`,
  );
  for (const [name, definition] of Object.entries(PARTIAL_INDEXES)) {
    await tx.$executeRawUnsafe(
      `CREATE INDEX IF NOT EXISTS ${tableOf(day)}_${name} ON ${tableOf(day)} ${definition}`,
    );
  }
}

export async function dropPartition(tx: Transaction, day: number): Promise<void> {
  await lockPartitions(tx);
  await tx.$executeRawUnsafe(`DROP TABLE IF EXISTS ${tableOf(day)}`);
}

/** Newest first. */
export async function listPartitions(db: Database): Promise<Partition[]> {
  const { rows } = await db.pool.query<Partition>(
    `SELECT to_date(right(inhrelid::regclass::text, 8), 'YYYYMMDD') - date '1970-01-01' AS day,
            coalesce(pg_total_relation_size(inhrelid), 0)::float8 AS bytes
     FROM pg_inherits WHERE inhparent = 'audit_events'::regclass ORDER BY day DESC`,
  );
  return rows;
}
