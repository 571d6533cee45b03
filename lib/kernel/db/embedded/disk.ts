import fs from "node:fs";
import path from "node:path";

export const MIB = 2 ** 20;

/** PostgreSQL's log grows by files of this size, so with less than this a write may fail. */
const FULL_BYTES = 16 * MIB;
const LOW_BYTES = 1024 * MIB;

export interface DiskRoom {
  freeBytes: number;
  state: "enough" | "low" | "full";
}

export function roomAt(directory: string): DiskRoom {
  const { bavail, bsize } = fs.statfsSync(directory);
  const freeBytes = bavail * bsize;
  if (freeBytes < FULL_BYTES) return { freeBytes, state: "full" };
  return { freeBytes, state: freeBytes < LOW_BYTES ? "low" : "enough" };
}

export function isDiskFull(error: unknown): boolean {
  const code = (error as NodeJS.ErrnoException | undefined)?.code;
  return code === "ENOSPC" || code === "EDQUOT";
}

export function diskFullMessage(directory: string): string {
  return `The disk that holds ${directory} is full. Free some space on it.`;
}

/** The size of the files under `directory`, some of which may vanish meanwhile. */
export function sizeOf(directory: string): number {
  return fs
    .readdirSync(directory, { recursive: true, encoding: "utf8" })
    .map((name) => fs.statSync(path.join(directory, name), { throwIfNoEntry: false }))
    .reduce((sum, file) => sum + (file?.isFile() ? file.size : 0), 0);
}
