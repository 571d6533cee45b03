// After a failover, a connection can stay open and never answer again. `statement_timeout` is no
// help, since the server that would enforce it is gone, and `pg`'s own `query_timeout` leaves the
// connection in use. So the deadline is kept here, and a connection that misses it is closed.
import pg from "pg";
import { outage } from "@/lib/kernel/base/outage";
import { sendCancelRequest } from "./cancel-request";
import type { KeptPlans, Repeated } from "./kept-plans";
import { type QueryCallback, QueryInSchema } from "./query-in-schema";

/** Shorter than a run's lease, so that a replica renews its leases on a new connection in time. */
const QUERY_DEADLINE_MS = 10_000;
/** A sweep may have millions of rows to delete, and one that was always cut off would never end. */
const DELETE_DEADLINE_MS = 5 * 60_000;
/** One statement of a migration or a restore may have to go through every row of a table. */
export const BULK_DEADLINE_MS = 60 * 60_000;
const IS_DELETE = /^\s*DELETE\b/;
const GOODBYE_MS = 1_000;

/** The kernel's probes find a vanished host in a long statement. */
const SOCKET_SETTINGS = {
  connectionTimeoutMillis: 10_000,
  keepAlive: true,
  keepAliveInitialDelayMillis: 10_000,
} satisfies pg.ClientConfig;

export interface ServerClientConfig extends pg.ClientConfig {
  /** In place of the role's own search path. */
  schema?: string;
}

interface ParameterStatus {
  parameterName: string;
  parameterValue: string;
}

/** A query may bring a deadline of its own, in milliseconds. */
type TimedQuery = Repeated & { query_timeout?: number };

/** A connection to a PostgreSQL server, or to a pooler before one. It emits `overdue`. */
export class ServerClient extends pg.Client {
  /** Replaces the usual deadlines, for as long as it is set. */
  deadlineMs: number | undefined;
  /** The settings that the server reports by itself, such as `DateStyle`, as they are now. */
  readonly reported = new Map<string, string>();
  /** Set once the session is known to be this client's alone. */
  plans: KeptPlans | undefined;
  private readonly schema: string | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(config: ServerClientConfig = {}) {
    // A pool hides the password from a spread.
    super({ ...SOCKET_SETTINGS, ...config, password: config.password });
    this.schema = config.schema;
    const stopTimer = (): void => clearTimeout(this.timer);
    // A connection that breaks fails its query, and must not fail the process.
    this.on("drain", stopTimer).on("end", stopTimer).on("error", stopTimer);
    this.connection.on("parameterStatus", (status: ParameterStatus) =>
      this.reported.set(status.parameterName, status.parameterValue),
    );
  }

  // `pg` declares many forms of each of these two methods, and one body serves them all.
  override query = ((
    given: string | TimedQuery | pg.Submittable,
    values?: unknown[] | QueryCallback,
    callback?: QueryCallback,
  ) => {
    if (typeof given !== "string" && "submit" in given) {
      this.startTimer(QUERY_DEADLINE_MS);
      return super.query(given);
    }
    const { query_timeout, repeated, ...config }: TimedQuery =
      typeof given === "string" ? { text: given } : given;
    // Behind a pooler, a statement that was prepared under a name is in some other session.
    config.name = repeated && this.plans?.nameOf(config.text);
    if (Array.isArray(values)) config.values = values;
    const usual = IS_DELETE.test(config.text) ? DELETE_DEADLINE_MS : QUERY_DEADLINE_MS;
    this.startTimer(query_timeout ?? usual);
    const answer = typeof values === "function" ? values : callback;
    if (answer) return this.send(config, answer);
    return new Promise((resolve, reject) =>
      this.send(config, (error, result) => (error ? reject(error) : resolve(result))),
    );
  }) as pg.Client["query"];

  override end = ((callback?: () => void) => {
    // A dead connection never returns the goodbye, and would hold up a stop.
    setTimeout(() => this.connection.stream.destroy(), GOODBYE_MS).unref();
    return callback ? super.end(callback) : super.end();
  }) as pg.Client["end"];

  /** Closes the connection at once, and fails whatever is waiting on it. */
  abandon(): void {
    this.connection.stream.destroy(outage("The database did not answer in time."));
  }

  private send(config: pg.QueryConfig, callback: QueryCallback): void {
    if (config.name && this.plans?.haveGoneStale()) {
      // If this fails, so does the statement that follows it.
      super.query("DISCARD PLANS", () => this.send(config, callback));
    } else if (this.schema) super.query(new QueryInSchema(this, this.schema, config, callback));
    else super.query(config, callback);
  }

  private startTimer(deadlineMs: number): void {
    clearTimeout(this.timer);
    const limit = this.deadlineMs ?? deadlineMs;
    if (limit === Infinity) return;
    this.timer = setTimeout(() => void this.giveUp(limit), limit).unref();
  }

  /** If the server is only slow, the cancel keeps abandoned statements from piling up there. */
  private async giveUp(waitedMs: number): Promise<void> {
    const { stream } = this.connection;
    if (stream.destroyed) return;
    // No answer is read from here on, so the cancel cannot meet another caller's statement.
    stream.pause();
    this.emit("overdue", waitedMs);
    await sendCancelRequest(this);
    this.abandon();
  }
}

export async function connectTo(config: ServerClientConfig): Promise<ServerClient> {
  const client = new ServerClient(config);
  await client.connect().catch((error: unknown) => {
    void client.end();
    throw error;
  });
  return client;
}
