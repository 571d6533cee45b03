import { PrismaPg } from "@prisma/adapter-pg";
import pg from "pg";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import { type Prisma, PrismaClient } from "./generated/client";

export type Transaction = Prisma.TransactionClient;

const APPLICATION_NAME = "portico";
const EMBEDDED_POOL = { max: 1, idleTimeoutMillis: 0 };
const SERVER_POOL = {
  max: 10,
  // Prisma writes instants without an offset, so the session must read them as UTC. The pool awaits this.
  onConnect: (client: pg.ClientBase): unknown => client.query("SET TIME ZONE 'UTC'"),
};
const CONNECT_TIMEOUT_MS = 10_000;
const TRANSACTION_TIMEOUT_MS = 30_000;

/** Portico's own database. The embedded one takes a single connection, which everything shares. */
export class Database {
  readonly pool: pg.Pool;
  readonly prisma: PrismaClient;

  constructor(
    connection: pg.PoolConfig,
    readonly embedded: boolean,
    log: Logger,
  ) {
    this.pool = new pg.Pool({
      application_name: APPLICATION_NAME,
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      keepAlive: true,
      ...(embedded ? EMBEDDED_POOL : SERVER_POOL),
      ...connection,
    });
    this.pool.on("error", (error) => log.warn(`Lost a database connection: ${error.message}`));
    // A connection that breaks while it is lent out fails its query, and must not fail the process.
    this.pool.on("connect", (client) => client.on("error", () => {}));
    this.prisma = new PrismaClient({ adapter: new PrismaPg(this.pool) });
  }

  /** Inside `work`, use `tx` alone: anything else would wait for the connection that it holds. */
  transaction<Result>(work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return this.prisma.$transaction(work, {
      maxWait: CONNECT_TIMEOUT_MS,
      timeout: TRANSACTION_TIMEOUT_MS,
    });
  }

  /** Whether another Portico process, such as a replica, is connected to this database. */
  async isUsedByOthers(): Promise<boolean> {
    if (this.embedded) return false;
    const { rows } = await this.pool.query(
      "SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = $1",
      [APPLICATION_NAME],
    );
    return rows.length > this.pool.totalCount;
  }

  async close(): Promise<void> {
    await this.prisma.$disconnect();
    await this.pool.end();
  }
}
