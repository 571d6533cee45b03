/*
 * Writes a table as an Excel workbook of one sheet.
 *
 * A spreadsheet holds a number as a float, and shows 15 digits of it. So a number becomes a numeric
 * cell only if no digit is lost that way, and is text otherwise. A string is always text: nothing
 * guesses that "007" is a number, or that "=A1" is a formula.
 */
import { type ColumnDef, writeXlsxStream, XLSX_MAX_ROWS_PER_SHEET } from "hucre/xlsx";
import { PorticoError } from "@/lib/kernel/base/errors";
import { type Data, WholeFloat } from "@/lib/kernel/data/data";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { dictEntries, isDict } from "@/lib/kernel/data/dict";
import { MARKED_DATE } from "@/lib/kernel/data/marked-date";
import { nextSlice } from "@/lib/kernel/data/slices";
import { cellsOf, cellText, isNotFinite, type Table } from "./table";

// Excel's own limits. It calls a file that passes one of them damaged.
const MAX_COLUMNS = 16_384;
const MAX_CELL_LENGTH = 32_767;
const MAX_DECIMAL_PLACES = 30;

const CELLS_PER_SLICE = 1000;
const ROWS_MEASURED = 100;
const WIDTHS = { least: 10, most: 60, margin: 3 };

interface Cell {
  value: string | number | boolean | Date | null;
  /** A number format. The default shows a float as it fits. */
  format?: string;
}

/** The format writes a character that XML lacks as `_xHHHH_`, so text that looks so is escaped. */
const NEEDS_ESCAPE = /_(?=x[\da-fA-F]{4}_)|[\ufffe\uffff]/g;

function textCell(text: string): Cell {
  if (text.length > MAX_CELL_LENGTH) {
    throw tooLarge(`A cell holds at most 32,767 characters, and one has ${text.length}`);
  }
  const escape = (character: string): string =>
    `_x${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}_`;
  // With this format it also stays text when someone edits the cell.
  return { value: text.replace(NEEDS_ESCAPE, escape), format: "@" };
}

/** It shows as many places as the number has, so 19.90 keeps its zero. */
function exactCell(number: ExactDecimal): Cell {
  const { numeral = "" } = number;
  const places = numeral.split(".")[1]?.length ?? 0;
  const fits = number.survivesAsFloat && places <= MAX_DECIMAL_PLACES && !numeral.includes("E");
  if (!fits) return textCell(numeral);
  return { value: number.float, format: places === 0 ? "0" : `0.${"0".repeat(places)}` };
}

const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:T(\d\d:\d\d:\d\d)(\.\d+)?([+-]\d\d:\d\d)?)?$/;
/** Excel has no dates before 1900, and counts a 29 February in that year. */
const FIRST_DAY = "1900-03-01";

/** A cell has no time zone. So it holds the time as written, and its format shows the offset. */
function dateCell(text: string): Cell {
  const [, day = "", time, fraction = "", offset] = ISO_TIME.exec(text) ?? [];
  const value = new Date(`${day}T${time ?? "00:00:00"}${fraction}Z`);
  if (day < FIRST_DAY || Number.isNaN(value.getTime())) return textCell(text);
  const clock = time ? ` hh:mm:ss${fraction && ".000"}` : "";
  return { value, format: `yyyy-mm-dd${clock}${offset ? `"${offset}"` : ""}` };
}

function markedDate(value: Data): string | undefined {
  const [[key, text] = [], other] = isDict(value) ? dictEntries(value) : [];
  return key === MARKED_DATE && typeof text === "string" && !other ? text : undefined;
}

function toCell(value: Data): Cell {
  if (value === null || isNotFinite(value)) return { value: null };
  if (value instanceof ExactDecimal) return exactCell(value);
  if (typeof value === "bigint" || Number.isSafeInteger(value)) {
    return exactCell(new ExactDecimal(String(value)));
  }
  if (value instanceof WholeFloat) return { value: value.value };
  if (typeof value === "number" || typeof value === "boolean") return { value };
  const date = markedDate(value);
  return date === undefined ? textCell(cellText(value)) : dateCell(date);
}

function tooLarge(reason: string): PorticoError {
  return new PorticoError("too_large", `${reason}. Export these rows as csv or json.`);
}

/** A number that is wider than its column shows as ####. */
function fittedColumns({ columns, rows, width }: Table): ColumnDef[] {
  const step = Math.ceil(rows.length / ROWS_MEASURED);
  const measured = [columns ?? [], ...rows.filter((_row, index) => index % step === 0)];
  const lengths = measured.map((row) =>
    cellsOf(row, columns).map((cell) => (markedDate(cell) ?? cellText(cell)).length),
  );
  return Array.from({ length: width }, (_, index) => {
    const longest = Math.max(WIDTHS.least, ...lengths.map((row) => row[index] ?? 0));
    return { width: Math.min(longest, WIDTHS.most) + WIDTHS.margin };
  });
}

/**
 * The library has formats only for whole columns. It writes each row before it asks for the next,
 * so setting the columns' formats just before a row gives each cell its own.
 */
async function* sheetRows(table: Table, formats: ColumnDef[]): AsyncGenerator<Cell["value"][]> {
  const { columns, rows } = table;
  const styled = (cells: Cell[], style?: ColumnDef["style"]): Cell["value"][] =>
    cells.map(({ value, format }, index) => {
      Object.assign((formats[index] ??= {}), { numFmt: format, style });
      return value;
    });
  if (columns) yield styled(columns.map(cellText).map(textCell), { font: { bold: true } });
  let written = 0;
  for (const row of rows) {
    const cells = cellsOf(row, columns).map(toCell);
    yield styled(cells);
    written += cells.length + 1;
    if (written < CELLS_PER_SLICE) continue;
    written = 0;
    await nextSlice();
  }
}

export function workbookChunks(table: Table): AsyncIterable<Uint8Array> {
  if (table.rows.length + (table.columns ? 1 : 0) > XLSX_MAX_ROWS_PER_SHEET) {
    throw tooLarge("A sheet holds at most 1,048,576 rows");
  }
  if (table.width > MAX_COLUMNS) throw tooLarge("A sheet holds at most 16,384 columns");
  const columns = fittedColumns(table);
  const freezePane = table.columns && { rows: 1 };
  return writeXlsxStream(sheetRows(table, columns), { name: "Sheet1", columns, freezePane });
}
