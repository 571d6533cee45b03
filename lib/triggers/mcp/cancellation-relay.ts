import { randomUUID } from "node:crypto";
import type { Database } from "@/lib/kernel/db/database";
import type { Revisions } from "@/lib/kernel/db/revisions";
import type { Logger } from "@/lib/kernel/telemetry/logger";

const RECENT = "sent_at > now() - interval '10 seconds'";

/**
 * A 2025 client cancels with a request of its own, which a load balancer may hand to any replica.
 * This passes it to all of them. One that is lost leaves the call to its time limit.
 *
 * LISTEN hears nothing through a pooler, so a cancellation is a row, and the replicas learn of it
 * from the revisions that they already follow.
 */
export class CancellationRelay {
  private delivered = new Set<string>();
  private reading: Promise<void> = Promise.resolve();

  constructor(
    private readonly db: Database,
    private readonly revisions: Revisions,
    private readonly log: Logger,
  ) {}

  send(requestKey: string): void {
    if (this.db.embedded) return;
    this.revisions
      .write(
        ["cancellations"],
        (tx) => tx.$executeRaw`
          WITH old AS (DELETE FROM mcp_cancellations WHERE sent_at < now() - interval '1 minute')
          INSERT INTO mcp_cancellations VALUES (${randomUUID()}, ${requestKey}, now())`,
      )
      .catch((err: unknown) => this.log.debug({ err }, "Could not relay a cancellation"));
  }

  async listen(cancel: (requestKey: string) => void): Promise<void> {
    if (this.db.embedded) return;
    // Those from before this replica started were not meant for any call of its own.
    await this.deliver(() => {});
    this.revisions.subscribe(["cancellations"], () => {
      this.reading = this.reading.then(() => this.deliver(cancel));
    });
  }

  stop(): Promise<void> {
    return this.reading;
  }

  /** Each goes once, since a client may use a request's id again. */
  private async deliver(cancel: (requestKey: string) => void): Promise<void> {
    try {
      const { rows } = await this.db.pool.query<{ id: string; request_key: string }>(
        `SELECT id, request_key FROM mcp_cancellations WHERE ${RECENT}`,
      );
      for (const row of rows) if (!this.delivered.has(row.id)) cancel(row.request_key);
      this.delivered = new Set(rows.map((row) => row.id));
    } catch (err) {
      this.log.debug({ err }, "Could not read the relayed cancellations");
    }
  }
}
