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
  if (!fs.statSync(root, { throwIfNoEntry: false })?.isDirectory()) return [];
  const found = fs.readdirSync(root, { recursive: true, encoding: "utf8" });
  return found.map((file) => [folder, ...file.split(path.sep)].join("/"));
}

/** A link that leads nowhere counts, so that it is reported, and not taken for a deleted script. */
function isFileIn(directory: string, file: string): boolean {
  return (
    fs.lstatSync(path.join(directory, file), { throwIfNoEntry: false })?.isDirectory() === false
  );
}

export function readFolder(directory: string): Files {
  if (!fs.statSync(directory, { throwIfNoEntry: false })?.isDirectory())
    throw new StartError(`There is no folder ${directory}.`);
  readIndex(directory);
  const scripts = filesUnder(directory, "scripts");
  const misplaced = scripts.find(
    (file) =>
      /\.(star|py)$/.test(file) && !/\/\./.test(file) && !isOurs(file) && isFileIn(directory, file),
  );
  if (misplaced)
    throw new StartError(`${misplaced} belongs in a project's folder, such as scripts/default/.`);
  const files = [...scripts, ...filesUnder(directory, "recordings"), ...SHARED_FILES, LOCK_FILE]
    .filter((file) => isOurs(file) && isFileIn(directory, file))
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
  // The names may have come over the network.
  const foreign = Object.keys(files).find((file) => !isOurs(file));
  if (foreign) throw new StartError(`The server sent ${foreign}, which is no file of an export.`);
  const exists = (file: string): boolean => fs.existsSync(path.join(directory, file));
  const stale = readIndex(directory).filter((file) => !(file in files) && exists(file));
  // First: on macOS and Windows, a name that changed only its case is still the same file.
  for (const file of stale) removeWithEmptyFolders(directory, file);
  const listing = JSON.stringify({ format: FORMAT, files: Object.keys(files).sort() }, null, 2);
  const changed = Object.entries({ ...files, [INDEX_FILE]: `${listing}\n` }).filter(
    ([file, text]) => !exists(file) || readText(directory, file) !== text,
  );
  for (const [file, text] of changed) {
    fs.mkdirSync(path.dirname(path.join(directory, file)), { recursive: true });
    fs.writeFileSync(path.join(directory, file), text);
  }
  return { written: changed.length, removed: stale.length };
}
