import fs from "node:fs";
import readline from "node:readline";
import { pipeline } from "node:stream/promises";
import zlib from "node:zlib";
import { z } from "zod";
import { messageOf, StartError } from "@/lib/kernel/base/errors";

export const BACKUP_FORMAT = 1;

const header = z.object({
  type: z.literal("portico-backup"),
  format: z.number(),
  portico: z.string(),
  created_at: z.string(),
  key_fingerprint: z.string(),
  /** Where the embedded deployment that it came from kept its root key. */
  key_path: z.string().nullable(),
  migrations: z.array(z.string()),
});

const entry = z.discriminatedUnion("type", [
  /** SQL that makes a table which no migration makes, such as one day of the audit log. */
  z.object({ type: z.literal("partition"), sql: z.string() }),
  /** Each row is PostgreSQL's text for a whole record, which is exact for every type. */
  z.object({ type: z.literal("rows"), table: z.string(), rows: z.array(z.string()) }),
  z.object({ type: z.literal("sequence"), name: z.string(), value: z.string() }),
  /** `pg_dump`'s script for the embedded `local` database. */
  z.object({ type: z.literal("local"), sql: z.string() }),
]);

export type BackupHeader = z.output<typeof header>;
export type BackupEntry = z.output<typeof entry>;

/** Writes gzipped JSON lines. The file appears only once it is whole. */
export async function writeBackupFile(
  file: string,
  lines: AsyncIterable<BackupHeader | BackupEntry>,
): Promise<void> {
  async function* asText(): AsyncGenerator<string> {
    for await (const line of lines) yield `${JSON.stringify(line)}\n`;
  }
  if (fs.statSync(file, { throwIfNoEntry: false })?.isDirectory()) {
    throw new StartError(`${file} is a folder. Give the name of a file.`);
  }
  const unfinished = `${file}.unfinished`;
  try {
    const output = fs.createWriteStream(unfinished, { mode: 0o600, flush: true });
    await pipeline(asText, zlib.createGzip(), output);
    await fs.promises.rename(unfinished, file);
  } catch (error) {
    throw new StartError(`Could not write ${file}: ${messageOf(error)}`);
  } finally {
    await fs.promises.rm(unfinished, { force: true });
  }
}

/** gzip's checksum makes a file that is cut short or damaged an error here. */
async function* readLines(file: string): AsyncGenerator<unknown> {
  const input = zlib.createGunzip();
  pipeline(fs.createReadStream(file), input).catch(() => {});
  try {
    for await (const line of readline.createInterface({ input })) yield JSON.parse(line);
  } catch (error) {
    throw new StartError(`${file} cannot be read as a Portico backup: ${messageOf(error)}`);
  } finally {
    input.destroy();
  }
}

export async function readBackupHeader(file: string): Promise<BackupHeader> {
  for await (const line of readLines(file)) {
    const parsed = header.safeParse(line);
    if (parsed.success) return parsed.data;
    break;
  }
  throw new StartError(`${file} is not a Portico backup.`);
}

export async function* readBackupEntries(file: string): AsyncGenerator<BackupEntry> {
  const lines = readLines(file);
  await lines.next();
  for await (const line of lines) yield entry.parse(line);
}
