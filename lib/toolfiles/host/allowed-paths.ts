import fs from "node:fs/promises";
import path from "node:path";
import { isInside } from "../read-files";
import { systemError } from "./system-error";

const MAX_LINKS = 40;

/** Where a path leads, even when its end, or the target of a link in it, does not exist yet. */
async function followLinks(file: string, linksLeft = MAX_LINKS): Promise<string> {
  const absolute = path.resolve(file);
  const real = await fs.realpath(absolute).catch(() => undefined);
  if (real) return real;
  if (linksLeft === 0) throw systemError("ELOOP", `Too many levels of symbolic links: '${file}'`);
  const parent = await followLinks(path.dirname(absolute), linksLeft);
  const inParent = path.join(parent, path.basename(absolute));
  const target = await fs.readlink(inParent).catch(() => undefined);
  return target ? followLinks(path.resolve(parent, target), linksLeft - 1) : inParent;
}

/**
 * The path to use in place of `file`, so that what was checked is what is opened. With `itself`,
 * a link at its end is what is meant, as for removing it.
 */
export async function allowedPath(
  folders: readonly string[] | undefined,
  file: string,
  { itself = false } = {},
): Promise<string> {
  if (!folders) return file;
  const absolute = path.resolve(file);
  const real = itself
    ? path.join(await followLinks(path.dirname(absolute)), path.basename(absolute))
    : await followLinks(absolute);
  for (const folder of folders) {
    if (isInside(await followLinks(folder), real)) return real;
  }
  throw systemError("EACCES", `'${file}' is outside the server's --allowed-paths`);
}
