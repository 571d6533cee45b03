import { PorticoError } from "@/lib/kernel/base/errors";
import { type Data, WholeFloat } from "@/lib/kernel/data/data";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { type DataDict, fitsRecord } from "@/lib/kernel/data/dict";
import { parseJson } from "@/lib/kernel/data/json";

export const MAX_ROWS = 20_000;
export const MAX_RESULT_BYTES = 32 * 1024 * 1024;

export type SqlResult = {
  columns: string[];
  rows: DataDict[];
  /** The rows returned, or those that a write changed. */
  row_count: number;
  /** Each result by itself, where there are several: those of a list, or of a MySQL procedure. */
  results?: SqlResult[];
};

/** The last result's rows, the sum of all counts, and each result by itself. */
export function combine(results: SqlResult[]): SqlResult {
  const { columns = [], rows = [] } = results.at(-1) ?? {};
  const row_count = results.reduce((sum, result) => sum + result.row_count, 0);
  return { columns, rows, row_count, results };
}

export function resultTooLarge(limit: "rows" | "bytes"): PorticoError {
  const size = limit === "rows" ? "20,000 rows" : "32 MiB";
  const advice = "Select less, or page through it with LIMIT.";
  return new PorticoError("too_large", `The result is larger than ${size}. ${advice}`);
}

/** A row is a dict, so a repeated name gets a number (`id`, `id_2`) and no value is lost. */
function distinctNames(names: readonly string[]): string[] {
  const used = new Set<string>();
  return names.map((name) => {
    let distinct = name;
    for (let count = 2; used.has(distinct); count++) {
      if (!names.includes(`${name}_${count}`)) distinct = `${name}_${count}`;
    }
    used.add(distinct);
    return distinct;
  });
}

export interface Column<Cell> {
  name: string;
  decode(cell: Cell): Data;
}

export function toResult<Cell>(
  fields: readonly Column<Cell>[],
  cells: readonly (Cell | null)[][],
  rowCount: number,
): SqlResult {
  const columns = distinctNames(fields.map((field) => field.name));
  const value = (row: (Cell | null)[], index: number): Data => {
    const cell = row[index] ?? null;
    return cell === null ? null : (fields[index] as Column<Cell>).decode(cell);
  };
  const asMap = (row: (Cell | null)[]): DataDict =>
    new Map(columns.map((name, index) => [name, value(row, index)]));
  const asRecord = (row: (Cell | null)[]): DataDict => {
    const record: Record<string, Data> = {};
    columns.forEach((name, index) => (record[name] = value(row, index)));
    return record;
  };
  const rows = cells.map(columns.every(fitsRecord) ? asRecord : asMap);
  return { columns, rows, row_count: rowCount };
}

export function decodeInteger(digits: string): Data {
  const value = Number(digits);
  return Number.isSafeInteger(value) ? value : BigInt(digits);
}

export function toFloat(value: number): Data {
  return Number.isSafeInteger(value) ? new WholeFloat(value) : value;
}

/** The column's scale decides the type, so that 20.00 is a Decimal like the 19.90 beside it. */
export function decodeDecimal(text: string): Data {
  // MySQL pads a ZEROFILL column.
  if (text.includes(".")) return new ExactDecimal(text.replace(/^0+(?=\d)/, ""));
  return /\d$/.test(text) ? decodeInteger(text) : Number(text); // NaN and the infinities
}

export function decodeJson(text: string): Data {
  try {
    return parseJson(text);
  } catch (cause) {
    const message = `A JSON value in the result cannot be read: ${(cause as Error).message}`;
    throw new PorticoError("invalid_input", message);
  }
}
