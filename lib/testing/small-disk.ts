import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const PRIVATELY = ["--map-root-user", "--mount"];

export const NO_SMALL_DISK =
  "A small disk takes Linux with user namespaces, which this machine lacks";

export function canMountSmallDisk(): boolean {
  const mount = ["mount", "-t", "tmpfs", "tmpfs", os.tmpdir()];
  return spawnSync("unshare", [...PRIVATELY, ...mount]).status === 0;
}

/** A disk in memory, mounted in a namespace of its own, so that it vanishes with this process. */
export async function mountSmallDisk(mebibytes: number) {
  const point = fs.mkdtempSync(path.join(os.tmpdir(), "portico-disk-"));
  const script = `mount -t tmpfs -o size=${mebibytes}m tmpfs "$0" && echo mounted && exec cat`;
  const holder = spawn("unshare", [...PRIVATELY, "sh", "-c", script, point]);
  await once(holder.stdout, "data");
  const directory = `/proc/${holder.pid}/root${point}`;
  const filler = path.join(directory, "filler");
  return {
    directory,
    fill() {
      try {
        for (;;) fs.appendFileSync(filler, Buffer.alloc(2 ** 20));
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "ENOSPC") throw error;
      }
    },
    free: () => fs.rmSync(filler),
    async remove() {
      holder.stdin.end();
      await once(holder, "exit");
      fs.rmdirSync(point);
    },
  };
}
