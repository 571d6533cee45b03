import type pg from "pg";
import { StartError } from "@/lib/kernel/base/errors";
import type { RootKey } from "@/lib/kernel/base/root-key";
import { applyMigrations, readMigrations } from "@/lib/kernel/db/migrate";
import { withTransaction } from "@/lib/kernel/db/with-transaction";
import { holdRestoredRuns } from "@/lib/triggers/runs/journal/restored-runs";
import { BACKUP_FORMAT, type BackupHeader, readBackupEntries } from "./backup-file";
import { listTables, MIGRATION_HISTORY } from "./catalog";
import { keepStopped, readAccess } from "./keep-stopped";
import { LocalRestore, type LocalTarget, notEmpty } from "./restore-local";

interface RestoreTarget {
  pool: pg.Pool;
  local: LocalTarget | undefined;
  replace: boolean;
}

const FOREIGN_KEYS = `
  SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) AS drop,
         format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname,
                pg_get_constraintdef(oid)) AS add
  FROM pg_constraint
  WHERE contype = 'f' AND conparentid = 0 AND connamespace = quote_ident(current_schema())::regnamespace`;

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
     WHERE typtype = 'e' AND typnamespace = quote_ident(current_schema())::regnamespace`,
  );
  for (const { name } of types.rows) await client.query(`DROP TYPE ${name}`);
}

async function loadEntries(
  client: pg.ClientBase,
  file: string,
  local: LocalRestore,
): Promise<void> {
  const tables = await listTables(client);
  // Tables come in name order, so their references are checked once all of them are in.
  const { rows: references } = await client.query<{ drop: string; add: string }>(FOREIGN_KEYS);
  for (const { drop } of references) await client.query(drop);
  for await (const entry of readBackupEntries(file)) {
    if (entry.type === "local") await local.run(entry);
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
}

/**
 * A backup with nothing for `local` had an empty one, or one on a server. Format 1 does not say
 * which, so it is taken to come from a deployment of this one's kind.
 */
async function restoreEmptyLocal(
  header: BackupHeader,
  target: LocalTarget,
  local: LocalRestore,
): Promise<string[]> {
  if (!(header.covers_local ?? target.embedded)) {
    return ["The backup does not hold the `local` database, which was left as it is."];
  }
  if (target.exists) await local.begin();
  return [];
}

/**
 * All or nothing: rows go into the schema that they came from, and later migrations follow.
 * Resolves with what the operator should know about the result.
 */
export async function restoreBackup(
  file: string,
  header: BackupHeader,
  target: RestoreTarget,
): Promise<string[]> {
  const migrations = readMigrations();
  const local = new LocalRestore(target.local, target.replace);
  return withTransaction(target.pool, async (client) => {
    const notes: string[] = [];
    const replaced = target.replace ? await readAccess(client) : undefined;
    await clear(client, target.replace);
    await applyMigrations(
      client,
      migrations.filter(({ name }) => header.migrations.includes(name)),
    );
    await loadEntries(client, file, local);
    const restored = await readAccess(client);
    await applyMigrations(client, migrations);
    if (restored && replaced) notes.push(...(await keepStopped(client, restored, replaced)));
    notes.push(...(await holdRestoredRuns(client)));
    // Revisions that no running replica has seen, so that each one drops its caches.
    await client.query("UPDATE config_revisions SET revision = $1", [Date.now()]);
    if (target.replace && target.local && !local.begun) {
      notes.push(...(await restoreEmptyLocal(header, target.local, local)));
    }
    await local.commit();
    return notes;
  }).finally(() => local.close());
}
