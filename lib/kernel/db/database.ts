import type { EventEmitter } from "node:events";
import { PrismaPg } from "@prisma/adapter-pg";
import pg from "pg";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import { type Prisma, PrismaClient } from "./generated/client";
import { hasOwnSession, KeptPlans } from "./kept-plans";
import { Replicas } from "./replicas";
import { ServerClient } from "./server-client";

export type Transaction = Prisma.TransactionClient;

const APPLICATION_NAME = "portico";
const EMBEDDED_POOL = { max: 1, idleTimeoutMillis: 0 };
const SERVER_POOL = {
  max: 10,
  Client: ServerClient,
  // The pool awaits this.
  async onConnect(client: pg.ClientBase): Promise<void> {
    // Prisma writes instants without an offset, so the session must read them as UTC. These two are
    // among the few settings that a pooler carries from session to session.
    await client.query("SET TIME ZONE 'UTC'; SET DateStyle = ISO");
    if (await hasOwnSession(client)) (client as ServerClient).plans = new KeptPlans();
  },
};
const CONNECT_TIMEOUT_MS = 10_000;
const TRANSACTION_TIMEOUT_MS = 30_000;

/** The server may never learn that a client is gone, and would hold its locks for hours. */
export const END_IF_ABANDONED = "SET LOCAL idle_in_transaction_session_timeout = '30s'";

/** A failover kills every connection at once, and each would cost another caller its deadline. */
function closeIdleWhenOverdue(pool: pg.Pool, log: Logger): void {
  const idle = new Set<pg.PoolClient>();
  const closeIdle = (waitedMs: number): void => {
    log.warn(`The database did not answer a query in ${waitedMs / 1000} s. Connecting anew.`);
    for (const client of idle) if (client instanceof ServerClient) client.abandon();
  };
  pool.on("connect", (client: EventEmitter) => client.on("overdue", closeIdle));
  pool.on("release", (_error, client) => idle.add(client));
  pool.on("acquire", (client) => idle.delete(client));
  pool.on("remove", (client) => idle.delete(client));
}

/** Portico's own database. The embedded one takes a single connection, which everything shares. */
export class Database {
  readonly pool: pg.Pool;
  readonly prisma: PrismaClient;
  readonly replicas: Replicas;

  /** `schema` is where unqualified names lead on this connection. Prisma must be told. */
  constructor(
    connection: pg.PoolConfig,
    readonly embedded: boolean,
    log: Logger,
    readonly schema?: string,
  ) {
    this.pool = new pg.Pool({
      application_name: APPLICATION_NAME,
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      ...connection,
      ...(embedded ? EMBEDDED_POOL : SERVER_POOL),
    });
    this.pool.on("error", (error) => log.warn(`Lost a database connection: ${error.message}`));
    // A connection that breaks while it is lent out fails its query, and must not fail the process.
    this.pool.on("connect", (client) => client.on("error", () => {}));
    if (!embedded) closeIdleWhenOverdue(this.pool, log);
    this.prisma = new PrismaClient({ adapter: new PrismaPg(this.pool, { schema }) });
    this.replicas = new Replicas(this.pool);
  }

  /** Inside `work`, use `tx` alone: anything else would wait for the connection that it holds. */
  transaction<Result>(
    work: (tx: Transaction) => Promise<Result>,
    timeout = TRANSACTION_TIMEOUT_MS,
  ): Promise<Result> {
    const guarded = (tx: Transaction): Promise<Result> =>
      tx.$executeRawUnsafe(END_IF_ABANDONED).then(() => work(tx));
    return this.prisma.$transaction(this.embedded ? work : guarded, {
      maxWait: CONNECT_TIMEOUT_MS,
      timeout,
    });
  }

  /** Whether another Portico process, such as a replica, is using this database. */
  async isUsedByOthers(): Promise<boolean> {
    return !this.embedded && this.replicas.othersAreRunning();
  }

  async close(): Promise<void> {
    await this.prisma.$disconnect();
    await this.pool.end();
  }
}
