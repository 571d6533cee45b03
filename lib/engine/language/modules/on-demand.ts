import { createRequire } from "node:module";

/**
 * A script's process may read nothing in node_modules, so each package is bundled beside it. Add a
 * new one to `SCRIPT_PACKAGES` in scripts/build.js too.
 */
type Name =
  | "re2js"
  | "entities/decode"
  | "moment-timezone"
  | "decimal.js"
  | "saxes"
  | "pako"
  | "unicode-name"
  | "get-east-asian-width"
  | `node:${string}`;

/** The build defines it for the children. */
declare const PACKAGES_ARE_BUNDLED: true | undefined;

function placeOf(name: Name): string {
  if (name.startsWith("node:") || typeof PACKAGES_ARE_BUNDLED === "undefined") return name;
  return `./packages/${name}.cjs`;
}

/** Loads a package when a script first needs it, so that an executor starts without it. */
export function onDemand<Package>(name: Name): () => Package {
  let loaded: Package | undefined;
  return () => (loaded ??= createRequire(import.meta.url)(placeOf(name)) as Package);
}
