// Writes the backup's entries for the embedded `local` database in a directory, or none if it is
// empty. Together they are the statements that rebuild it.
//
// `pg_dump` gives the schema alone, because PGlite's build of it holds its whole output in one
// string. Rows are read straight off the protocol instead, and leave in small batches through a
// blocking write, which stops the database until the parent has taken them. So memory depends on
// the largest row, and not on the size of a table.
import fs from "node:fs";
import { PGlite } from "@electric-sql/pglite";
import { pgDump } from "@electric-sql/pglite-tools/pg_dump";
import { serialize } from "pg-protocol";
import type { DataRowMessage } from "pg-protocol/dist/messages.js";
import { Parser } from "pg-protocol/dist/parser.js";
import type { LocalStatement } from "./backup-file";
import { BATCH_BYTES, LOCAL_ENTRIES_FD } from "./streaming";

type Row = (string | null)[];

interface Table {
  name: string;
  /** A partition's rows go in through its root, since an enum hashes differently elsewhere. */
  target: string;
  columns: string[];
  types: string[];
}

/** Values must be written in forms that any server reads back exactly, and names with a schema. */
const SESSION = `
  SET search_path = ''; SET row_security = off; SET statement_timeout = 0;
  SET DateStyle = ISO; SET IntervalStyle = postgres; SET extra_float_digits = 3`;

const OWN_RELATIONS = `
  SELECT pg_class.oid, relkind FROM pg_class JOIN pg_namespace schema ON schema.oid = relnamespace
  WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'`;

const TABLES = `
  SELECT own.oid::regclass::text AS name,
         coalesce(pg_partition_root(own.oid), own.oid::regclass)::text AS target,
         coalesce(columns, '{}') AS columns, coalesce(types, '{}') AS types
  FROM (${OWN_RELATIONS}) own, LATERAL (
    SELECT array_agg(quote_ident(attname) ORDER BY attnum) AS columns,
           array_agg(format_type(atttypid, atttypmod) ORDER BY attnum) AS types
    FROM pg_attribute
    WHERE attrelid = own.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '') stored
  WHERE relkind = 'r' ORDER BY 1`;

const SEQUENCES = `
  SELECT oid::regclass::text AS name FROM (${OWN_RELATIONS}) own WHERE relkind = 'S' ORDER BY 1`;

const LARGE_OBJECTS = "SELECT oid::text AS id FROM pg_largeobject_metadata ORDER BY oid";

const db = await PGlite.create(process.argv[2]);

function emit(sql: string, values?: LocalStatement["values"]): void {
  const entry: LocalStatement = { type: "local", sql, values };
  fs.writeFileSync(LOCAL_ENTRIES_FD, `${JSON.stringify(entry)}\n`);
}

async function schemaScript(section: "pre-data" | "post-data"): Promise<string> {
  const args = ["--no-owner", "--no-privileges", "--no-large-objects", `--section=${section}`];
  const sql = await (await pgDump({ pg: db, args })).text();
  // `pg_dump` shares this session, and leaves its transaction open.
  await db.exec("ROLLBACK; RESET ALL");
  // The embedded PostgreSQL is newer than the oldest server that a backup restores into.
  return sql.replace("SET transaction_timeout = 0;\n", "");
}

/** Calls `receive` with each row as PostgreSQL's text for its values, and keeps none. */
async function forEachRow(query: string, receive: (row: Row) => void): Promise<void> {
  const parser = new Parser();
  let failure: unknown;
  await db.execProtocolRawStream(serialize.query(query), {
    onRawData(bytes) {
      // PGlite swallows what this callback throws, and would go on without those rows.
      try {
        if (failure) return;
        parser.parse(Buffer.from(bytes), (message) => {
          if (message.name === "error") failure = message;
          if (message.name === "dataRow") receive((message as DataRowMessage).fields as Row);
        });
      } catch (error) {
        failure = error;
      }
    },
  });
  if (failure) throw failure as Error;
}

/** Takes one array of text for each column. Columns go by name: an heir's order may change. */
function insertInto({ target, columns, types }: Table): string {
  if (columns.length === 0) return `INSERT INTO ${target} SELECT FROM unnest($1::text[])`;
  const arrays = columns.map((_, index) => `$${index + 1}::text[]`);
  const casts = columns.map((column, index) => `${column}::${types[index]}`);
  return (
    `INSERT INTO ${target} (${columns.join()}) OVERRIDING SYSTEM VALUE ` +
    `SELECT ${casts.join()} FROM unnest(${arrays.join()}) AS batch (${columns.join()})`
  );
}

async function dumpRows(table: Table): Promise<void> {
  const insert = insertInto(table);
  let batch: Row[] = [];
  let bytes = 0;
  function flush(): void {
    const byColumn = batch[0]?.map((_, index) => batch.map((row) => row[index] ?? null));
    if (byColumn) emit(insert, byColumn);
    batch = [];
    bytes = 0;
  }
  await forEachRow(`SELECT ${table.columns.join() || "NULL"} FROM ONLY ${table.name}`, (row) => {
    batch.push(row);
    // Even a null takes room.
    for (const value of row) bytes += (value?.length ?? 0) + 8;
    if (bytes >= BATCH_BYTES) flush();
  });
  flush();
}

function dumpSequence(name: string): Promise<void> {
  return forEachRow(`SELECT last_value, is_called FROM ${name}`, (state) =>
    emit("SELECT setval($1, $2, $3)", [name, ...state]),
  );
}

async function dumpLargeObject(id: string): Promise<void> {
  emit("SELECT lo_create($1)", [id]);
  for (let offset = 0; ; offset += BATCH_BYTES) {
    const { rows } = await db.query<{ hex: string }>(
      "SELECT encode(lo_get($1, $2, $3), 'hex') AS hex",
      [id, offset, BATCH_BYTES],
    );
    if (!rows[0]?.hex) return;
    emit("SELECT lo_put($1, $2, decode($3, 'hex'))", [id, `${offset}`, rows[0].hex]);
  }
}

async function dump(): Promise<void> {
  const tables = await schemaScript("pre-data");
  const { rows: largeObjects } = await db.query<{ id: string }>(LARGE_OBJECTS);
  if (!/^CREATE /m.test(tables) && largeObjects.length === 0) return;
  const indexesAndTriggers = await schemaScript("post-data");
  await db.exec(SESSION);
  emit(tables);
  for (const table of (await db.query<Table>(TABLES)).rows) await dumpRows(table);
  for (const { name } of (await db.query<{ name: string }>(SEQUENCES)).rows) {
    await dumpSequence(name);
  }
  for (const { id } of largeObjects) await dumpLargeObject(id);
  emit(indexesAndTriggers);
}

// The directory is a copy that is about to be deleted, so the database is not closed.
await dump().then(
  () => process.exit(0),
  (error: Error) => process.stderr.write(error.message, () => process.exit(1)),
);
