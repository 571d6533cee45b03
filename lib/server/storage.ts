import path from "node:path";
import type pg from "pg";
import { messageOf, StartError } from "@/lib/base/errors";
import type { Lifecycle } from "@/lib/base/lifecycle";
import { RootKey } from "@/lib/base/root-key";
import { Database } from "@/lib/db/database";
import { DataDirectory } from "@/lib/db/embedded/data-directory";
import { EmbeddedPostgres } from "@/lib/db/embedded/embedded-postgres";
import { claimRootKey } from "@/lib/db/key-check";
import { applyMigrations, readMigrations } from "@/lib/db/migrate";
import { withTransaction } from "@/lib/db/with-transaction";
import type { Logger } from "@/lib/telemetry/logger";
import type { Config } from "./config";
import { checkLocalDatabase } from "./local-database-check";

const OLDEST_POSTGRES = 15;

export interface Storage {
  db: Database;
  rootKey: RootKey;
  /** These three are absent on a PostgreSQL server. */
  directory: DataDirectory | undefined;
  embeddedMain: EmbeddedPostgres | undefined;
  embeddedLocal: EmbeddedPostgres | undefined;
}

async function openEmbedded(config: Config, log: Logger, lifecycle: Lifecycle): Promise<Storage> {
  const directory = await DataDirectory.acquire(config.dataDir).catch((error: unknown) => {
    if (error instanceof StartError) throw error;
    throw new StartError(`PORTICO_DATA_DIR: cannot use ${config.dataDir}: ${messageOf(error)}`);
  });
  lifecycle.onStop(() => directory.release());
  const embed = (name: string): EmbeddedPostgres => {
    const sockets = path.join(directory.socketsPath, name);
    const postgres = new EmbeddedPostgres(path.join(directory.path, name), sockets, log);
    lifecycle.onStop(() => postgres.stop());
    return postgres;
  };
  const main = embed("main");
  await main.start();
  return {
    db: new Database(main.connection, true, log),
    rootKey: new RootKey(config.secretKey ?? (await directory.readOrCreateKey())),
    directory,
    embeddedMain: main,
    embeddedLocal: config.localDatabaseUrl ? undefined : embed("local"),
  };
}

async function checkServer(pool: pg.Pool): Promise<void> {
  const { rows } = await pool
    .query<{ version: number }>(
      "SELECT current_setting('server_version_num')::int / 10000 AS version",
    )
    .catch((error: unknown) => {
      throw new StartError(`DATABASE_URL: cannot connect: ${messageOf(error)}`);
    });
  const version = rows[0]?.version ?? 0;
  if (version < OLDEST_POSTGRES) {
    throw new StartError(
      `DATABASE_URL: needs PostgreSQL ${OLDEST_POSTGRES} or later, not ${version}`,
    );
  }
}

/** Connects to Portico's database, and leaves its schema as it is. */
export async function connectStorage(
  config: Config,
  log: Logger,
  lifecycle: Lifecycle,
): Promise<Storage> {
  const storage: Storage =
    config.databaseUrl && config.secretKey
      ? {
          db: new Database({ connectionString: config.databaseUrl }, false, log),
          rootKey: new RootKey(config.secretKey),
          directory: undefined,
          embeddedMain: undefined,
          embeddedLocal: undefined,
        }
      : await openEmbedded(config, log, lifecycle);
  lifecycle.onStop(() => storage.db.close());
  if (config.databaseUrl) await checkServer(storage.db.pool);
  if (config.databaseUrl && config.localDatabaseUrl) {
    await checkLocalDatabase(storage.db.pool, config.localDatabaseUrl);
  }
  return storage;
}

/** Brings the schema up to date, and refuses a root key other than the database's own. */
export async function prepareStorage({ db, rootKey, directory }: Storage): Promise<void> {
  await withTransaction(db.pool, async (client) => {
    await applyMigrations(client, readMigrations());
    if (await claimRootKey(client, rootKey)) return;
    const hint = directory ? ` An embedded database keeps its key in ${directory.keyPath}.` : "";
    throw new StartError(
      `PORTICO_SECRET_KEY: not the key that this database was set up with.${hint}`,
    );
  });
}
