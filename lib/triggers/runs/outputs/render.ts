import { setImmediate as nextTurn } from "node:timers/promises";
import { type CsvCell, CSV_TYPE, csvLines } from "@/lib/kernel/base/csv";
import { messageOf, PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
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
import type { OutputFormat } from "../schemas";

const MAX_OUTPUT_BYTES = 100 * 1024 * 1024;

/** Requests get their turn between batches. */
const BATCH_CELLS = 10_000;

export const FILE_TYPES: Record<OutputFormat, { extension: string; contentType: string }> = {
  csv: { extension: ".csv", contentType: CSV_TYPE },
  json: { extension: ".json", contentType: "application/json; charset=utf-8" },
  markdown: { extension: ".md", contentType: "text/markdown; charset=utf-8" },
  text: { extension: ".txt", contentType: "text/plain; charset=utf-8" },
  html: { extension: ".html", contentType: "text/html; charset=utf-8" },
};

interface Table {
  /** Absent when the rows are lists. */
  columns: Data[] | undefined;
  rows: readonly Data[];
}

interface TableWriter {
  start(columns: readonly Data[] | undefined, width: number): string;
  rows(rows: readonly (readonly Data[])[]): string;
  end?: string;
}

function cellText(value: Data): string {
  if (value === null) return "";
  return typeof value === "string" ? value : stringifyJson(value, { lenient: true });
}

/** Only text can be a formula, so a number is left as one. */
function csvCell(value: Data): CsvCell {
  return typeof value === "number" && Number.isFinite(value) ? value : cellText(value);
}

function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

function markdownRow(row: readonly Data[]): string {
  const cell = (value: Data): string =>
    cellText(value)
      .replace(/[\\|`*_[\]<>&~]/g, "\\$&")
      .replace(/\r\n?|\n/g, "<br>");
  return `| ${row.map(cell).join(" | ")} |\n`;
}

function textRow(row: readonly Data[]): string {
  return `${row.map((value) => cellText(value).replace(/[\t\r\n]+/g, " ")).join("\t")}\n`;
}

function htmlRow(row: readonly Data[], tag: "th" | "td"): string {
  return `<tr>${row.map((value) => `<${tag}>${escapeHtml(cellText(value))}</${tag}>`).join("")}</tr>\n`;
}

const HTML_START = `<!doctype html>
<meta charset="utf-8">
<style>
  body { font: 14px system-ui, sans-serif; background: #fff; color: #111 }
  table { border-collapse: collapse }
  th, td { border-bottom: 1px solid #ddd; padding: 6px 12px; text-align: left }
</style>
<table>
`;

const WRITERS: Record<Exclude<OutputFormat, "json">, TableWriter> = {
  csv: {
    start: (columns) => (columns ? csvLines([columns.map(csvCell)]) : ""),
    rows: (rows) => csvLines(rows.map((row) => row.map(csvCell))),
  },
  markdown: {
    // A Markdown table must have a heading, even an empty one.
    start: (columns, width) =>
      width === 0
        ? ""
        : `${markdownRow(columns ?? Array<Data>(width).fill(null))}|${" --- |".repeat(width)}\n`,
    rows: (rows) => rows.map(markdownRow).join(""),
  },
  text: {
    start: (columns) => (columns ? textRow(columns) : ""),
    rows: (rows) => rows.map(textRow).join(""),
  },
  html: {
    start: (columns) => HTML_START + (columns ? htmlRow(columns, "th") : ""),
    rows: (rows) => rows.map((row) => htmlRow(row, "td")).join(""),
    end: "</table>\n",
  },
};

function refuse(message: string): PorticoError {
  return new PorticoError("invalid_input", message);
}

/** A list of dicts, a list of lists or of single values, or what `platform.query` returned. */
function toTable(content: Data, format: OutputFormat): Table {
  const rows = isDict(content) ? dictGet(content, "rows") : content;
  if (!isList(rows)) {
    throw refuse(`A ${format} output takes a list of rows, not ${typeNameOf(content)}.`);
  }
  const given = isDict(content) ? dictGet(content, "columns") : undefined;
  if (isList(given)) return { columns: [...given], rows };
  if (!rows.some(isDict)) return { columns: undefined, rows };
  if (!rows.every(isDict)) throw refuse("Either every row is a dict, or none is.");
  return { columns: columnsOf(rows), rows };
}

/** A key such as a Decimal is an object, and each row has its own copy of it. */
function isObjectKey(key: Data): boolean {
  return typeof key === "object" && key !== null;
}

function columnsOf(rows: readonly DataDict[]): Data[] {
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

function cellsOf(row: Data, columns: readonly Data[] = []): readonly Data[] {
  if (isDict(row)) return columns.map((column) => valueAt(row, column));
  return isList(row) ? row : [row];
}

export function checkSize(bytes: number): void {
  if (bytes > MAX_OUTPUT_BYTES)
    throw new PorticoError("too_large", "An output may be at most 100 MiB.");
}

async function writeTable({ columns, rows }: Table, writer: TableWriter): Promise<Buffer> {
  const width =
    columns?.length ?? rows.reduce<number>((most, row) => Math.max(most, cellsOf(row).length), 0);
  const batchRows = Math.ceil(BATCH_CELLS / Math.max(1, width));
  const chunks = [Buffer.from(writer.start(columns, width))];
  let size = 0;
  for (let from = 0; from < rows.length; from += batchRows) {
    const batch = rows.slice(from, from + batchRows).map((row) => cellsOf(row, columns));
    const chunk = Buffer.from(writer.rows(batch));
    checkSize((size += chunk.length));
    chunks.push(chunk);
    await nextTurn();
  }
  return Buffer.concat([...chunks, Buffer.from(writer.end ?? "")]);
}

export function toJsonText(content: Data): string {
  try {
    return stringifyJson(content);
  } catch (error) {
    throw refuse(messageOf(error));
  }
}

/** A string is stored as it is, except as CSV, whose cells could not then be kept from being formulas. */
export async function render(content: Data, format: OutputFormat): Promise<Buffer> {
  if (format === "json") return Buffer.from(`${toJsonText(content)}\n`);
  if (typeof content === "string" && format !== "csv") return Buffer.from(content);
  return writeTable(toTable(content, format), WRITERS[format]);
}
