import type pg from "pg";
import { StartError } from "@/lib/kernel/base/errors";
import type { Lifecycle } from "@/lib/kernel/base/lifecycle";
import type { RootKey } from "@/lib/kernel/base/root-key";
import { Database } from "@/lib/kernel/db/database";
import { KEY_SECTION } from "@/lib/kernel/db/key-check";
import { reachServer } from "@/lib/kernel/db/reach-server";
import { connectTo } from "@/lib/kernel/db/server-client";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import { checkLocalDatabase } from "./local-database-check";

const LOCAL_VARIABLE = "PORTICO_LOCAL_DATABASE_URL";

const FIRST_RELEASE_IN_PUBLIC = `
  SELECT FROM public.platform_settings WHERE section = $1 AND value = $2
    AND (SELECT max(migration_name) FROM public._prisma_migrations) = '0001_init'`;

const ONLY_PUBLIC_HAS_TABLES = `
  SELECT FROM pg_tables WHERE tableowner = current_user
  HAVING bool_or(schemaname = 'public') AND NOT bool_or(schemaname = current_schema())`;

/** Whether `public` holds this deployment as 0.1.0 left it. That release ignored `?schema=`. */
async function awaitsFirstUpgrade(pool: pg.Pool, rootKey: RootKey): Promise<boolean> {
  const values = [KEY_SECTION, JSON.stringify(rootKey.fingerprint)];
  const readable = await pool.query(`
    SELECT FROM pg_tables WHERE schemaname = 'public' AND has_schema_privilege(schemaname, 'USAGE')
      AND tablename IN ('_prisma_migrations', 'platform_settings') AND tableowner = current_user`);
  if (readable.rows.length < 2) return false;
  return (await pool.query(FIRST_RELEASE_IN_PUBLIC, values)).rows.length > 0;
}

/** Starting on the empty schema would look as if everything had been lost. */
async function refuseIfLeftBehind(variable: string, database: pg.Pool | pg.Client): Promise<void> {
  if ((await database.query(ONLY_PUBLIC_HAS_TABLES)).rows.length === 0) return;
  throw new StartError(
    `${variable}: the tables are in the schema "public", because Portico 0.1.0 ignored ?schema=. ` +
      "Write ?schema=public in the address.",
  );
}

/** Connects to Portico's database on a server, and checks `local` against it. */
export async function openServerDatabase(
  urls: { databaseUrl: string; localDatabaseUrl: string | undefined },
  rootKey: RootKey,
  log: Logger,
  lifecycle: Lifecycle,
): Promise<Database> {
  const own = await reachServer("DATABASE_URL", urls.databaseUrl);
  const db = new Database(own.config, false, log, own.schema);
  lifecycle.onStop(() => db.close());
  const upgrading = await awaitsFirstUpgrade(db.pool, rootKey);
  if (upgrading) await refuseIfLeftBehind("DATABASE_URL", db.pool);
  if (!urls.localDatabaseUrl) return db;

  const { config } = await reachServer(LOCAL_VARIABLE, urls.localDatabaseUrl);
  const local = await connectTo(config);
  try {
    await checkLocalDatabase(db.pool, local);
    if (upgrading && config.schema) await refuseIfLeftBehind(LOCAL_VARIABLE, local);
  } finally {
    await local.end();
  }
  return db;
}
