import { execFile } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { packageRoot } from "@/lib/kernel/base/paths";

const GENERATOR = path.join(packageRoot, "node_modules/@hey-api/openapi-ts/bin/run.js");
const ENTRY = 'export * from "./sdk.gen"; export { client } from "./client.gen";';

/**
 * Does what a partner does: fetches the OpenAPI document with their key, and has a public generator
 * make a TypeScript client from it. `sdk` has a function for each route, such as
 * `sdk.ordersGetOrder({ path: { id: "1" } })`, which gives `{ data, error, response }`.
 */
export async function generateClient(baseUrl: string, key: string) {
  const response = await fetch(`${baseUrl}/api/v1/portal/endpoints/openapi.json`, {
    headers: { authorization: `Bearer ${key}` },
  });
  if (!response.ok) throw new Error(`No OpenAPI document: ${response.status}`);
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), "portico-client-"));
  try {
    const [input, output, bundle] = ["openapi.json", "client", "client.cjs"].map((name) =>
      path.join(directory, name),
    ) as [string, string, string];
    fs.writeFileSync(input, await response.text());
    const command = [GENERATOR, "--input", input, "--output", output, "--silent", "--no-log-file"];
    await promisify(execFile)(process.execPath, command, { cwd: directory });
    const stdin = { contents: ENTRY, resolveDir: output };
    await build({ stdin, bundle: true, platform: "node", outfile: bundle });
    const sdk = createRequire(bundle)(bundle);
    // The address, and where the key goes, come from the document.
    sdk.client.setConfig({ auth: ({ scheme }: any) => (scheme === "bearer" ? key : undefined) });
    return { sdk, types: fs.readFileSync(path.join(output, "types.gen.ts"), "utf8") };
  } finally {
    fs.rmSync(directory, { recursive: true });
  }
}
