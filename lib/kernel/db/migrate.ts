import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import type pg from "pg";
import { messageOf, StartError } from "@/lib/kernel/base/errors";
import { packageRoot } from "@/lib/kernel/base/paths";

interface Migration {
  name: string;
  sql: string;
}

/** Any number will do, so long as every release uses the same one. */
const MIGRATION_LOCK = 7_000_001;

/** The SQLSTATEs for a missing privilege, and for a search path with no schema. */
const CANNOT_CREATE = ["42501", "3F000"];

/** Prisma's own table, so that its tools can read the history. */
const CREATE_HISTORY = `
  CREATE TABLE IF NOT EXISTS _prisma_migrations (
    id varchar(36) PRIMARY KEY,
    checksum varchar(64) NOT NULL,
    finished_at timestamptz,
    migration_name varchar(255) NOT NULL,
    logs text,
    rolled_back_at timestamptz,
    started_at timestamptz NOT NULL DEFAULT now(),
    applied_steps_count integer NOT NULL DEFAULT 0
  )`;

export function readMigrations(): Migration[] {
  const directory = path.join(packageRoot, "prisma", "migrations");
  return fs
    .readdirSync(directory, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => entry.name)
    .sort()
    .map((name) => ({
      name,
      sql: fs.readFileSync(path.join(directory, name, "migration.sql"), "utf8"),
    }));
}

/** Applies, in the caller's transaction, the migrations that the database lacks. */
export async function applyMigrations(
  client: pg.ClientBase,
  migrations: readonly Migration[],
): Promise<void> {
  await client.query(`SELECT pg_advisory_xact_lock(${MIGRATION_LOCK})`);
  await client.query(CREATE_HISTORY).catch((error: unknown) => {
    if (!CANNOT_CREATE.includes(String((error as pg.DatabaseError).code))) throw error;
    throw new StartError(
      `DATABASE_URL: this role cannot create tables (${messageOf(error)}). ` +
        "Make it the database's owner, or name a schema that it owns with ?schema=NAME.",
    );
  });
  const history = await client.query<{ name: string }>(
    "SELECT migration_name AS name FROM _prisma_migrations",
  );
  const applied = history.rows.map((row) => row.name);
  const unknown = applied.find((name) => !migrations.some((known) => known.name === name));
  if (unknown) {
    throw new StartError(
      `The database is from a newer Portico (it has migration ${unknown}). Upgrade Portico.`,
    );
  }
  for (const { name, sql } of migrations.filter(({ name }) => !applied.includes(name))) {
    await client.query(sql);
    await client.query(
      `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
       VALUES ($1, $2, $3, now(), 1)`,
      [randomUUID(), createHash("sha256").update(sql).digest("hex"), name],
    );
  }
}
