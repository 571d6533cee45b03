import type pg from "pg";
import { messageOf, StartError } from "@/lib/kernel/base/errors";
import type { LocalStatement } from "./backup-file";
import { dropsFor, movedTo } from "./own-schema";
import { splitDump } from "./split-dump";

/** The `local` database that a restore loads into. */
export interface LocalTarget {
  embedded: boolean;
  /** False for an embedded one that nothing has used yet. */
  exists: boolean;
  connect(): Promise<pg.Client>;
  /** Called once the restore's transaction has begun. */
  reserveFor?(client: pg.Client): void;
}

const USER_SCHEMAS = `
  SELECT quote_ident(nspname) AS name,
         EXISTS (SELECT FROM pg_class WHERE relnamespace = schema.oid) AS used
  FROM pg_namespace schema WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'`;

export function notEmpty(database: string): StartError {
  return new StartError(`${database} is not empty. Pass --replace to delete what it holds.`);
}

function couldNotRestore(error: unknown): never {
  throw new StartError(`Could not restore the \`local\` database: ${messageOf(error)}`);
}

/** Loads `local` in one transaction, which begins with the first thing that it is asked to do. */
export class LocalRestore {
  private client: pg.Client | undefined;
  /** Where `local` keeps its tables, unless that is `public`. */
  private ownSchema: string | undefined;

  constructor(
    private readonly target: LocalTarget | undefined,
    private readonly replace: boolean,
  ) {}

  get begun(): boolean {
    return this.client !== undefined;
  }

  /** With `replace`, this empties the database. */
  async begin(): Promise<pg.Client> {
    if (this.client) return this.client;
    if (!this.target) {
      throw new StartError(
        "PORTICO_LOCAL_DATABASE_URL: the backup has a `local` database; name an empty one for it.",
      );
    }
    const client = (this.client = await this.target.connect().catch(couldNotRestore));
    await client.query("BEGIN; SET LOCAL statement_timeout = 0").catch(couldNotRestore);
    this.target.reserveFor?.(client);
    const { rows } = await client.query<{ schema: string | null }>(
      "SELECT current_schema() AS schema",
    );
    const schema = rows[0]?.schema ?? "public";
    if (!this.target.embedded && schema !== "public") {
      this.ownSchema = schema;
      const drops = await dropsFor(client, schema);
      if (drops.length > 0 && !this.replace) throw notEmpty("The `local` database");
      await client.query(drops.join(";")).catch(couldNotRestore);
      return client;
    }
    const { rows: schemas } = await client.query<{ name: string; used: boolean }>(USER_SCHEMAS);
    if (this.replace) {
      const drops = schemas.map(({ name }) => `DROP SCHEMA ${name} CASCADE;`).join("");
      await client
        .query(`${drops} CREATE SCHEMA public; SELECT lo_unlink(oid) FROM pg_largeobject_metadata`)
        .catch(couldNotRestore);
    } else if (schemas.some((schema) => schema.used)) {
      throw notEmpty("The `local` database");
    }
    return client;
  }

  async run(statement: LocalStatement): Promise<void> {
    const client = await this.begin();
    const { sql, values } = this.ownSchema
      ? movedTo(this.ownSchema, statement, this.replace)
      : statement;
    for (const piece of values ? [sql] : splitDump(sql)) {
      await client.query(piece, values).catch(couldNotRestore);
    }
  }

  async commit(): Promise<void> {
    // `pg_dump`'s script changes settings, and scripts share the embedded database's one session.
    await this.client?.query("RESET ALL; COMMIT").catch(couldNotRestore);
  }

  /** Whatever was not committed is undone. */
  async close(): Promise<void> {
    await this.client?.end();
  }
}
