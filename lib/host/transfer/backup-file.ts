import fs from "node:fs";
import { pipeline } from "node:stream/promises";
import zlib from "node:zlib";
import { z } from "zod";
import { messageOf, StartError } from "@/lib/kernel/base/errors";

/** Format 1 has `local` in a single entry, and does not say whether it covers `local`. */
export const BACKUP_FORMAT = 2;

const NEWLINE = 0x0a;

const header = z.object({
  type: z.literal("portico-backup"),
  format: z.number(),
  portico: z.string(),
  created_at: z.string(),
  key_fingerprint: z.string(),
  /** Where the embedded deployment that it came from kept its root key. */
  key_path: z.string().nullable(),
  migrations: z.array(z.string()),
  /** False when `local` was on a server. When true, having no entries for it means it was empty. */
  covers_local: z.boolean().optional(),
});

const cell = z.string().nullable();

/** One step in rebuilding the embedded `local` database: a script, or a statement with values. */
const localStatement = z.object({
  type: z.literal("local"),
  sql: z.string(),
  values: z.array(z.union([cell, z.array(cell)])).optional(),
});

const entry = z.discriminatedUnion("type", [
  /** SQL that makes a table which no migration makes, such as one day of the audit log. */
  z.object({ type: z.literal("partition"), sql: z.string() }),
  /** Each row is PostgreSQL's text for a whole record, which is exact for every type. */
  z.object({ type: z.literal("rows"), table: z.string(), rows: z.array(z.string()) }),
  z.object({ type: z.literal("sequence"), name: z.string(), value: z.string() }),
  localStatement,
]);

export type BackupHeader = z.output<typeof header>;
export type BackupEntry = z.output<typeof entry>;
export type LocalStatement = z.output<typeof localStatement>;
/** A buffer holds entries that are JSON lines already. */
export type BackupPart = BackupHeader | BackupEntry | Buffer;

/** Writes gzipped JSON lines. The file appears only once it is whole. */
export async function writeBackupFile(
  file: string,
  parts: AsyncIterable<BackupPart>,
): Promise<void> {
  async function* asText(): AsyncGenerator<string | Buffer> {
    for await (const part of parts)
      yield Buffer.isBuffer(part) ? part : `${JSON.stringify(part)}\n`;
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

/** `readline` would read a thousand lines ahead, and also ends a line at U+2028. */
async function* splitLines(input: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const pieces: Buffer[] = [];
  for await (let chunk of input) {
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE)) {
      yield Buffer.concat([...pieces.splice(0), chunk.subarray(0, end)]).toString();
      chunk = chunk.subarray(end + 1);
    }
    if (chunk.length > 0) pieces.push(chunk);
  }
  if (pieces.length > 0) yield Buffer.concat(pieces).toString();
}

/** gzip's checksum makes a file that is cut short or damaged an error here. */
async function* readLines(file: string): AsyncGenerator<unknown> {
  const input = zlib.createGunzip({ chunkSize: 256 * 1024 });
  pipeline(fs.createReadStream(file), input).catch(() => {});
  try {
    for await (const line of splitLines(input)) yield JSON.parse(line);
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
