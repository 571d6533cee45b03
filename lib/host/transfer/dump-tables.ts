import type pg from "pg";
import type { BackupEntry } from "./backup-file";
import { listTables } from "./catalog";
import { BATCH_BYTES } from "./streaming";

/** Together these keep one fetch within 16 MB. */
const ROWS_AT_ONCE = 1_000;
const LARGE_ROW_BYTES = 16_000;

/** Each partition, with the indexes that it does not get from its table. */
const PARTITIONS = `
  SELECT format('CREATE TABLE %I PARTITION OF %s %s', relname, inhparent::regclass,
                pg_get_expr(relpartbound, oid))
         || coalesce((SELECT string_agg('; ' || replace(pg_get_indexdef(indexrelid),
                                          ' ON ' || quote_ident(current_schema()) || '.', ' ON '), '')
                      FROM pg_index WHERE indrelid = pg_class.oid
                        AND indexrelid NOT IN (SELECT inhrelid FROM pg_inherits)), '') AS sql
  FROM pg_class JOIN pg_inherits ON inhrelid = oid
  WHERE relispartition AND relkind = 'r' AND relnamespace = quote_ident(current_schema())::regnamespace`;

const SEQUENCES = `
  SELECT quote_ident(sequencename) AS name, last_value::text AS value FROM pg_sequences
  WHERE schemaname = current_schema() AND last_value IS NOT NULL`;

interface FetchedRow {
  /** Null for a large row, which the other two then locate. */
  whole: string | null;
  part: number;
  place: string;
}

/** Rows run from a few bytes to many megabytes, in any order, so a large one is fetched alone. */
async function* readRows(client: pg.ClientBase, table: string): AsyncGenerator<string[]> {
  // OFFSET keeps the planner from making each row's text twice.
  await client.query(`
    DECLARE dump NO SCROLL CURSOR FOR
    SELECT CASE WHEN octet_length(whole) <= ${LARGE_ROW_BYTES} THEN whole END AS whole, part, place
    FROM (SELECT stored::text, tableoid, ctid FROM ${table} stored OFFSET 0) AS _ (whole, part, place)`);
  const alone = `SELECT stored::text AS whole FROM ${table} stored WHERE tableoid = $1 AND ctid = $2`;
  for (;;) {
    const { rows } = await client.query<FetchedRow>(`FETCH ${ROWS_AT_ONCE} FROM dump`);
    if (rows.length === 0) break;
    yield rows.map((row) => row.whole).filter((whole) => whole !== null);
    for (const { part, place } of rows.filter((row) => row.whole === null)) {
      const large = await client.query<{ whole: string }>(alone, [part, place]);
      yield large.rows.map((row) => row.whole);
    }
  }
  await client.query("CLOSE dump");
}

async function* dumpRows(client: pg.ClientBase, table: string): AsyncGenerator<BackupEntry> {
  let rows: string[] = [];
  let bytes = 0;
  for await (const fetched of readRows(client, table)) {
    for (const row of fetched) {
      rows.push(row);
      bytes += row.length;
      if (bytes < BATCH_BYTES) continue;
      yield { type: "rows", table, rows };
      [rows, bytes] = [[], 0];
    }
  }
  if (rows.length > 0) yield { type: "rows", table, rows };
}

/** Reads every table, whatever the schema is. The caller's transaction makes it one snapshot. */
export async function* dumpTables(client: pg.ClientBase): AsyncGenerator<BackupEntry> {
  await client.query("SET LOCAL DateStyle = ISO");
  for (const { sql } of (await client.query<{ sql: string }>(PARTITIONS)).rows) {
    yield { type: "partition", sql };
  }
  for (const table of await listTables(client)) yield* dumpRows(client, table);
  for (const row of (await client.query<{ name: string; value: string }>(SEQUENCES)).rows) {
    yield { type: "sequence", ...row };
  }
}
