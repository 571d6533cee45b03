import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import type { SqlStatement } from "@/lib/platform/connections/driver";
import { combine, type SqlResult } from "@/lib/platform/connections/sql/result";
import type { Transaction } from "@/lib/platform/connections/sql/transaction";
import type { Data } from "@/lib/kernel/data/data";
import { type DataDict, isDict, isList } from "@/lib/kernel/data/dict";
import { SQL_EXECUTE, SQL_QUERY } from "../declarations/sql";
import { defineTool } from "../define-tool";
import type { BuiltInTool, CallContext } from "../tool";
import type { ConnectionAccess } from "./connection-access";
import { journaling } from "./journal-commit";
import { transactionTools } from "./transaction-tools";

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

/** Inside a transaction, a call that names no connection means the transaction's. */
function joined(named: string | undefined, context: CallContext): Transaction | undefined {
  const open = context.transaction?.current;
  return named === undefined || named === open?.connection ? open : undefined;
}

async function executeIn(
  transaction: Transaction,
  statements: readonly SqlStatement[],
): Promise<SqlResult[]> {
  const results: SqlResult[] = [];
  for (const statement of statements) results.push(await transaction.run(statement, "write"));
  return results;
}

/** The audit row has the SQL and not its values, which are often personal. */
export function sqlTools(access: ConnectionAccess): BuiltInTool[] {
  return [
    defineTool(SQL_QUERY, async ({ sql, params, connection: named }, context) => {
      const transaction = joined(named, context);
      const connection = transaction?.connection ?? named ?? (await access.defaultName());
      return {
        connection,
        audit: { sql, in_transaction: transaction && true },
        run: () =>
          transaction?.run({ sql, params }, "read") ??
          access.use(connection, "sql", context, (driver, signal) =>
            driver.query({ sql, params }, signal),
          ),
      };
    }),
    defineTool(SQL_EXECUTE, async ({ sql, params, connection: named }, context) => {
      const transaction = joined(named, context);
      if (!transaction && context.transaction?.current) {
        throw new PorticoError("forbidden", "A transaction can write only to its own connection.");
      }
      const connection = transaction?.connection ?? named ?? (await access.defaultName());
      const statements = toStatements(sql, params);
      const texts = typeof sql === "string" ? sql : statements.map((each) => each.sql);
      const resultOf = (results: SqlResult[]): Data =>
        typeof sql === "string" ? (results[0] ?? null) : combine(results);
      return {
        connection,
        recovery: "step",
        audit: { sql: texts, in_transaction: transaction && true },
        async run() {
          const results = transaction
            ? await executeIn(transaction, statements)
            : await access.use(connection, "sql", context, (driver, signal) =>
                driver.execute(statements, signal, journaling(context.step, connection, resultOf)),
              );
          return resultOf(results);
        },
      };
    }),
    ...transactionTools(access),
  ];
}
