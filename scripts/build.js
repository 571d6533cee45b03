// Builds what is missing or stale: `node scripts/build.js [prisma|server|portal]`.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";

const root = path.resolve(import.meta.dirname, "..");
process.chdir(root);
const require = createRequire(import.meta.url);

const PG_DUMP = "./node_modules/@electric-sql/pglite-tools/dist/pg_dump";

/**
 * The first two are the slowest of what `portico mcp` loads at its start, and zod is many small
 * files. A script's process decodes forms with the third, and can read only `dist`.
 */
const BUNDLED = ["zod", "@modelcontextprotocol/server", "@exodus/bytes"];

/** What scripts load on first use (on-demand.ts). Their process can read only `dist`. */
const SCRIPT_PACKAGES = [
  "re2js",
  "entities/decode",
  "moment-timezone",
  "decimal.js",
  "saxes",
  "pako",
  "unicode-name",
  "get-east-asian-width",
];

const env = {
  ...process.env,
  NEXT_TELEMETRY_DISABLED: "1",
  CHECKPOINT_DISABLE: "1",
  // Generating needs no engine, and Prisma downloads one unless this names a file.
  PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
};

function node(...args) {
  execFileSync(process.execPath, args, { env, stdio: ["ignore", process.stderr, "inherit"] });
}

function filesUnder(entry) {
  if (!fs.existsSync(entry)) return [];
  if (fs.statSync(entry).isFile()) return [entry];
  return fs.readdirSync(entry).flatMap((name) => filesUnder(path.join(entry, name)));
}

function digest(inputs) {
  const hash = createHash("sha256");
  for (const file of [...inputs, "package-lock.json"].flatMap(filesUnder)) {
    if (!/\.test\.ts$|testing/.test(file)) hash.update(file).update(fs.readFileSync(file));
  }
  return hash.digest("hex");
}

/** Runs `build` unless `output` was made from these same inputs. */
async function step(label, inputs, output, build) {
  const stamp = path.join(output, ".built-from");
  const current = digest(inputs);
  if (fs.existsSync(stamp) && fs.readFileSync(stamp, "utf8") === current) return;
  console.error(`${label}…`);
  await build();
  fs.writeFileSync(stamp, current);
}

/**
 * A bundle declares every module's constants with `var`, and V8 then reads each one anew at every
 * use. This restores `const` wherever esbuild finds no assignment, which speeds scripts up by 5%.
 */
async function restoreConstants(file) {
  const { transform } = await import("esbuild");
  const declaration = /^var ([\w$]+) = /gm;
  const source = fs.readFileSync(file, "utf8");
  const { warnings } = await transform(source.replace(declaration, "const $1 = "));
  const assigned = warnings
    .filter(({ id }) => id === "assign-to-constant")
    .map(({ text }) => /"(.+)"/.exec(text)[1]);
  const restore = (written, name) => (assigned.includes(name) ? written : `const ${name} = `);
  fs.writeFileSync(file, source.replace(declaration, restore));
}

async function bundleServer() {
  const { build } = await import("esbuild");
  const children = filesUnder("lib").filter((file) => file.endsWith(".child.ts"));
  const { dependencies } = JSON.parse(fs.readFileSync("package.json", "utf8"));
  const options = {
    bundle: true,
    external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
    platform: "node",
    format: "esm",
    target: "node20",
    outdir: "dist",
    entryNames: "[name]",
    loader: { ".py": "text" },
    logLevel: "warning",
  };
  // Bundled, because its peer range would stop npm from installing it beside this PGlite.
  const alias = { "@electric-sql/pglite-tools/pg_dump": `${PG_DUMP}.js` };
  fs.rmSync("dist", { recursive: true, force: true });
  // Split, so that a command loads only what it uses. A child is one file, which starts faster.
  const entryPoints = ["lib/host/cli/main.ts", "lib/host/server/next-runtime.ts"];
  await Promise.all([
    build({ ...options, entryPoints, splitting: true }),
    build({ ...options, entryPoints: children, alias, define: { PACKAGES_ARE_BUNDLED: "true" } }),
    build({
      ...options,
      entryPoints: SCRIPT_PACKAGES.map((name) => ({
        in: require.resolve(name),
        out: `packages/${name}`,
      })),
      entryNames: undefined,
      external: [],
      format: "cjs",
      outExtension: { ".js": ".cjs" },
    }),
  ]);
  await restoreConstants("dist/script.child.js");
  fs.copyFileSync(`${PG_DUMP}.wasm`, "dist/pg_dump.wasm");
}

const steps = {
  prisma: () =>
    step("Generating the database client", ["prisma/schema"], "lib/kernel/db/generated", () =>
      node("node_modules/prisma/build/index.js", "generate", "--schema", "prisma/schema"),
    ),
  server: () => step("Bundling the server", ["lib", "scripts/build.js"], "dist", bundleServer),
  portal: () =>
    step(
      "Building the portal (a minute or two)",
      [
        "app",
        "components",
        "lib",
        "public",
        "next.config.js",
        "postcss.config.js",
        "proxy.ts",
        "instrumentation.ts",
      ],
      ".next",
      () => node("node_modules/next/dist/bin/next", "build"),
    ),
};

const last = process.argv[2] ?? "portal";
for (const [name, run] of Object.entries(steps)) {
  await run();
  if (name === last) break;
}
