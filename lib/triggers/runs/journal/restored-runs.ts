// A restore takes runs and their journals back in time, but not the systems that they write to. A
// run that had not ended at the backup may have paid its refund since, and so may a schedule's fire
// that has come due since. Nothing that is restored can tell, so each waits for a person.
import { encodeData } from "@/lib/kernel/data/encoding";
import type { Queryable } from "@/lib/platform/step";
import { HELD_BY_RESTORE } from "../restore-notice";

export const HELD_ERROR = encodeData({ message: HELD_BY_RESTORE });

/** An SQL expression for the time of the last restore, or null. */
export const RESTORED_AT =
  "(SELECT (value::json #>> '{}')::timestamptz FROM platform_settings WHERE section = 'restored_at')";

const NOTE_RESTORE = `
  INSERT INTO platform_settings (section, value, updated_at)
  VALUES ('restored_at', to_json(now())::text, now())
  ON CONFLICT (section) DO UPDATE SET value = excluded.value, updated_at = now()`;

/** A delayed run keeps its time. One that was waiting finds its own in its journal. */
const HOLD = `
  UPDATE script_runs SET finished_at = now(), lease = NULL, lease_until = NULL, sealed_error = NULL,
    status = CASE WHEN cancelled_by IS NULL THEN 'interrupted' ELSE 'cancelled' END,
    error = CASE WHEN cancelled_by IS NULL THEN $1 END,
    wake_at = CASE WHEN status = 'queued' THEN wake_at END,
    progress = coalesce(progress, 0)
  WHERE status IN ('queued', 'running', 'waiting')`;

/** Such a call may have been approved and made since, and a second approval would repeat it. */
const WITHDRAW_CALLS =
  "UPDATE approvals SET status = 'withdrawn' WHERE status = 'pending' AND tool_call IS NOT NULL";

/** Resolves with what the operator should know. */
export async function holdRestoredRuns(db: Queryable): Promise<string[]> {
  await db.query(NOTE_RESTORE);
  const { rows } = await db.query<{ held: number }>(
    `WITH changed AS (${HOLD} RETURNING status)
     SELECT count(*)::int AS held FROM changed WHERE status = 'interrupted'`,
    [HELD_ERROR],
  );
  const held = rows[0]?.held;
  const { rowCount: withdrawn } = await db.query(WITHDRAW_CALLS);
  const notes: string[] = [];
  if (held) {
    notes.push(
      `Runs that had not ended at the backup are held as interrupted: ${held}. They may have made writes since. ` +
        "Resume or stop them on the portal's page /runs?status=interrupted.",
    );
  }
  if (withdrawn) {
    notes.push(
      `Tool calls that were waiting for approval at the backup are withdrawn: ${withdrawn}. They may have run since. ` +
        "They are on the portal's page /approvals?status=withdrawn.",
    );
  }
  return notes;
}
