import pg from "pg";
import { messageOf, StartError } from "@/lib/kernel/base/errors";
import type { RootKey } from "@/lib/kernel/base/root-key";
import { applyMigrations, readMigrations } from "@/lib/kernel/db/migrate";
import { withTransaction } from "@/lib/kernel/db/with-transaction";
import { BACKUP_FORMAT, type BackupHeader, readBackupEntries } from "./backup-file";
import { listTables, MIGRATION_HISTORY } from "./catalog";

interface RestoreTarget {
  pool: pg.Pool;
  /** How to reach the `local` database, when there is one. */
  local: pg.PoolConfig | undefined;
  replace: boolean;
}

const FOREIGN_KEYS = `
  SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) AS drop,
         format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname,
                pg_get_constraintdef(oid)) AS add
  FROM pg_constraint
  WHERE contype = 'f' AND conparentid = 0 AND connamespace = current_schema()::regnamespace`;

const USER_SCHEMAS = `
  SELECT quote_ident(nspname) AS name,
         EXISTS (SELECT FROM pg_class WHERE relnamespace = schema.oid) AS used
  FROM pg_namespace schema WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'`;

function notEmpty(database: string): StartError {
  return new StartError(`${database} is not empty. Pass --replace to delete what it holds.`);
}

/** Refuses a backup that could not be used once it was restored, before anything is touched. */
export function checkBackup(header: BackupHeader, rootKey: RootKey | undefined): void {
  const known = readMigrations().map((migration) => migration.name);
  if (header.format > BACKUP_FORMAT || header.migrations.some((name) => !known.includes(name))) {
    throw new StartError(`The backup is from a newer Portico (${header.portico}). Upgrade first.`);
  }
  if (rootKey?.fingerprint === header.key_fingerprint) return;
  const where = header.key_path
    ? `It is the text of ${header.key_path}, on the machine that the backup came from, ` +
      "or of a secret.key.until-* beside it if the key has been rotated since."
    : "It is the PORTICO_SECRET_KEY of the deployment that the backup came from.";
  throw new StartError(`PORTICO_SECRET_KEY: set it to the backup's root key. ${where}`);
}

async function clear(client: pg.ClientBase, replace: boolean): Promise<void> {
  const tables = await listTables(client);
  if (tables.length === 0) return;
  if (!tables.includes("platform_settings")) {
    throw new StartError("The database holds tables that are not Portico's. Use an empty one.");
  }
  const users = await client.query("SELECT FROM users LIMIT 1");
  if (users.rows.length > 0 && !replace) throw notEmpty("The database");
  await client.query(`DROP TABLE ${[...tables, MIGRATION_HISTORY].join(", ")} CASCADE`);
  const types = await client.query<{ name: string }>(
    `SELECT quote_ident(typname) AS name FROM pg_type
     WHERE typtype = 'e' AND typnamespace = current_schema()::regnamespace`,
  );
  for (const { name } of types.rows) await client.query(`DROP TYPE ${name}`);
}

/** Loads Portico's own tables, and returns the script for `local` if the backup has one. */
async function loadTables(client: pg.ClientBase, file: string): Promise<string | undefined> {
  const tables = await listTables(client);
  // Tables come in name order, so their references are checked once all of them are in.
  const { rows: references } = await client.query<{ drop: string; add: string }>(FOREIGN_KEYS);
  for (const { drop } of references) await client.query(drop);
  let localSql: string | undefined;
  for await (const entry of readBackupEntries(file)) {
    if (entry.type === "local") localSql = entry.sql;
    else if (entry.type === "partition") await client.query(entry.sql);
    else if (entry.type === "sequence") {
      await client.query("SELECT setval($1, $2)", [entry.name, entry.value]);
    } else {
      const { table, rows } = entry;
      if (!tables.includes(table))
        throw new StartError(`The backup has an unknown table, ${table}.`);
      await client.query(`INSERT INTO ${table} SELECT * FROM unnest($1::text[]::${table}[])`, [
        rows,
      ]);
    }
  }
  for (const { add } of references) await client.query(add);
  return localSql;
}

async function loadLocal(sql: string, { local, replace }: RestoreTarget): Promise<void> {
  if (!local) {
    throw new StartError(
      "PORTICO_LOCAL_DATABASE_URL: the backup has a `local` database; name an empty one for it.",
    );
  }
  const pool = new pg.Pool({ ...local, max: 1 });
  try {
    const { rows: schemas } = await pool.query<{ name: string; used: boolean }>(USER_SCHEMAS);
    if (schemas.some((schema) => schema.used) && !replace) throw notEmpty("The `local` database");
    const drops = schemas.map(({ name }) => `DROP SCHEMA ${name} CASCADE;`).join("");
    const reset = replace ? `${drops} CREATE SCHEMA public;` : "";
    // Statements sent as one message are one transaction.
    await pool.query(`${reset}\n${sql}\nRESET ALL`).catch((error: unknown) => {
      throw new StartError(`Could not restore the \`local\` database: ${messageOf(error)}`);
    });
  } finally {
    await pool.end();
  }
}

/** All or nothing: rows go into the schema that they came from, and later migrations follow. */
export async function restoreBackup(
  file: string,
  header: BackupHeader,
  target: RestoreTarget,
): Promise<void> {
  const migrations = readMigrations();
  await withTransaction(target.pool, async (client) => {
    await clear(client, target.replace);
    await applyMigrations(
      client,
      migrations.filter(({ name }) => header.migrations.includes(name)),
    );
    const localSql = await loadTables(client, file);
    await applyMigrations(client, migrations);
    // Revisions that no running replica has seen, so that each one drops its caches.
    await client.query("UPDATE config_revisions SET revision = $1", [Date.now()]);
    if (localSql) await loadLocal(localSql, target);
  });
}
