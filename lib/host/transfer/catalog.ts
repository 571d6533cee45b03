import type pg from "pg";

export const MIGRATION_HISTORY = "_prisma_migrations";

/** The tables that hold Portico's data, as quoted names. A partition counts as part of its table. */
export async function listTables(client: pg.ClientBase): Promise<string[]> {
  const { rows } = await client.query<{ name: string }>(
    `SELECT quote_ident(relname) AS name FROM pg_class
     WHERE relkind IN ('r', 'p') AND NOT relispartition
       AND relnamespace = quote_ident(current_schema())::regnamespace AND relname <> $1
     ORDER BY relname`,
    [MIGRATION_HISTORY],
  );
  return rows.map((row) => row.name);
}
