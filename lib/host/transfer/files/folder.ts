import fs from "node:fs";
import path from "node:path";
import { z } from "zod";
import { messageOf, StartError } from "@/lib/kernel/base/errors";
import { type Files, FORMAT, INDEX_FILE, isOurs, LOCK_FILE, SHARED_FILES } from "./layout";

const index = z.object({ format: z.int(), files: z.array(z.string()) });

/** Drops a byte order mark, and reads CRLF as git on any system would have it. */
function readText(directory: string, file: string): string {
  try {
    const bytes = fs.readFileSync(path.join(directory, file));
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).replaceAll("\r\n", "\n");
  } catch (error) {
    throw new StartError(`${file} could not be read as UTF-8 text: ${messageOf(error)}`);
  }
}

/** The files that the last export wrote. */
function readIndex(directory: string): string[] {
  if (!fs.existsSync(path.join(directory, INDEX_FILE))) return [];
  const text = readText(directory, INDEX_FILE);
  let listed: z.output<typeof index>;
  try {
    listed = index.parse(JSON.parse(text));
  } catch {
    throw new StartError(`${INDEX_FILE} is not as an export wrote it. Restore it, or delete it.`);
  }
  if (listed.format > FORMAT) throw new StartError(`${directory} was exported by a newer Portico.`);
  return listed.files.filter(isOurs);
}

function filesUnder(directory: string, folder: string): string[] {
  const root = path.join(directory, folder);
  if (!fs.existsSync(root)) return [];
  const found = fs.readdirSync(root, { recursive: true, encoding: "utf8" });
  return found.map((file) => [folder, ...file.split(path.sep)].join("/"));
}

export function readFolder(directory: string): Files {
  readIndex(directory);
  const scripts = filesUnder(directory, "scripts");
  const misplaced = scripts.find(
    (file) =>
      /\.(star|py)$/.test(file) &&
      !/\/\./.test(file) &&
      !isOurs(file) &&
      fs.statSync(path.join(directory, file)).isFile(),
  );
  if (misplaced)
    throw new StartError(`${misplaced} belongs in a project's folder, such as scripts/default/.`);
  const files = [...scripts, ...filesUnder(directory, "recordings"), ...SHARED_FILES, LOCK_FILE]
    .filter((file) => isOurs(file) && fs.existsSync(path.join(directory, file)))
    .sort();
  if (files.every((file) => file === LOCK_FILE))
    throw new StartError(`${directory} holds no scripts/<project>/<name>.star or .py.`);
  return Object.fromEntries(files.map((file) => [file, readText(directory, file)]));
}

function removeWithEmptyFolders(directory: string, file: string): void {
  fs.rmSync(path.join(directory, file));
  for (let folder = path.posix.dirname(file); folder !== "."; folder = path.posix.dirname(folder)) {
    if (fs.readdirSync(path.join(directory, folder)).length > 0) return;
    fs.rmdirSync(path.join(directory, folder));
  }
}

/** Writes what differs, and removes what the last export wrote and this one does not. */
export function writeFolder(directory: string, files: Files): { written: number; removed: number } {
  if (fs.statSync(directory, { throwIfNoEntry: false })?.isFile()) {
    throw new StartError(`${directory} is a file. Give a folder.`);
  }
  const exists = (file: string): boolean => fs.existsSync(path.join(directory, file));
  const stale = readIndex(directory).filter((file) => !(file in files) && exists(file));
  const listing = JSON.stringify({ format: FORMAT, files: Object.keys(files).sort() }, null, 2);
  const changed = Object.entries({ ...files, [INDEX_FILE]: `${listing}\n` }).filter(
    ([file, text]) => !exists(file) || readText(directory, file) !== text,
  );
  for (const file of stale) removeWithEmptyFolders(directory, file);
  for (const [file, text] of changed) {
    fs.mkdirSync(path.dirname(path.join(directory, file)), { recursive: true });
    fs.writeFileSync(path.join(directory, file), text);
  }
  return { written: changed.length, removed: stale.length };
}
