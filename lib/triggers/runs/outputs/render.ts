import { csvLines } from "@/lib/kernel/base/csv";
import { messageOf, PorticoError } from "@/lib/kernel/base/errors";
import { escapeHtml } from "@/lib/kernel/base/html";
import type { Data } from "@/lib/kernel/data/data";
import { typeNameOf } from "@/lib/kernel/data/dict";
import { stringifyingJson, stringifyJson } from "@/lib/kernel/data/json";
import { inSlices, type Work } from "@/lib/kernel/data/slices";
import type { OutputFormat } from "../schemas";
import { cellsOf, cellText, readingTable, type Table } from "./table";

const MAX_OUTPUT_BYTES = 100 * 1024 * 1024;

/** Requests get their turn between batches. */
const BATCH_CELLS = 1000;

interface TableWriter {
  start(columns: readonly Data[] | undefined, width: number): string;
  rows(rows: readonly (readonly Data[])[]): string;
  end?: string;
}

/** Only text can be a formula, so a float such as -1e-7 is left as a number. */
function csvCell(value: Data): string | number {
  return typeof value === "number" && Number.isFinite(value) ? value : cellText(value);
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

const WRITERS: Record<Exclude<OutputFormat, "json" | "xlsx" | "bytes">, TableWriter> = {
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

export function checkSize(bytes: number): void {
  if (bytes > MAX_OUTPUT_BYTES)
    throw new PorticoError("too_large", "An output may be at most 100 MiB.");
}

function* writingTable({ columns, rows, width }: Table, writer: TableWriter): Work<Buffer> {
  const batchRows = Math.ceil(BATCH_CELLS / Math.max(1, width));
  const chunks = [Buffer.from(writer.start(columns, width))];
  let size = 0;
  for (let from = 0; from < rows.length; from += batchRows) {
    const batch = rows.slice(from, from + batchRows).map((row) => cellsOf(row, columns));
    const chunk = Buffer.from(writer.rows(batch));
    checkSize((size += chunk.length));
    chunks.push(chunk);
    yield;
  }
  return Buffer.concat([...chunks, Buffer.from(writer.end ?? "")]);
}

async function writeWorkbook(table: Table): Promise<Buffer> {
  // Loaded here, so that a replica that writes no workbook holds no library for it.
  const { workbookChunks } = await import("./workbook");
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of workbookChunks(table)) {
    checkSize((size += chunk.length));
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function writeJson(content: Data): Promise<Buffer> {
  try {
    return Buffer.from(`${await inSlices(stringifyingJson(content, { nanAsNull: true }))}\n`);
  } catch (error) {
    throw refuse(messageOf(error));
  }
}

export function toJsonText(content: Data): string {
  try {
    return stringifyJson(content, { nanAsNull: true });
  } catch (error) {
    throw refuse(messageOf(error));
  }
}

/** Text and bytes are stored as they are, except as CSV, whose cells must be kept from being formulas. */
export async function render(content: Data, format: OutputFormat): Promise<Buffer> {
  if (format === "json") return writeJson(content);
  if (format !== "csv") {
    if (typeof content === "string" && format !== "xlsx") return Buffer.from(content);
    if (content instanceof Uint8Array) {
      return Buffer.from(content.buffer, content.byteOffset, content.length);
    }
  }
  if (format === "bytes") {
    throw refuse(`A bytes output takes bytes or a string, not ${typeNameOf(content)}.`);
  }
  const table = await inSlices(readingTable(content, format));
  return format === "xlsx" ? writeWorkbook(table) : inSlices(writingTable(table, WRITERS[format]));
}
