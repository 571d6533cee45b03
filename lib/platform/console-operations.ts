import { z } from "zod";
import type { Actor } from "@/lib/kernel/base/actor";
import type { Connections } from "@/lib/platform/connections/connections";
import {
  connectionName,
  consoleInput,
  consoleResult,
  type TableView,
  tableView,
} from "@/lib/platform/connections/schemas";
import type { SqlResult } from "@/lib/platform/connections/sql/result";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { dictGet } from "@/lib/kernel/data/dict";
import { stringifyJson } from "@/lib/kernel/data/json";
import {
  operation,
  type OperationContext,
  type OperationTable,
} from "@/lib/kernel/operations/operation";
import { pageOf } from "@/lib/kernel/operations/schemas";
import type { Gate } from "./gate";

const CONSOLE_TIMEOUT_MS = 30_000;

type ColumnRow = { schema: string; table: string; column: string; type: string; nullable: Data };

function isNonFinite(value: Data | undefined): boolean {
  return typeof value === "number" && !Number.isFinite(value);
}

function cellText(value: Data = null): string | null {
  if (value === null || typeof value === "string") return value;
  if (value instanceof Uint8Array) return `\\x${Buffer.from(value).toString("hex")}`;
  if (isNonFinite(value)) return String(value);
  if (value instanceof ExactDecimal) return value.text;
  return stringifyJson(value, { lenient: true });
}

function asText({ columns, rows, row_count }: SqlResult) {
  const nonFinite: number[][] = [];
  const cells = rows.map((row, rowIndex) =>
    columns.map((column, columnIndex) => {
      const value = dictGet(row, column);
      if (isNonFinite(value)) nonFinite.push([rowIndex, columnIndex]);
      return cellText(value);
    }),
  );
  return { columns, rows: cells, row_count, non_finite: nonFinite.length ? nonFinite : undefined };
}

function groupByTable(rows: readonly ColumnRow[]): TableView[] {
  const tables: TableView[] = [];
  for (const { schema, table, column, type, nullable } of rows) {
    const last = tables.at(-1);
    if (last?.schema !== schema || last.name !== table)
      tables.push({ schema, name: table, columns: [] });
    tables.at(-1)?.columns.push({ name: column, type, nullable: Boolean(nullable) });
  }
  return tables;
}

/** The portal's SQL console. It goes through the gate, so personas apply and its SQL is audited. */
export function consoleOperations(gate: Gate, connections: Connections) {
  async function runSql(
    tool: "sql_query" | "sql_execute",
    args: DataRecord & { connection: string },
    actor: Actor,
    { requestId }: OperationContext,
  ): Promise<SqlResult> {
    await connections.ready(args.connection);
    const signal = AbortSignal.timeout(CONSOLE_TIMEOUT_MS);
    const context = { actor, origin: "console", sessionId: requestId, signal } as const;
    return (await gate.call(tool, args, context)) as SqlResult;
  }

  return {
    "GET /admin/connections/{name}/tables": operation({
      summary: "List a SQL connection's tables and their columns",
      permission: "admin",
      input: z.strictObject({ name: connectionName }),
      output: pageOf(tableView),
      async run({ name }, actor, context) {
        const connection = await connections.open(name, "sql", "portico");
        const sql = await connection.use(undefined, async (driver) => driver.columnsQuery);
        const { rows } = await runSql("sql_query", { sql, connection: name }, actor, context);
        return { items: groupByTable(rows as ColumnRow[]), next_cursor: null };
      },
    }),
    "POST /admin/connections/{name}/sql": operation({
      summary: "Run one SQL statement, read-only unless `write` is set",
      permission: "admin",
      input: consoleInput,
      output: consoleResult,
      exactFields: ["params"],
      async run({ name, sql, params = null, write }, actor, context) {
        const startedAt = performance.now();
        const tool = write ? "sql_execute" : "sql_query";
        const result = await runSql(tool, { sql, params, connection: name }, actor, context);
        return {
          ...asText(result),
          results: result.results?.map(asText),
          duration_ms: Math.round(performance.now() - startedAt),
        };
      },
    }),
  } satisfies OperationTable;
}
