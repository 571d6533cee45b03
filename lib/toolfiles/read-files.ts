import fs from "node:fs";
import path from "node:path";
import { messageOf } from "@/lib/kernel/base/errors";

/** Drops a byte order mark, and refuses what is not UTF-8. */
export const utf8 = new TextDecoder("utf-8", { fatal: true });

export function isInside(folder: string, file: string): boolean {
  return file === folder || file.startsWith(path.join(folder, path.sep));
}

/** The real path of a regular file, unless it is missing or a link leads out of `folder`. */
export function fileWithin(folder: string, file: string): string | undefined {
  try {
    const real = fs.realpathSync.native(file);
    const allowed = isInside(fs.realpathSync.native(folder), real) && fs.statSync(real).isFile();
    return allowed ? real : undefined;
  } catch {
    return undefined;
  }
}

/** Throws for a link that leads out of `folder`. */
function readBytesWithin(folder: string, file: string, maxBytes: number): Buffer {
  const real = fileWithin(folder, file);
  if (!real) throw new Error(`${file}: not a file inside ${folder}`);
  if (fs.statSync(real).size > maxBytes) throw new Error(`${file}: larger than ${maxBytes} bytes`);
  return fs.readFileSync(real);
}

const MAX_TEXT_BYTES = 1024 * 1024;

export function readTextWithin(folder: string, file: string): string {
  const bytes = readBytesWithin(folder, file, MAX_TEXT_BYTES);
  try {
    return utf8.decode(bytes);
  } catch (error) {
    throw new Error(`${file}: save it as UTF-8 (${messageOf(error)})`);
  }
}

export function findModuleFile(name: string, searchPath: readonly string[]): string | undefined {
  const relative = name.replaceAll(".", "/");
  for (const folder of searchPath) {
    for (const candidate of [`${relative}.py`, `${relative}/__init__.py`]) {
      const file = path.join(folder, candidate);
      if (fileWithin(folder, file)) return file;
    }
  }
  return undefined;
}

/** Hidden files, and what editors and Python leave behind. */
export function isLitter(name: string): boolean {
  return /^[.#]|~$|^(__pycache__|node_modules|Thumbs\.db)$/.test(name);
}

/** Paths relative to `folder`, sorted. Links to folders are not followed. */
export function listFiles(folder: string, { recursive = false } = {}): string[] {
  return fs
    .readdirSync(folder, { withFileTypes: true })
    .filter((entry) => !isLitter(entry.name))
    .flatMap((entry) => {
      if (!entry.isDirectory()) return entry.name;
      const below = recursive ? listFiles(path.join(folder, entry.name), { recursive }) : [];
      return below.map((file) => `${entry.name}/${file}`);
    })
    .sort();
}
