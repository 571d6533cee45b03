import { createRequire } from "node:module";
import path from "node:path";

// The package resolves its own name, which works from the sources and from a bundle alike.
const require = createRequire(import.meta.url);

export const packageRoot: string = path.dirname(require.resolve("portico/package.json"));

export const { version: porticoVersion } = require("portico/package.json") as { version: string };

/** The bundle of `<name>.child.ts`, the entry point of a child process. */
export function childEntry(name: string): string {
  return path.join(packageRoot, "dist", `${name}.child.js`);
}
