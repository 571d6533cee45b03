// Files that nothing needs, and that PostgreSQL would keep for ever. Most are left by a statement
// whose process was killed, which is rare on a server, and is how every cancel ends here.
import path from "node:path";
import type { Engine } from "./engine";

const TEMPORARY_FOLDER = "base/pgsql_tmp";
const LOG_FOLDER = "pg_wal";
const LOG_FILE = /^[\dA-F]{24}$/;
/** Such as `16390`, `16390_fsm`, `16390.1`, or `t0_16390` for a temporary table. */
const TABLE_FILE = /^(?:t\d+_)?(\d+)(?:_[a-z]+)?(?:\.\d+)?$/;

/** Run it just after the start, when no transaction can have a file that the catalog does not show. */
export async function dropAbandonedFiles(engine: Engine): Promise<void> {
  for (const name of engine.listFiles(TEMPORARY_FOLDER)) engine.deleteFile(TEMPORARY_FOLDER, name);

  const [catalogFile = ""] = await engine.run(
    "SELECT pg_catalog.pg_relation_filepath('pg_catalog.pg_class')",
  );
  const folder = path.posix.dirname(catalogFile);
  const used = new Set(
    await engine.run("SELECT pg_catalog.pg_relation_filenode(oid) FROM pg_catalog.pg_class"),
  );
  if (!used.has(path.posix.basename(catalogFile)))
    throw new Error("The catalog could not be read.");
  for (const name of engine.listFiles(folder)) {
    const table = TABLE_FILE.exec(name)?.[1];
    if (table !== undefined && !used.has(table)) engine.deleteFile(folder, name);
  }
}

/** Log files after the current one are old ones kept for reuse, which no checkpoint ever deletes. */
export async function dropSpareLog(engine: Engine): Promise<void> {
  const [current] = await engine.run("SELECT pg_walfile_name(pg_current_wal_insert_lsn())");
  const spares = engine
    .listFiles(LOG_FOLDER)
    .filter((name) => LOG_FILE.test(name) && current !== undefined && name > current);
  // One stays, so that a disk with no room left can still take the writes that make some.
  for (const name of spares.sort().slice(1)) engine.deleteFile(LOG_FOLDER, name);
}

/**
 * PostgreSQL refuses all writes once anything has gone unfrozen for two billion transactions, which
 * is under three months at 300 a second. A vacuum reaches neither the template databases, which the
 * one session never opens, nor the temporary tables of a process that was killed.
 */
export async function dropWhatCannotBeFrozen(engine: Engine): Promise<void> {
  const commands = await engine.run(`
    WITH spare AS (
      SELECT datname, datistemplate FROM pg_catalog.pg_database
      WHERE datname IN ('template0', 'template1') AND datname <> current_database())
    SELECT sql FROM (
      SELECT 1, format('ALTER DATABASE %I IS_TEMPLATE false', datname) FROM spare WHERE datistemplate
      UNION ALL
      SELECT 2, format('DROP DATABASE %I', datname) FROM spare
      UNION ALL
      -- A session's first temporary table clears out those of the session before.
      SELECT 3, 'CREATE TEMP TABLE first (); DISCARD TEMP'
      WHERE EXISTS (SELECT FROM pg_catalog.pg_class WHERE relpersistence = 't')
    ) AS steps (place, sql) ORDER BY place`);
  for (const command of commands) await engine.run(command);
}
