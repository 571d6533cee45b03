import { expectSafeInt, expectText, isGiven, type Optional } from "../builtins/arguments";
import { builtin, defineModule, quoteText, valueError, type Value } from "../runtime";
import {
  DAY_NAMES,
  LAST_ORDINAL,
  daysInMonth,
  fromOrdinal,
  toOrdinal,
  weekdayOf,
  type CivilDate,
} from "./calendar/gregorian";
import { strptime } from "./calendar/parse";
import { strftime } from "./calendar/strftime";

/** A date, alone or at the start of a timestamp such as a query gives. */
const DATE = /^(\d{4})-(\d\d)-(\d\d)(?:$|[T ]\d\d:\d\d)/;

function checked(caller: string, ...[year, month, day]: CivilDate): CivilDate {
  if (year < 1 || year > 9999) throw valueError(`date.${caller}: year ${year} is not in 1..9999`);
  if (month < 1 || month > 12) throw valueError(`date.${caller}: month ${month} is not in 1..12`);
  const last = daysInMonth(year, month);
  if (day < 1 || day > last)
    throw valueError(`date.${caller}: day ${day} is not in 1..${last} for that month`);
  return [year, month, day];
}

function read(value: Value, caller: string): CivilDate {
  const text = expectText(value, `date.${caller}`);
  const [, year, month, day] = DATE.exec(text) ?? [];
  if (!year)
    throw valueError(`date.${caller}: ${quoteText(text.slice(0, 40))} is not a YYYY-MM-DD date`);
  return checked(caller, Number(year), Number(month), Number(day));
}

function ordinal(value: Value, caller: string): number {
  return toOrdinal(...read(value, caller));
}

function write(date: CivilDate): string {
  return date.map((field, index) => String(field).padStart(index === 0 ? 4 : 2, "0")).join("-");
}

function of(first: Value, month: Optional, day: Optional): string {
  if (month === undefined && day === undefined) return write(read(first, "of"));
  const fields = [first, month ?? null, day ?? null].map((field) =>
    expectSafeInt(field, "date.of"),
  );
  return write(checked("of", ...(fields as CivilDate)));
}

function parse(text: Value, format: Optional): string {
  if (!isGiven(format)) return write(read(text, "parse"));
  const [year, month, day] = strptime(
    expectText(text, "date.parse"),
    expectText(format, "date.parse"),
  );
  return write(checked("parse", year, month, day));
}

function format(date: Value, layout: Value): string {
  const moment = { ordinal: ordinal(date, "format"), clock: 0, offset: null, zoneName: "" };
  return strftime(expectText(layout, "date.format"), moment);
}

function addDays(date: Value, days: Value): string {
  const moved = ordinal(date, "add_days") + expectSafeInt(days, "date.add_days");
  if (moved < 1 || moved > LAST_ORDINAL)
    throw valueError("date.add_days: the year is not in 1..9999");
  return write(fromOrdinal(moved));
}

function addMonths(date: Value, months: Value): string {
  const [year, month, day] = read(date, "add_months");
  const count = year * 12 + month - 1 + expectSafeInt(months, "date.add_months");
  const [newYear, newMonth] = [Math.floor(count / 12), (count % 12) + 1];
  return write(
    checked("add_months", newYear, newMonth, Math.min(day, daysInMonth(newYear, newMonth))),
  );
}

function startOfMonth(date: Value): string {
  const [year, month] = read(date, "start_of_month");
  return write([year, month, 1]);
}

export const DATE_MODULE = defineModule({
  name: "date",
  doc: "Calendar arithmetic on YYYY-MM-DD strings.",
  functions: [
    builtin(
      "of(year, month=..., day=...)",
      "The date with these fields or, given one timestamp, its date.",
      of,
    ),
    builtin(
      "parse(text, format=None)",
      'The date in an ISO date or timestamp, or in text of a format such as "%d/%m/%Y".',
      parse,
    ),
    builtin("format(date, format)", 'A date in a format such as "%d %b %Y".', format),
    builtin(
      "add_days(date, days)",
      "The date so many days later, or earlier if negative.",
      addDays,
    ),
    builtin(
      "add_months(date, months)",
      "The same day so many months later, or that month's last day.",
      addMonths,
    ),
    builtin(
      "diff_days(start, end)",
      "The days from start to end, negative if end is earlier.",
      (start: Value, end: Value) => ordinal(end, "diff_days") - ordinal(start, "diff_days"),
    ),
    builtin("start_of_month(date)", "The first day of the date's month.", startOfMonth),
    builtin(
      "weekday(date)",
      'The name of the day, such as "Monday".',
      (date: Value) => DAY_NAMES[weekdayOf(ordinal(date, "weekday"))]!,
    ),
  ],
});
