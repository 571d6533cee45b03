// An embedded database's directory, as it is while nothing has it open.
import fs from "node:fs";
import path from "node:path";
import { StartError } from "@/lib/kernel/base/errors";

/**
 * PostgreSQL opens no directory of another major version. Users hold directories of this one, so a
 * PGlite with another needs an upgrade step that converts them.
 */
export const POSTGRES_MAJOR = "19";

/** A creation that is cut short leaves half a directory, which holds nobody's data yet. */
function unfinishedMark(directory: string): string {
  return `${directory}.unfinished`;
}

export function holdsDatabase(directory: string): boolean {
  if (fs.existsSync(unfinishedMark(directory)) || !fs.existsSync(directory)) return false;
  // A volume that is mounted here has this folder from the start.
  return fs.readdirSync(directory).some((name) => name !== "lost+found");
}

/** Runs `create`, which fills `directory`. If it does not finish, the next one starts afresh. */
export async function createDatabase<Result>(
  directory: string,
  create: () => Promise<Result>,
): Promise<Result> {
  const mark = unfinishedMark(directory);
  if (fs.existsSync(mark)) fs.rmSync(directory, { recursive: true, force: true });
  fs.writeFileSync(mark, "");
  const result = await create();
  fs.rmSync(mark);
  return result;
}

/** PGlite takes a directory with no `PG_VERSION` for an empty one, and writes a new database over it. */
export function checkVersion(directory: string): void {
  if (!holdsDatabase(directory)) return;
  const file = path.join(directory, "PG_VERSION");
  const found = fs.existsSync(file) ? fs.readFileSync(file, "utf8").trim() : "";
  if (found === POSTGRES_MAJOR) return;
  throw new StartError(
    found
      ? `${directory} holds PostgreSQL ${found} data, and this Portico opens only ${POSTGRES_MAJOR}. ` +
          "Make a backup with the Portico that wrote it, and restore that into a new data directory."
      : `${file} is missing or empty, so the database there is damaged and was left as it is. ` +
          "Put the file back, or restore a backup into a new data directory.",
  );
}
