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

/** Answers false, so that tests are skipped. In CI nothing is skipped, and it throws. */
export function skipBecause(reason: string): false {
  if (process.env.CI) throw new Error(`${reason}, and CI skips no tests.`);
  console.warn(`${reason}: skipping the tests that need it.`);
  return false;
}

/** Whether tests that need the program `name` can run. */
export function canTestWith(name: string): boolean {
  return findProgram(name) !== undefined || skipBecause(`${name} is not installed`);
}
