import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type pg from "pg";
import { StartError } from "@/lib/kernel/base/errors";
import { childEntry, porticoVersion } from "@/lib/kernel/base/paths";
import { KEY_SECTION } from "@/lib/kernel/db/key-check";
import { withTransaction } from "@/lib/kernel/db/with-transaction";
import { BACKUP_FORMAT, type BackupHeader, type BackupPart, writeBackupFile } from "./backup-file";
import { listTables, MIGRATION_HISTORY } from "./catalog";
import { dumpTables } from "./dump-tables";
import { LOCAL_ENTRIES_FD } from "./streaming";

interface BackupSource {
  pool: pg.Pool;
  /** Whether `local` is embedded. One that nothing has used yet has no directory. */
  coversLocal: boolean;
  /** A copy of the embedded `local` database, which no other process has open. */
  localDirectory?: string;
  keyPath?: string;
}

async function describe(client: pg.ClientBase, source: BackupSource): Promise<BackupHeader> {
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
    key_path: source.keyPath ?? null,
    covers_local: source.coversLocal,
    ...rows[0],
  };
}

async function* dumpLocal(directory: string): AsyncGenerator<Buffer> {
  const child = spawn(process.execPath, [childEntry("dump-local"), directory], {
    stdio: ["ignore", "ignore", "pipe", "pipe"],
  });
  const ended = Promise.all([text(child.stderr as Readable), once(child, "close")]);
  try {
    yield* child.stdio[LOCAL_ENTRIES_FD] as AsyncIterable<Buffer>;
    const [problem] = await ended;
    if (child.exitCode === 0) return;
    throw new Error(`the \`local\` database could not be read: ${problem || child.signalCode}`);
  } finally {
    child.kill("SIGKILL");
    await ended;
  }
}

export async function writeBackup(file: string, source: BackupSource): Promise<void> {
  async function* parts(client: pg.ClientBase): AsyncGenerator<BackupPart> {
    await client.query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
    yield await describe(client, source);
    yield* dumpTables(client);
    if (source.localDirectory) yield* dumpLocal(source.localDirectory);
  }
  await withTransaction(source.pool, (client) => writeBackupFile(file, parts(client)));
}
