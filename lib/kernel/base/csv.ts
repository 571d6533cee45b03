import { stringify } from "csv-stringify/sync";

export type CsvCell = string | number | bigint | boolean | null | undefined;

export const CSV_TYPE = "text/csv; charset=utf-8";

/** Spreadsheets skip leading blanks, and some read the full-width signs as the plain ones. */
const FORMULA = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;
const PLAIN_NUMBER = /^-\d+(\.\d+)?(E[+-]\d+)?$/i;

function cellText(cell: CsvCell): string {
  if (typeof cell !== "string") return String(cell ?? "");
  return FORMULA.test(cell) && !PLAIN_NUMBER.test(cell) ? `'${cell}` : cell;
}

/** RFC 4180 lines. Text that a spreadsheet would run as a formula gets a `'` in front. */
export function csvLines(rows: readonly (readonly CsvCell[])[]): string {
  return stringify(
    rows.map((row) => row.map(cellText)),
    // Where the list separator is a semicolon or a tab, one outside quotes would start a new cell.
    { record_delimiter: "\r\n", quoted_match: /[\r\n;\t]/ },
  );
}

/**
 * Without this mark, Excel reads a CSV file in the computer's old code page and spoils its accents.
 * Many programs would take it for part of the first heading, so only a person's copy has it.
 */
export const BYTE_ORDER_MARK = "\ufeff";

export function withByteOrderMark(
  csv: string | Uint8Array | ReadableStream<Uint8Array>,
): ReadableStream<Uint8Array> {
  const mark = new TextEncoder().encode(BYTE_ORDER_MARK);
  const stream = csv instanceof ReadableStream ? csv : new Blob([csv as BlobPart]).stream();
  return stream.pipeThrough(new TransformStream({ start: (output) => output.enqueue(mark) }));
}
