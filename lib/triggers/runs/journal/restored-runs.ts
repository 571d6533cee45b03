import { encodeData } from "@/lib/kernel/data/encoding";
import type { Queryable } from "@/lib/platform/step";

const MESSAGE =
  "It was running when the backup was made. Resuming it repeats any write that it made after that.";

/** Such a run went on after the backup, and its restored journal does not know how far. */
export async function interruptRestoredRuns(db: Queryable): Promise<void> {
  await db.query(
    `UPDATE script_runs SET status = 'interrupted', finished_at = now(), error = $1,
       lease = NULL, lease_until = NULL, wake_at = NULL
     WHERE status = 'running'`,
    [encodeData({ message: MESSAGE })],
  );
}
