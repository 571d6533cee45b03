import pg from "pg";
import type { Database } from "@/lib/kernel/db/database";
import type { Logger } from "@/lib/kernel/telemetry/logger";

const CHANNEL = "portico_mcp_cancellations";
const RECONNECT_MS = 2_000;

/**
 * A 2025 client cancels with a request of its own, which a load balancer may hand to any replica.
 * This passes it to all of them. One that is lost leaves the call to its time limit.
 */
export class CancellationRelay {
  private listener: pg.Client | undefined;
  private retry: NodeJS.Timeout | undefined;

  constructor(
    private readonly db: Database,
    private readonly log: Logger,
  ) {}

  send(requestKey: string): void {
    if (this.db.embedded) return;
    this.db.pool
      .query("SELECT pg_notify($1, $2)", [CHANNEL, requestKey])
      .catch((err: unknown) => this.log.debug({ err }, "Could not relay a cancellation"));
  }

  async listen(cancel: (requestKey: string) => void): Promise<void> {
    if (this.db.embedded) return;
    const client = (this.listener = new pg.Client(this.db.pool.options));
    const reconnect = (err: unknown): void => {
      if (this.listener !== client) return;
      this.log.debug({ err }, "Lost the connection that hears of cancellations");
      void this.stop();
      this.retry = setTimeout(() => void this.listen(cancel), RECONNECT_MS).unref();
    };
    client.on("notification", ({ payload = "" }) => cancel(payload)).on("error", reconnect);
    await client
      .connect()
      .then(() => client.query(`LISTEN ${CHANNEL}`))
      .catch(reconnect);
  }

  async stop(): Promise<void> {
    const { listener } = this;
    this.listener = undefined;
    clearTimeout(this.retry);
    await listener?.end();
  }
}
