import type { Sealer } from "@/lib/access/secrets/sealer";
import type { Clock } from "@/lib/kernel/base/clock";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { decodeData, encodeData } from "@/lib/kernel/data/encoding";
import type { Queryable } from "@/lib/platform/step";
import { requireSmall } from "./payload-size";

const MAX_UNTAKEN_PER_RUN = 10_000;

/**
 * A run that is running may be about to park, and then keeps this `wake_at`. The row is locked
 * whatever its status, so the run cannot start and look for the signal before it is committed.
 */
const SEND = `
  WITH target AS (
    UPDATE script_runs
    SET wake_at = CASE WHEN status = 'running' OR (status = 'waiting' AND waiting_for ->> 'name' = $2)
      THEN $4 ELSE wake_at END
    WHERE id = $1 AND status IN ('queued', 'running', 'waiting', 'interrupted') RETURNING id
  ), sent AS (
    INSERT INTO script_run_signals (run_id, name, sealed_value) SELECT id, $2, $3 FROM target
    WHERE (SELECT count(*) FROM script_run_signals WHERE run_id = $1 AND NOT taken) < ${MAX_UNTAKEN_PER_RUN}
    RETURNING run_id
  )
  SELECT EXISTS (SELECT FROM sent) AS sent FROM target`;

const NEXT = `
  SELECT sequence FROM script_run_signals WHERE run_id = $1 AND NOT taken AND name = $2
  ORDER BY sequence LIMIT 1`;

/** Values sent to runs. Each answers one `platform.wait` of its name, in the order of sending. */
export class Signals {
  constructor(
    private readonly sealer: Sealer,
    private readonly clock: Clock,
  ) {}

  /** False if the run has ended. An interrupted run may yet go on, so it takes signals. */
  async send(runId: string, name: string, value: Data, db: Queryable): Promise<boolean> {
    requireSmall("value", value);
    const sealed = this.sealer.seal("run_signals", runId, encodeData(value));
    const values = [runId, name, sealed, new Date(this.clock.now())];
    const [target] = (await db.query<{ sent: boolean }>(SEND, values)).rows;
    if (!target || target.sent) return Boolean(target);
    const message = "This run has 10,000 signals that it has not waited for yet.";
    throw new PorticoError("rate_limited", message, { retryAfterSeconds: 10 });
  }

  async has(runId: string, name: string, db: Queryable): Promise<boolean> {
    return (await db.query(NEXT, [runId, name])).rows.length > 0;
  }

  /** Null if there is none. The row stays, for a run that starts afresh. */
  async take(runId: string, name: string, db: Queryable): Promise<Data> {
    const { rows } = await db.query<{ sealed: Uint8Array }>(
      `UPDATE script_run_signals SET taken = true WHERE sequence = (${NEXT})
       RETURNING sealed_value AS sealed`,
      [runId, name],
    );
    return rows[0] ? decodeData(this.sealer.open("run_signals", runId, rows[0].sealed)) : null;
  }
}
