import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { messageOf, StartError } from "@/lib/kernel/base/errors";
import { temporaryFolder } from "./temporary-folder";
import { unzip } from "./unzip";

const MAX_ARCHIVE_BYTES = 100 * 1024 * 1024;

function readArchive(file: string, expectedHash: string | undefined): Buffer {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new Error("there is no such folder or zip file");
  if (stats.size > MAX_ARCHIVE_BYTES) throw new Error("it is larger than the limit of 100 MiB");
  const archive = fs.readFileSync(file);
  if (expectedHash === undefined) return archive;
  const hash = createHash("sha256").update(archive).digest("hex");
  if (hash === expectedHash.toLowerCase()) return archive;
  throw new Error(`its SHA-256 is ${hash}, and not the one given`);
}

/** Zipping a folder, and not what is in it, puts the manifest further down. */
function findRoot(folder: string): string {
  if (fs.existsSync(path.join(folder, "manifest.toml"))) return folder;
  const [only, another] = fs
    .readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith("."));
  if (only && !another) return findRoot(path.join(folder, only.name));
  throw new Error("it has no manifest.toml, at its top or in one folder that holds the rest");
}

/** Unpacks `FILE` or `FILE#sha256=HEX`, and gives the folder that has its manifest. */
export async function unpackPackage(source: string): Promise<string> {
  const [file = "", expectedHash] = source.split("#sha256=");
  try {
    const archive = readArchive(file, expectedHash);
    // Tracebacks show this path, so it has the archive's name in it.
    const folder = temporaryFolder(path.basename(file));
    await unzip(archive, folder);
    return findRoot(folder);
  } catch (error) {
    throw new StartError(`--package: ${file}: ${messageOf(error)}.`);
  }
}
