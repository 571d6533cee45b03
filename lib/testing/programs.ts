import fs from "node:fs";
import path from "node:path";

const DEBIAN_POSTGRES = "/usr/lib/postgresql";

/** Finds a program on PATH, or where Debian keeps its servers. */
export function findProgram(name: string): string | undefined {
  const versions = fs.existsSync(DEBIAN_POSTGRES) ? fs.readdirSync(DEBIAN_POSTGRES) : [];
  return [
    ...(process.env.PATH ?? "").split(path.delimiter),
    ...versions.map((version) => path.join(DEBIAN_POSTGRES, version, "bin")),
    "/usr/sbin",
  ]
    .map((directory) => path.join(directory, name))
    .find((file) => fs.existsSync(file));
}

/** Whether tests that need `name` can run. In CI nothing is skipped: a missing program fails. */
export function canTestWith(name: string): boolean {
  if (findProgram(name)) return true;
  if (process.env.CI) throw new Error(`${name} is not installed, and CI skips no tests.`);
  console.warn(`${name} is not installed: skipping the tests that need it.`);
  return false;
}
