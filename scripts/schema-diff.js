// Compares the Prisma schema with what some migrations build. `prisma migrate diff` would download
// an engine, and without one it reports no difference at all, so this drives the WebAssembly build.
import fs from "node:fs";
import path from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { bindMigrationAwareSqlAdapterFactory } from "@prisma/driver-adapter-utils";
import * as glue from "@prisma/schema-engine-wasm/schema_engine_bg";
import { PrismaPGlite } from "pglite-prisma-adapter";

const root = path.resolve(import.meta.dirname, "..");
const SAME = 0;

async function loadEngine() {
  const bytes = fs.readFileSync(
    path.join(root, "node_modules/@prisma/schema-engine-wasm/schema_engine_bg.wasm"),
  );
  const { instance } = await WebAssembly.instantiate(bytes, { "./schema_engine_bg.js": glue });
  glue.__wbg_set_wasm(instance.exports);
  instance.exports.__wbindgen_start?.();
  return glue.SchemaEngine;
}

const SchemaEngine = await loadEngine();

export function readSchema() {
  const directory = path.join(root, "prisma/schema");
  return fs.readdirSync(directory).map((name) => ({
    path: name,
    content: fs.readFileSync(path.join(directory, name), "utf8"),
  }));
}

/** Builds a database from `migrations`. `diff` gives the SQL that takes it to a schema, or "". */
export async function openMigrated(migrations) {
  const db = await PGlite.create();
  for (const sql of migrations) await db.exec(sql);
  const adapter = bindMigrationAwareSqlAdapterFactory(new PrismaPGlite(db));
  return {
    async diff(files) {
      const datamodels = files.map((file) => [file.path, file.content]);
      const engine = await SchemaEngine.new({ datamodels }, () => {}, adapter);
      const result = await engine.diff({
        from: { tag: "schemaDatasource", files, configDir: root },
        to: { tag: "schemaDatamodel", files },
        script: true,
        exitCode: true,
        filters: { externalTables: [], externalEnums: [] },
      });
      return result.exitCode === SAME ? "" : result.stdout;
    },
    close: () => db.close(),
  };
}
