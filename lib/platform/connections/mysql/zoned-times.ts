// MySQL and MariaDB cannot read the `Z` of an RFC 3339 time: they refuse it, or warn and go on with
// part of the value. So such a string is bound as a DATETIME, in the session's zone, which is UTC.
// A text column must get the string as it is. MariaDB does not say what a parameter's place needs,
// so that is looked up before the statement is sent.
import mysql from "mysql2";
import type { Data } from "@/lib/kernel/data/data";
import type { BoundSql } from "../sql/bind";
import { findPlaces, type Place } from "./places";

export interface TableColumn {
  name: string;
  type: string;
}

const ZONED_TIME =
  /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(?:(:\d\d)(?:\.(\d+))?)?(?:Z|([+-]\d\d)(?::?(\d\d))?)$/i;
const TEXT_TYPE = /^\w*(char|text|binary|blob)\b|^(enum|set|json)\b/i;

/** A `Date` has whole milliseconds. `mysql2` sends a thousand times this one, cut to an integer. */
class MicrosecondDate extends Date {
  microseconds = 0;

  override getUTCMilliseconds(): number {
    return (this.microseconds + 0.5) / 1000;
  }
}

/** The instant, if `value` is a real time that has a zone. */
function instantOf(value: Data): Date | undefined {
  const match = typeof value === "string" && ZONED_TIME.exec(value);
  if (!match) return undefined;
  const [, day, clock, seconds = ":00", fraction = "", hours = "+00", minutes = "00"] = match;
  const written = `${day}T${clock}${seconds}`;
  // `Date` would carry a 30th of February into March.
  if (new Date(`${written}Z`).toJSON()?.slice(0, 19) !== written) return undefined;
  const instant = new MicrosecondDate(`${written}${hours}:${minutes}`);
  instant.microseconds = Number(fraction.padEnd(6, "0").slice(0, 6));
  return Number.isNaN(instant.getTime()) ? undefined : instant;
}

function wantsText(place: Place | undefined, tables: Map<string, TableColumn[]>): boolean {
  if (!place) return false;
  if (place === "text") return true;
  const named = (place.table === undefined ? undefined : tables.get(place.table)) ?? [];
  const columns =
    typeof place.column === "number"
      ? named.slice(place.column, place.column + 1)
      : (named.length > 0 ? named : [...tables.values()].flat()).filter(
          ({ name }) => name.toLowerCase() === place.column,
        );
  return columns.length > 0 && columns.every(({ type }) => TEXT_TYPE.test(type));
}

/** The typed value for each parameter that is to go as a time, at that parameter's index. */
export async function timesAmong(
  { text, parameters }: Pick<BoundSql, "text" | "parameters">,
  columnsOf: (table: string) => Promise<TableColumn[]>,
): Promise<(mysql.ExecuteValues | undefined)[]> {
  const instants = parameters.map(({ value }) => instantOf(value));
  if (!instants.some(Boolean)) return [];
  const { tables, places } = findPlaces(text);
  const columns = new Map<string, TableColumn[]>();
  for (const table of tables) columns.set(table, await columnsOf(table));
  return instants.map((instant, index) =>
    instant && !wantsText(places[index], columns)
      ? mysql.TypedParameter.DATETIME(instant)
      : undefined,
  );
}
