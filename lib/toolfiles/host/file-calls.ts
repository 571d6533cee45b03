import fs from "node:fs/promises";
import { z } from "zod";
import type { Access } from "./access";
import { allowedPath } from "./allowed-paths";
import { type HostCall, hostCall } from "./host-call";
import { MAX_TRANSFER_BYTES, systemError, tooMuch } from "./system-error";

const text = z.string();
const onePath = z.tuple([text]);
export const textOrBytes = z.union([text, z.instanceof(Uint8Array)], "Expected a string or bytes");
const writeFlag = z.enum(["w", "a", "wx"]);
const ITSELF = { itself: true };

/** Checked here and not only at the import, since every module of the server's can ask for a file. */
async function reach(access: Access, file: string, options?: typeof ITSELF): Promise<string> {
  if (access.withheld.has("os") && access.withheld.has("pathlib")) {
    throw systemError("EACCES", "Files are not available: --disable-lib turns off os and pathlib");
  }
  return allowedPath(access.folders, file, options);
}

export async function writeFile(
  access: Access,
  file: string,
  content: string | Uint8Array,
  flag: z.output<typeof writeFlag>,
): Promise<void> {
  await fs.writeFile(await reach(access, file), content, { flag });
}

export const FILE_CALLS: Record<string, HostCall> = {
  cwd: async () => process.cwd(),

  realpath: hostCall(onePath, ([file], { access }) =>
    reach({ ...access, folders: access.folders ?? ["/"] }, file),
  ),

  stat: hostCall(onePath, async ([file], { access }) => {
    const stats = await fs.stat(await reach(access, file));
    const kind = stats.isFile() ? "file" : stats.isDirectory() ? "folder" : "other";
    return { kind, size: stats.size, modified: stats.mtimeMs / 1000 };
  }),

  list: hostCall(onePath, async ([folder], { access }) => {
    const real = await reach(access, folder);
    const entries = await fs.readdir(real, { withFileTypes: true });
    return entries
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .map((it) => [it.name, it.isDirectory()]);
  }),

  read: hostCall(onePath, async ([file], { access, signal }) => {
    const real = await reach(access, file);
    const stats = await fs.stat(real);
    if (stats.size > MAX_TRANSFER_BYTES) throw tooMuch(`'${file}'`);
    // A pipe or a device may never end.
    if (!stats.isFile() && !stats.isDirectory()) throw systemError("EIO", `Not a file: '${file}'`);
    return fs.readFile(real, { signal });
  }),

  write: hostCall(z.tuple([text, textOrBytes, writeFlag]), (args, { access }) =>
    writeFile(access, ...args),
  ),

  mkdir: hostCall(
    z.tuple([text, z.boolean(), z.int()]),
    async ([folder, recursive, mode], { access }) => {
      await fs.mkdir(await reach(access, folder), { recursive, mode });
    },
  ),

  remove: hostCall(onePath, async ([file], { access }) =>
    fs.unlink(await reach(access, file, ITSELF)),
  ),

  rmdir: hostCall(onePath, async ([folder], { access }) =>
    fs.rmdir(await reach(access, folder, ITSELF)),
  ),

  rename: hostCall(z.tuple([text, text]), async ([from, to], { access }) =>
    fs.rename(await reach(access, from, ITSELF), await reach(access, to, ITSELF)),
  ),
};
