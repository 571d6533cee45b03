import type { Database } from "@/lib/kernel/db/database";
import type { AuditRow } from "./audit-row";
import { createPartition, dayOf } from "./partitions";

const INSERT_TIMEOUT_MS = 10_000;

// A batch is one text, cut at ASCII's record and unit separators, which `toRow` keeps out of the
// fields. The embedded database reads that in half the time of JSON. OFFSET 0 has it cut only once.
const INSERT = `
  INSERT INTO audit_events (occurred_at, serial, source, event_kind, tool_name, principal,
                            session_id, user_id, success, error, duration_ms, parameters)
  SELECT to_timestamp(field[1]::float8 / 1000), field[2]::bigint, field[3], field[4], field[5],
         field[6], field[7], nullif(field[8], ''), nullif(field[9], '')::boolean,
         nullif(field[10], ''), nullif(field[11], '')::float8, field[12]
  FROM (SELECT string_to_array(line, chr(31)) AS field
        FROM string_to_table($1, chr(30)) AS line OFFSET 0) AS batch`;

// Looking for a conflict slows every row, so only a batch that may have one does it.
const UPSERT = `${INSERT}
  ON CONFLICT (occurred_at, serial) DO UPDATE
  SET success = excluded.success, error = excluded.error, duration_ms = excluded.duration_ms`;

function lineOf(row: AuditRow): string {
  const { occurredAt, serial, source, eventKind, toolName, principal, sessionId, userId } = row;
  const what = `${occurredAt}\x1f${serial}\x1f${source}\x1f${eventKind}\x1f${toolName}`;
  const who = `${principal}\x1f${sessionId}\x1f${userId ?? ""}`;
  const outcome = `${row.success ?? ""}\x1f${row.error ?? ""}\x1f${row.durationMs ?? ""}`;
  return `${what}\x1f${who}\x1f${outcome}\x1f${row.parameters}`;
}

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
      const values = [rows.map(lineOf).join("\x1e")];
      const query = { text, values, query_timeout: INSERT_TIMEOUT_MS };
      await db.pool.query(query);
    } catch (error) {
      // A sweep or a restore may have taken a partition away.
      readyDays.clear();
      throw error;
    }
  };
}
