// The conformance suite imports `globSync`, which Node 20 lacks, and its server scenarios never
// call it. Loaded with --import, this file registers itself as a hook that supplies the name.
import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

const FS_WITH_GLOB = `export * from "node:fs"; export { default } from "node:fs";
  export function globSync() { throw new Error("globSync needs Node 22"); }`;

if (isMainThread) register(import.meta.url);

export function resolve(specifier, context, next) {
  if (specifier !== "fs" || !context.parentURL.includes("/conformance/dist/")) {
    return next(specifier, context);
  }
  return { url: `data:text/javascript,${encodeURIComponent(FS_WITH_GLOB)}`, shortCircuit: true };
}
