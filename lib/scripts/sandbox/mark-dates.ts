import { MARKED_DATE } from "@/lib/kernel/data/marked-date";
import {
  Dict,
  hold,
  Instance,
  List,
  type Outcome,
  run,
  shouldPause,
  standInFor,
  type Steps,
  tick,
  Tuple,
  type Value,
} from "@/lib/engine/language";

function isDate(value: Value): boolean {
  if (!(value instanceof Instance)) return false;
  return value.type.mro.some(({ module, name }) => module === "datetime" && name === "date");
}

function marked(cell: Value): Value {
  return isDate(cell) ? Dict.from([[MARKED_DATE, cell]]) : cell;
}

/** A row with no date is not copied. */
function markRow(given: Value): Value {
  if (isDate(given)) return new List([marked(given)]);
  const row = given instanceof Instance ? (standInFor(given) ?? given) : given;
  if (row instanceof Dict) {
    tick(row.size);
    const entries = row.entries();
    if (!entries.some(([, cell]) => isDate(cell))) return given;
    return Dict.from(entries.map(([column, cell]) => [column, marked(cell)]));
  }
  if (!(row instanceof List || row instanceof Tuple)) return given;
  tick(row.items.length);
  return row.items.some(isDate) ? new List(row.items.map(marked)) : given;
}

function* marking(table: Value): Steps {
  const rows = table instanceof Dict ? table.get("rows") : table;
  if (!(rows instanceof List || rows instanceof Tuple)) return table;
  const copy = hold(new List([]));
  for (const row of rows.items) {
    copy.items.push(markRow(row));
    tick();
    if (shouldPause()) yield null;
  }
  return table instanceof Dict ? Dict.from([...table.entries(), ["rows", copy]]) : copy;
}

/** A Python date leaves a script as a string, which a workbook would have to keep as text. */
export function withDatesMarked(table: Value): Outcome {
  return run(marking(table), [table]);
}
