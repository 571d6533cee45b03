// Prints the SQL that rebuilds the embedded database in a directory, or nothing if it is empty.
import { PGlite } from "@electric-sql/pglite";
import { pgDump } from "@electric-sql/pglite-tools/pg_dump";

const pg = await PGlite.create(process.argv[2]);
const args = ["--no-owner", "--no-privileges", "--rows-per-insert=200"];
const sql = await (await pgDump({ pg, args })).text();
await pg.close();

// The embedded PostgreSQL is newer than the oldest server that a backup restores into.
const portable = sql.replace("SET transaction_timeout = 0;\n", "");
process.stdout.write(/^CREATE /m.test(sql) ? portable : "", () => process.exit(0));
