import { BATCH_BYTES } from "./streaming";

/** What `pg_dump` quotes or comments, in which nothing counts; an INSERT; and a later row of one. */
const MARKS = /'[^']*'|"[^"]*"|--.*|(\$\w*\$)[^]*?\1|^INSERT INTO |,\n\t\(/gm;
const FIRST_ROW = "\n\t(";

/**
 * Cuts a script of `pg_dump`'s into short ones, between statements or between an INSERT's rows.
 * A backup of format 1 has all of `local` in one script, and the time that the embedded database
 * takes to receive a message grows with the square of its length.
 */
export function* splitDump(sql: string, pieceBytes = BATCH_BYTES): Generator<string> {
  let start = 0;
  let insertStart = 0;
  let head = "";
  for (const { 0: mark, index } of sql.matchAll(MARKS)) {
    const isInsert = mark.startsWith("INSERT");
    if (isInsert) insertStart = index;
    if (!(isInsert || mark.startsWith(",")) || index - start < pieceBytes) continue;
    yield head + sql.slice(start, index);
    head = isInsert ? "" : sql.slice(insertStart, sql.indexOf(FIRST_ROW, insertStart));
    start = isInsert ? index : index + 1;
  }
  yield head + sql.slice(start);
}
