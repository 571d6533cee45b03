import type pg from "pg";
import type { BackupEntry } from "./backup-file";
import { listTables } from "./catalog";
import { BATCH_BYTES } from "./streaming";

const MAX_BATCH_ROWS = 2_000;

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

/** A fetch can be far larger than was meant, when large rows follow small ones. */
function* inBatches(rows: string[]): Generator<string[]> {
  let start = 0;
  let bytes = 0;
  for (const [index, row] of rows.entries()) {
    bytes += row.length;
    if (bytes < BATCH_BYTES && index < rows.length - 1) continue;
    yield rows.slice(start, index + 1);
    start = index + 1;
    bytes = 0;
  }
}

async function* dumpRows(client: pg.ClientBase, table: string): AsyncGenerator<BackupEntry> {
  await client.query(`DECLARE dump NO SCROLL CURSOR FOR SELECT whole::text FROM ${table} whole`);
  // Rows run from a few bytes to many megabytes, so each batch is sized from the one before.
  for (let count = 1; ;) {
    const fetched = await client.query<{ whole: string }>(`FETCH ${count} FROM dump`);
    const rows = fetched.rows.map((row) => row.whole);
    if (rows.length === 0) break;
    for (const batch of inBatches(rows)) yield { type: "rows", table, rows: batch };
    const bytes = rows.reduce((sum, row) => sum + row.length, 0);
    count = Math.min(count * 4, MAX_BATCH_ROWS, Math.ceil((rows.length * BATCH_BYTES) / bytes));
  }
  await client.query("CLOSE dump");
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
