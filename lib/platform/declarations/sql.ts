import type { SchemaKit } from "../schema-kit";
import { declareTool } from "./declaration";

const MAX_STATEMENTS = 1000;

function common({ z, dict }: SchemaKit) {
  return {
    connection: z.string().optional().describe("A SQL connection. Default: the default one."),
    params: dict
      .optional()
      .describe("The values of the :name parameters. A list expands after IN, as in `id IN :ids`."),
  };
}

export const SQL_QUERY = declareTool({
  name: "sql_query",
  description:
    "Runs one read-only SQL statement. Write values as :name and give them in params. " +
    "Returns {columns, rows, row_count}, each row an object. Past 20,000 rows it fails.",
  input: (kit) =>
    kit.z.strictObject({ sql: kit.z.string().describe("One statement."), ...common(kit) }),
  writes: false,
  connection: "sql",
  script: {
    header: "platform.query(sql, connection=None, params=None)",
    help: 'Runs one read-only statement, with params bound to each :name. Gives {"columns", "rows", "row_count"}; each row is a dict.',
  },
});

export const SQL_EXECUTE = declareTool({
  name: "sql_execute",
  description:
    "Runs SQL that writes, in one transaction. Write values as :name and give them in " +
    "params. Returns {columns, rows, row_count}, with any RETURNING rows.",
  input(kit) {
    const { z, anyValue } = kit;
    return z.strictObject({
      sql: z
        .union([z.string(), z.array(anyValue).max(MAX_STATEMENTS)], {
          error: "Give a statement, or a list of (sql, params) pairs",
        })
        .describe("One statement, or a list of [sql, params] pairs that commit together."),
      ...common(kit),
    });
  },
  writes: true,
  connection: "sql",
  script: {
    header: "platform.execute(sql, connection=None, params=None)",
    help: "Runs a statement that writes, and gives its RETURNING rows as query does. A list of (sql, params) pairs is one transaction.",
  },
});
