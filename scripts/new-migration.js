// Writes the SQL that takes the database from the last migration to prisma/schema.
import fs from "node:fs";
import path from "node:path";
import { openMigrated, readSchema } from "./schema-diff.js";

const name = process.argv[2];
if (!/^[a-z0-9_]+$/.test(name ?? "")) {
  console.error("Usage: npm run migration -- name_in_snake_case");
  process.exit(2);
}

const directory = path.resolve(import.meta.dirname, "../prisma/migrations");
const existing = fs.readdirSync(directory).filter((entry) => /^\d/.test(entry));
const database = await openMigrated(
  existing.sort().map((entry) => fs.readFileSync(`${directory}/${entry}/migration.sql`, "utf8")),
);
const sql = await database.diff(readSchema());
await database.close();

if (sql) {
  const folder = path.join(directory, `${String(existing.length + 1).padStart(4, "0")}_${name}`);
  fs.mkdirSync(folder);
  fs.writeFileSync(path.join(folder, "migration.sql"), sql);
  console.log(`Wrote ${path.relative(".", folder)}/migration.sql`);
} else {
  console.log("The migrations already match the schema.");
}
