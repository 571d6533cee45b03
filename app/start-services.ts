import { pathToFileURL } from "node:url";

/** Loads the server's own bundle at run time, so that Next.js bundles no backend code. */
export async function startServices(): Promise<void> {
  const entry = pathToFileURL("dist/next-runtime.js").href;
  await import(/* webpackIgnore: true */ entry);
}
