import { PorticoError } from "@/lib/kernel/base/errors";
import { type Data, WholeFloat } from "@/lib/kernel/data/data";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import {
  type DataDict,
  dictEntries,
  dictGet,
  isDict,
  isList,
  typeNameOf,
} from "@/lib/kernel/data/dict";
import { fingerprint, sameData } from "@/lib/kernel/data/equal";
import { stringifyJson } from "@/lib/kernel/data/json";
import type { Work } from "@/lib/kernel/data/slices";

/** What a script gave as rows, whichever format they are to be written in. */
export interface Table {
  /** Absent when the rows are lists. */
  columns: Data[] | undefined;
  rows: readonly Data[];
  width: number;
}

/** NaN and the infinities, which no spreadsheet has. They are `null` in JSON too. */
export function isNotFinite(value: Data): boolean {
  if (value instanceof ExactDecimal) return value.numeral === undefined;
  const number = value instanceof WholeFloat ? value.value : value;
  return typeof number === "number" && !Number.isFinite(number);
}

export function cellText(value: Data): string {
  if (typeof value === "string") return value;
  if (value === null || isNotFinite(value)) return "";
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  return stringifyJson(value, { lenient: true });
}

/** A list of dicts, a list of lists or of single values, or what `platform.query` returned. */
export function* readingTable(content: Data, format: string): Work<Table> {
  const rows = isDict(content) ? dictGet(content, "rows") : content;
  if (!isList(rows)) {
    const message = `A ${format} output takes a list of rows, not ${typeNameOf(content)}.`;
    throw new PorticoError("invalid_input", message);
  }
  const given = isDict(content) ? dictGet(content, "columns") : undefined;
  if (isList(given)) return { columns: [...given], rows, width: given.length };
  if (!rows.some(isDict)) {
    const width = rows.reduce<number>((most, row) => Math.max(most, cellsOf(row).length), 0);
    return { columns: undefined, rows, width };
  }
  if (!rows.every(isDict)) {
    throw new PorticoError("invalid_input", "Either every row is a dict, or none is.");
  }
  const columns = yield* findingColumns(rows);
  return { columns, rows, width: columns.length };
}

/** A key such as a Decimal is an object, and each row has its own copy of it. */
function isObjectKey(key: Data): boolean {
  return typeof key === "object" && key !== null;
}

function* findingColumns(rows: readonly DataDict[]): Work<Data[]> {
  const columns = new Set<Data>();
  const objects = new Set<string>();
  for (const row of rows) {
    for (const [key] of dictEntries(row)) {
      if (isObjectKey(key)) {
        if (objects.has(fingerprint(key))) continue;
        objects.add(fingerprint(key));
      }
      columns.add(key);
    }
    yield;
  }
  return [...columns];
}

function valueAt(row: DataDict, column: Data): Data {
  if (row instanceof Map && isObjectKey(column)) {
    return dictEntries(row).find(([key]) => sameData(key, column))?.[1] ?? null;
  }
  const value = row instanceof Map ? (row.get(column) as Data) : dictGet(row, cellText(column));
  return value ?? null;
}

export function cellsOf(row: Data, columns: readonly Data[] = []): readonly Data[] {
  if (isDict(row)) return columns.map((column) => valueAt(row, column));
  return isList(row) ? row : [row];
}
