import type { SchemaKit } from "../schema-kit";
import { declareTool } from "./declaration";

const MAX_STATEMENTS = 1000;
const TOO_MANY = "A list may hold at most 1,000 statements";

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
        .union([z.string(), z.array(anyValue).max(MAX_STATEMENTS, TOO_MANY)], {
          error: ({ input }) =>
            Array.isArray(input) ? TOO_MANY : "Give a statement, or a list of (sql, params) pairs",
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

// The steps of `platform.transaction`. They have no functions of their own, and only a script can
// call them, since nothing else would be there to end the transaction.

export const SQL_BEGIN = declareTool({
  name: "sql_begin",
  description:
    "Opens a transaction, which the script's later statements join. Returns {connection}.",
  input: (kit) => kit.z.strictObject({ connection: common(kit).connection }),
  writes: true,
  connection: "sql",
});

export const SQL_COMMIT = declareTool({
  name: "sql_commit",
  description: "Commits the open transaction.",
  input: ({ z }) => z.strictObject({}),
  writes: true,
});

export const SQL_ROLLBACK = declareTool({
  name: "sql_rollback",
  description: "Rolls the open transaction back.",
  input: ({ z }) => z.strictObject({}),
  writes: false,
});

export function endsTransaction(tool: string): boolean {
  return tool === SQL_COMMIT.name || tool === SQL_ROLLBACK.name;
}

export function isTransactionStep(tool: string): boolean {
  return tool === SQL_BEGIN.name || endsTransaction(tool);
}

export const TRANSACTION_FUNCTION = {
  path: "platform.transaction",
  header: "transaction(connection=None, function=None)",
  help: "Calls function in one transaction, which an error rolls back, and gives its value. In Python, use it in a with statement instead.",
};
