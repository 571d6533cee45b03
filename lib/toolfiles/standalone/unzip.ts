import fs from "node:fs";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { crc32 } from "node:zlib";
import yauzl, { type Entry, type ZipFile } from "yauzl";
import { messageOf } from "@/lib/kernel/base/errors";

const MAX_UNPACKED_BYTES = 256 * 1024 * 1024;
const MAX_ENTRIES = 20_000;

/** What macOS adds beside the files. */
const FINDER_METADATA = /(^|\/)(__MACOSX\/|\._)/;

const UTF8_NAME_FLAG = 0x800;

/** macOS and Info-ZIP write names in UTF-8, and leave out the flag that says so. */
function nameOf({ fileNameRaw, extraFields }: Entry): string {
  return yauzl.getFileNameLowLevel(UTF8_NAME_FLAG, fileNameRaw, extraFields, false);
}

const unixMode = (entry: Entry): number => entry.externalFileAttributes >>> 16;

function faultOf(name: string, entry: Entry): string | undefined {
  // An archive does not say which code page such a name is in.
  if (name.includes("\ufffd"))
    return "has a name that is not UTF-8: rename it, or pack it as UTF-8";
  if (yauzl.validateFileName(name)) return "leads out of the archive's folder";
  if ((unixMode(entry) & fs.constants.S_IFMT) === fs.constants.S_IFLNK) {
    return "is a symbolic link: pack the file itself";
  }
  return entry.isEncrypted() ? "is encrypted" : undefined;
}

/** Checks them all before any is written. yauzl holds each to the size that it declares. */
async function filesOf(zip: ZipFile): Promise<Map<string, Entry>> {
  if (zip.entryCount > MAX_ENTRIES) throw new Error("it is past the limit of 20,000 entries");
  const files = new Map<string, Entry>();
  let bytes = 0;
  for await (const entry of zip.eachEntry()) {
    const name = nameOf(entry);
    if (name.endsWith("/") || FINDER_METADATA.test(name)) continue;
    const fault = faultOf(name, entry);
    if (fault) throw new Error(`${JSON.stringify(name)} ${fault}`);
    bytes += entry.uncompressedSize;
    if (bytes > MAX_UNPACKED_BYTES) throw new Error("it unpacks to more than the limit of 256 MiB");
    files.set(name, entry);
  }
  return files;
}

async function extract(zip: ZipFile, entry: Entry, file: string): Promise<void> {
  const content = await buffer(await zip.openReadStreamPromise(entry));
  if (crc32(content) !== entry.crc32) throw new Error("its checksum is wrong");
  // Not in the background, where a write could follow the folder's removal on a signal.
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, content, { mode: unixMode(entry) & 0o100 ? 0o700 : 0o600 });
}

/** Writes an archive's files under an empty folder, and nowhere else. */
export async function unzip(archive: Buffer, folder: string): Promise<void> {
  const zip = await yauzl.fromBufferPromise(archive, { decodeStrings: false }).catch(() => {
    throw new Error("it is not a zip archive, or is cut short");
  });
  for (const [name, entry] of await filesOf(zip)) {
    await extract(zip, entry, path.join(folder, name)).catch((error: unknown) => {
      throw new Error(`${JSON.stringify(name)} cannot be unpacked: ${messageOf(error)}`);
    });
  }
}
