// On a server, `local` may live in a schema other than `public`, and its role may own nothing else
// in the database. A restore then keeps to that schema, and puts there what the backup has in `public`.
import pg from "pg";
import type { LocalStatement } from "./backup-file";

/** In `pg_dump`'s SQL: a string that names an object, anything else in quotes, a new schema, or `public.`. */
const MARKS =
  /((?<=setval\()'public\.[^']*'|'public\.[^']*'(?=::reg))|'[^']*'|"[^"]*"|--.*|(\$\w*\$)[^]*?\2|^CREATE SCHEMA (.+);$|(?<![\w$.])public\./gm;

const CONTENTS = `
  SELECT format('DROP %s IF EXISTS %s CASCADE', replace(type, 'statistics object', 'statistics'),
                identity) AS drop
  FROM pg_depend, pg_identify_object(classid, objid, 0)
  WHERE refclassid = 'pg_namespace'::regclass AND refobjid = quote_ident($1)::regnamespace
    AND deptype = 'n' AND classid <> 'pg_extension'::regclass
    AND NOT EXISTS (SELECT FROM pg_depend owner
      WHERE (owner.classid, owner.objid) = (pg_depend.classid, pg_depend.objid)
        AND owner.objsubid = 0 AND owner.deptype IN ('e', 'i'))
  UNION ALL
  SELECT format('SELECT lo_unlink(%s)', oid) FROM pg_largeobject_metadata
  WHERE pg_get_userbyid(lomowner) = current_user`;

/** The statements that empty the schema. Its extensions stay: the role may be unable to add them. */
export async function dropsFor(client: pg.ClientBase, schema: string): Promise<string[]> {
  return (await client.query<{ drop: string }>(CONTENTS, [schema])).rows.map((row) => row.drop);
}

/**
 * Rewrites the names in `public`. Data and the bodies of functions stay as they are. With `replace`,
 * the backup's other schemas take the place of those with their names.
 */
export function movedTo(
  schema: string,
  { sql, values }: LocalStatement,
  replace: boolean,
): LocalStatement {
  const prefix = `${pg.escapeIdentifier(schema)}.`;
  const moved = sql.replace(MARKS, (mark, naming?: string, _tag?: string, created?: string) => {
    if (created && replace) return `DROP SCHEMA IF EXISTS ${created} CASCADE; ${mark}`;
    if (naming) return naming.replace("public.", () => prefix.replaceAll("'", "''"));
    return mark === "public." ? prefix : mark;
  });
  const [first, ...rest] = values ?? [];
  if (!sql.startsWith("SELECT setval($1") || typeof first !== "string") {
    return { type: "local", sql: moved, values };
  }
  return { type: "local", sql, values: [first.replace(/^public\./, () => prefix), ...rest] };
}
