import type { Database } from "@/lib/kernel/db/database";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import { createPartition, dayOf, dropPartition, listPartitions } from "./partitions";

interface Retention {
  days: number;
  maxBytes: number;
}

/** Drops whole days: those past their age, and the oldest ones past the size cap. Today stays. */
export async function sweepAudit(
  db: Database,
  retention: Retention,
  now: Date,
  log: Logger,
): Promise<void> {
  const today = dayOf(now.getTime());
  let total = 0;
  for (const { day, bytes } of await listPartitions(db)) {
    total += bytes;
    if (day >= today - retention.days && total <= retention.maxBytes) continue;
    if (day < today) await db.transaction((tx) => dropPartition(tx, day));
    else if (day === today) log.warn("Today's audit rows alone are past PORTICO_AUDIT_MAX_MB");
  }
  // Made ahead, so that midnight's first batch does not wait for it.
  await db.transaction((tx) => createPartition(tx, today + 1));
}
