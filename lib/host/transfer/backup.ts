import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type pg from "pg";
import { StartError } from "@/lib/kernel/base/errors";
import { childEntry, porticoVersion } from "@/lib/kernel/base/paths";
import { KEY_SECTION } from "@/lib/kernel/db/key-check";
import { withTransaction } from "@/lib/kernel/db/with-transaction";
import { BACKUP_FORMAT, type BackupEntry, type BackupHeader, writeBackupFile } from "./backup-file";
import { listTables, MIGRATION_HISTORY } from "./catalog";
import { dumpTables } from "./dump-tables";

interface BackupSource {
  pool: pg.Pool;
  /** A copy of the embedded `local` database, which no other process has open. */
  localDirectory?: string;
  keyPath?: string;
}

async function describe(client: pg.ClientBase, keyPath: string | undefined): Promise<BackupHeader> {
  if ((await listTables(client)).length === 0) {
    throw new StartError("This database holds nothing to back up.");
  }
  const { rows } = await client.query<Pick<BackupHeader, "key_fingerprint" | "migrations">>(
    `SELECT value::json AS key_fingerprint,
            ARRAY(SELECT migration_name FROM ${MIGRATION_HISTORY} ORDER BY 1) AS migrations
     FROM platform_settings WHERE section = $1`,
    [KEY_SECTION],
  );
  if (!rows[0]) throw new StartError("This database has no record of its root key.");
  return {
    type: "portico-backup",
    format: BACKUP_FORMAT,
    portico: porticoVersion,
    created_at: new Date().toISOString(),
    key_path: keyPath ?? null,
    ...rows[0],
  };
}

async function dumpLocal(directory: string): Promise<string> {
  const args = [childEntry("dump-local"), directory];
  return (await promisify(execFile)(process.execPath, args, { maxBuffer: Infinity })).stdout;
}

export async function writeBackup(file: string, source: BackupSource): Promise<void> {
  async function* lines(client: pg.ClientBase): AsyncGenerator<BackupHeader | BackupEntry> {
    await client.query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
    yield await describe(client, source.keyPath);
    yield* dumpTables(client);
    const sql = source.localDirectory && (await dumpLocal(source.localDirectory));
    if (sql) yield { type: "local", sql };
  }
  await withTransaction(source.pool, (client) => writeBackupFile(file, lines(client)));
}
