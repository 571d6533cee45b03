import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { packageRoot } from "../kernel/base/paths";

const manifest = path.join(packageRoot, "node_modules/@electric-sql/pglite/package.json");
const { version } = JSON.parse(fs.readFileSync(manifest, "utf8"));
const template = path.join(packageRoot, "node_modules/.cache", `portico-pglite-${version}`);

/** Creating an embedded database takes seconds, so tests copy an empty one that is made once. */
export async function ensureEmbeddedTemplate(): Promise<void> {
  if (fs.existsSync(template)) return;
  const unfinished = `${template}.${process.pid}`;
  fs.mkdirSync(unfinished, { recursive: true });
  const create = `const { PGlite } = await import("@electric-sql/pglite");
    await (await PGlite.create(process.argv[1])).close();`;
  await promisify(execFile)(process.execPath, ["--input-type=module", "-e", create, unfinished], {
    cwd: packageRoot,
  });
  fs.renameSync(unfinished, template);
}

/** A new data directory whose two databases are empty. */
export async function createDataDirectory(): Promise<string> {
  await ensureEmbeddedTemplate();
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), "portico-test-"));
  for (const name of ["main", "local"]) {
    fs.cpSync(template, path.join(directory, name), { recursive: true });
  }
  return directory;
}
