/**
 * The inner loops of datetime.py. There a date is its ordinal, a time of day is its `clock`, the
 * microseconds since midnight, and an offset is the microseconds ahead of UTC.
 */
import { expectSafeInt, expectText } from "../../builtins/arguments";
import { made } from "../../builtins/text/pieces";
import { asInt, builtin, typeError, typeName, valueError, type Value } from "../../runtime";
import { LAST_ORDINAL, daysInMonth, fromOrdinal, toOrdinal } from "./gregorian";
import { parseIsoDate } from "./parse";

function outOfRange(name: string, value: number | bigint, low: number, high: number): unknown {
  if (name === "year") return valueError(`year ${value} is out of range`);
  if (name === "fold") return valueError("fold must be either 0 or 1");
  if (name === "day") return valueError("day is out of range for month");
  return valueError(`${name} must be in ${low}..${high}`);
}

function checked(given: Value, low: number, high: number, name: string): number {
  const value = typeof given === "number" ? given : asInt(given);
  if (value === undefined)
    throw typeError(`'${typeName(given)}' object cannot be interpreted as an integer`);
  if (typeof value === "number" && value >= low && value <= high) return value;
  throw outOfRange(name, value, low, high);
}

function checkedOrdinal(givenYear: Value, givenMonth: Value, day: Value): number {
  const year = checked(givenYear, 1, 9999, "year");
  const month = checked(givenMonth, 1, 12, "month");
  return toOrdinal(year, month, checked(day, 1, daysInMonth(year, month), "day"));
}

function checkedClock(hour: Value, minute: Value, second: Value, microsecond: Value): number {
  const minutes = checked(hour, 0, 23, "hour") * 60 + checked(minute, 0, 59, "minute");
  const seconds = minutes * 60 + checked(second, 0, 59, "second");
  return seconds * 1e6 + checked(microsecond, 0, 999_999, "microsecond");
}

const civilDate = (ordinal: Value): number[] =>
  fromOrdinal(checked(ordinal, 1, LAST_ORDINAL, "ordinal"));

const two = (field: number): string => (field < 10 ? `0${field}` : `${field}`);

function dateText(ordinal: Value): string {
  const date = civilDate(ordinal);
  return made(`${`${date[0]}`.padStart(4, "0")}-${two(date[1]!)}-${two(date[2]!)}`);
}

/** As HH:MM, then the seconds and their fraction unless those are zero and `leastParts` is less. */
function clockText(clock: number, leastParts: number): string {
  const seconds = Math.floor(clock / 1e6);
  const fraction = clock - seconds * 1e6;
  const text = `${two(Math.floor(seconds / 3600))}:${two(Math.floor(seconds / 60) % 60)}`;
  if (fraction > 0 || leastParts > 3)
    return `${text}:${two(seconds % 60)}.${`${fraction}`.padStart(6, "0")}`;
  return seconds % 60 > 0 || leastParts > 2 ? `${text}:${two(seconds % 60)}` : text;
}

function offsetText(given: Value): string {
  if (given === null) return "";
  const offset = expectSafeInt(given, "utcoffset");
  return made((offset < 0 ? "-" : "+") + clockText(Math.abs(offset), 2));
}

const TIMESPEC_LENGTHS = new Map<Value, number>(
  Object.entries({ hours: 2, minutes: 5, seconds: 8, milliseconds: 12, microseconds: 15 }),
);

function timeText(given: Value, timespec: Value, offset: Value): string {
  const clock = expectSafeInt(given, "isoformat");
  const precision = expectText(timespec, "isoformat");
  if (precision === "auto") return made(clockText(clock, 3)) + offsetText(offset);
  const length = TIMESPEC_LENGTHS.get(precision);
  if (length === undefined) throw valueError("Unknown timespec value");
  return made(clockText(clock, 4).slice(0, length)) + offsetText(offset);
}

export const MOMENT_FUNCTIONS = [
  builtin("checked_ordinal(year, month, day)", "", checkedOrdinal),
  builtin("checked_clock(hour, minute, second, microsecond)", "", checkedClock),
  builtin("checked_fold(fold)", "", (fold: Value) => checked(fold, 0, 1, "fold")),
  builtin("year_of(ordinal)", "", (ordinal: Value) => civilDate(ordinal)[0]!),
  builtin("month_of(ordinal)", "", (ordinal: Value) => civilDate(ordinal)[1]!),
  builtin("day_of(ordinal)", "", (ordinal: Value) => civilDate(ordinal)[2]!),
  builtin("parse_ordinal(text)", "", (text: Value) => {
    const date = parseIsoDate(expectText(text, "fromisoformat"));
    return checkedOrdinal(date[0], date[1], date[2]);
  }),
  builtin("date_text(ordinal)", "", dateText),
  builtin("time_text(clock, timespec, offset)", "", timeText),
  builtin("offset_text(offset)", "", offsetText),
];
