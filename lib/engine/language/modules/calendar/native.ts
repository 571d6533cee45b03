import { expectSafeInt, expectText } from "../../builtins/arguments";
import { Tuple, builtin, defineModule, error, type Builtin, type Value } from "../../runtime";
import { fromOrdinal, isoWeekOf, toOrdinal, LAST_ORDINAL } from "./gregorian";
import { MOMENT_FUNCTIONS } from "./moments";
import { fromIsoWeek, parseIsoDateTime, parseIsoTime, strptime } from "./parse";
import { strftime } from "./strftime";

function arithmetic(header: string, compute: (...fields: number[]) => number | number[]): Builtin {
  return builtin(header, "", (...values: Value[]) => {
    const result = compute(...values.map((value) => expectSafeInt(value, header)));
    return typeof result === "object" ? new Tuple(result) : result;
  });
}

function parser(name: string, parse: (text: string) => Value[]): Builtin {
  return builtin(
    `${name}(text)`,
    "",
    (text: Value) => new Tuple(parse(expectText(text, "fromisoformat"))),
  );
}

/** Somewhat outside the calendar is let through, so that the error can name the year. */
function inCalendar(ordinal: number): number {
  if (Math.abs(ordinal) <= 1000 * LAST_ORDINAL) return ordinal;
  throw error("OverflowError", "date value out of range");
}

/** The calendar, for the datetime and time modules. */
export const CALENDAR_MODULE = defineModule({
  name: "_calendar",
  doc: "",
  only: "python",
  functions: [
    arithmetic("to_ordinal(year, month, day)", (year, month, day) =>
      inCalendar(toOrdinal(year, Math.min(month, 12), day)),
    ),
    arithmetic("from_ordinal(ordinal)", (ordinal) => fromOrdinal(inCalendar(ordinal))),
    arithmetic("iso_week(ordinal)", (ordinal) => isoWeekOf(inCalendar(ordinal))),
    arithmetic("from_iso_week(year, week, weekday)", fromIsoWeek),
    ...MOMENT_FUNCTIONS,
    parser("parse_iso_time", parseIsoTime),
    parser("parse_iso_datetime", parseIsoDateTime),
    builtin(
      "strptime(text, format)",
      "",
      (text: Value, format: Value) =>
        new Tuple(strptime(expectText(text, "strptime"), expectText(format, "strptime"))),
    ),
    builtin(
      "strftime(format, ordinal, clock, offset, zone_name)",
      "",
      (format: Value, ordinal: Value, clock: Value, offset: Value, zoneName: Value) =>
        strftime(expectText(format, "strftime"), {
          ordinal: inCalendar(expectSafeInt(ordinal, "strftime")),
          clock: expectSafeInt(clock, "strftime"),
          offset: offset === null ? null : expectSafeInt(offset, "strftime"),
          zoneName: expectText(zoneName, "tzname"),
        }),
    ),
  ],
});
