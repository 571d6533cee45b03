import { createRequire } from "node:module";

/** Loads a package when a script first needs it, so that an executor starts without it. */
export function onDemand<Package>(name: string): () => Package {
  let loaded: Package | undefined;
  return () => (loaded ??= createRequire(import.meta.url)(name) as Package);
}
