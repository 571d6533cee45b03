import { csvLines } from "@/lib/kernel/base/csv";
import type { Database } from "@/lib/kernel/db/database";
import { type AuditFilter, searchEvents, type StoredEvent } from "./audit-search";

const ROWS_PER_READ = 1000;

const COLUMNS = [
  "id",
  "occurred_at",
  "source",
  "event_kind",
  "tool_name",
  "principal",
  "user_id",
  "session_id",
  "success",
  "error",
  "duration_ms",
  "parameters",
  "caller",
  "key_id",
] as const;

function linesOf(events: StoredEvent[]): string {
  const rows = events.map((event) => ({ ...event, occurred_at: event.occurred_at.toISOString() }));
  return csvLines(rows.map((row) => COLUMNS.map((column) => row[column])));
}

/** Every row that matches, read a page at a time as the download goes on. */
export function auditCsv(db: Database, filter: AuditFilter): ReadableStream<Uint8Array> {
  let after: string | undefined;
  return new ReadableStream({
    start: (controller) => controller.enqueue(Buffer.from(csvLines([COLUMNS]))),
    async pull(controller) {
      const events = await searchEvents(db, filter, after, ROWS_PER_READ);
      after = events.at(-1)?.id;
      controller.enqueue(Buffer.from(linesOf(events)));
      if (events.length < ROWS_PER_READ) controller.close();
    },
  });
}
