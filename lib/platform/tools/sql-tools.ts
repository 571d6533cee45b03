import { invalidField } from "@/lib/kernel/base/errors";
import type { SqlStatement } from "@/lib/platform/connections/driver";
import type { SqlResult } from "@/lib/platform/connections/sql/result";
import type { Data } from "@/lib/kernel/data/data";
import { type DataDict, isDict, isList } from "@/lib/kernel/data/dict";
import { SQL_EXECUTE, SQL_QUERY } from "../declarations/sql";
import { defineTool } from "../define-tool";
import type { BuiltInTool } from "../tool";
import type { ConnectionAccess } from "./connection-access";

function toStatement(item: Data, index: number): SqlStatement {
  const [sql, params = null, ...extra] = isList(item) ? item : [item];
  if (typeof sql === "string" && (params === null || isDict(params)) && extra.length === 0) {
    return { sql, params: params ?? undefined };
  }
  throw invalidField(`sql.${index}`, "Give a pair of the SQL and a dict of its parameters");
}

function toStatements(sql: string | Data[], params: DataDict | undefined): SqlStatement[] {
  if (typeof sql === "string") return [{ sql, params }];
  if (params) throw invalidField("params", "With a list, each statement brings its own parameters");
  return sql.map(toStatement);
}

/** The last statement's rows, the sum of all counts, and each statement's own result. */
function combine(results: SqlResult[]): Data {
  const { columns = [], rows = [] } = results.at(-1) ?? {};
  const row_count = results.reduce((sum, result) => sum + result.row_count, 0);
  return { columns, rows, row_count, results };
}

/** The audit row has the SQL and not its values, which are often personal. */
export function sqlTools(access: ConnectionAccess): BuiltInTool[] {
  return [
    defineTool(SQL_QUERY, async ({ sql, params, connection: named }, context) => {
      const connection = named ?? (await access.defaultName());
      return {
        connection,
        audit: { sql },
        run: () =>
          access.use(connection, "sql", context, (driver, signal) =>
            driver.query({ sql, params }, signal),
          ),
      };
    }),
    defineTool(SQL_EXECUTE, async ({ sql, params, connection: named }, context) => {
      const connection = named ?? (await access.defaultName());
      const statements = toStatements(sql, params);
      return {
        connection,
        audit: { sql: typeof sql === "string" ? sql : statements.map((each) => each.sql) },
        async run() {
          const results = await access.use(connection, "sql", context, (driver, signal) =>
            driver.execute(statements, signal),
          );
          return typeof sql === "string" ? (results[0] ?? null) : combine(results);
        },
      };
    }),
  ];
}
