import type { Database } from "@/lib/db/database";
import type { AuditRow } from "./audit-row";
import { createPartition, dayOf } from "./partitions";

const INSERT_TIMEOUT_MS = 10_000;

const INSERT = `
  INSERT INTO audit_events (occurred_at, serial, source, event_kind, tool_name, principal,
                            session_id, user_id, success, error, duration_ms, parameters)
  SELECT to_timestamp("occurredAt" / 1000), serial, source, "eventKind", "toolName", principal,
         "sessionId", "userId", success, error, "durationMs", parameters
  FROM json_to_recordset($1) AS batch(
    "occurredAt" float8, serial bigint, source text, "eventKind" text, "toolName" text,
    principal text, "sessionId" text, "userId" text, success boolean, error text,
    "durationMs" float8, parameters text)`;

// Looking for a conflict slows every row, so only a batch that may have one does it.
const UPSERT = `${INSERT}
  ON CONFLICT (occurred_at, serial) DO UPDATE
  SET success = excluded.success, error = excluded.error, duration_ms = excluded.duration_ms`;

/** Stores a batch whole or not at all. With `mayExist`, a row that is there takes its outcome. */
export type StoreRows = (rows: AuditRow[], mayExist: boolean) => Promise<void>;

export function auditTable(db: Database): StoreRows {
  const readyDays = new Set<number>();

  async function prepare(day: number): Promise<void> {
    await db.transaction((tx) => createPartition(tx, day));
    readyDays.add(day);
  }

  return async (rows, mayExist) => {
    try {
      for (const { occurredAt } of rows) {
        if (!readyDays.has(dayOf(occurredAt))) await prepare(dayOf(occurredAt));
      }
      const text = mayExist ? UPSERT : INSERT;
      const query = { text, values: [JSON.stringify(rows)], query_timeout: INSERT_TIMEOUT_MS };
      await db.pool.query(query);
    } catch (error) {
      // A sweep or a restore may have taken a partition away.
      readyDays.clear();
      throw error;
    }
  };
}
