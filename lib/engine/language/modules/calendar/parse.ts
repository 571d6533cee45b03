/** Reading dates and times, as `fromisoformat` and `strptime` do. Callers check the fields' ranges. */
import { quoteText, tick, valueError, type Exception } from "../../runtime";
import {
  DAY_NAMES,
  MONTH_NAMES,
  fromOrdinal,
  isoWeekOf,
  ordinalOfIsoWeek,
  toOrdinal,
  weekdayOf,
  type CivilDate,
} from "./gregorian";
import { COMPOSITE_DIRECTIVES } from "./strftime";

/** The offset is in microseconds ahead of UTC. */
type Clock = [
  hour: number,
  minute: number,
  second: number,
  microsecond: number,
  offset: number | null,
];

const ISO_DATE = /^(\d{4})(-?)(?:(\d\d)\2(\d\d)|W(\d\d)(?:\2(\d))?)/;
const ISO_CLOCK = /^(\d\d)(?:(:?)(\d\d)(?:\2(\d\d)(?:[.,](\d+))?)?)?$/;

function notIso(text: string): Exception {
  return valueError(`Invalid isoformat string: ${quoteText(text)}`);
}

export function fromIsoWeek(year: number, week: number, weekday: number): CivilDate {
  if (year < 1 || year > 9999) throw valueError(`Year is out of range: ${year}`);
  if (week < 1 || week > isoWeekOf(toOrdinal(year, 12, 28))[1])
    throw valueError(`Invalid week: ${week}`);
  if (weekday < 1 || weekday > 7) throw valueError(`Invalid day: ${weekday} (range is [1, 7])`);
  return fromOrdinal(ordinalOfIsoWeek(year, week, weekday));
}

/** The two forms that nearly all text has. Their fields lie at fixed places. */
const USUAL_DATE = /^\d{4}-\d\d-\d\d$/;
const USUAL_DATE_TIME =
  /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{3}|\.\d{6})?(?:Z|[+-]\d\d:\d\d)?$/;

function digitsAt(text: string, start: number, count = 2): number {
  let value = 0;
  for (let at = start; at < start + count; at++) value = value * 10 + text.charCodeAt(at) - 48;
  return value;
}

function parseUsualDateTime(text: string): [...CivilDate, ...Clock] {
  let end = text.length;
  let offset: number | null = null;
  const sign = text[end - 6];
  if (text[end - 1] === "Z") [end, offset] = [end - 1, 0];
  else if (sign === "+" || sign === "-") {
    end -= 6;
    const size = (digitsAt(text, end + 1) * 60 + digitsAt(text, end + 4)) * 60e6;
    offset = sign === "-" ? 0 - size : size;
  }
  const microsecond = digitsAt(text, 20, end - 20) * (end === 23 ? 1000 : 1);
  // prettier-ignore
  return [
    digitsAt(text, 0, 4), digitsAt(text, 5), digitsAt(text, 8),
    digitsAt(text, 11), digitsAt(text, 14), digitsAt(text, 17), microsecond, offset,
  ];
}

function leadingIsoDate(text: string): [CivilDate, rest: string] {
  const found = ISO_DATE.exec(text);
  if (!found) throw notIso(text);
  const [whole, year, , month, day, week, weekday = "1"] = found;
  const date: CivilDate = week
    ? fromIsoWeek(Number(year), Number(week), Number(weekday))
    : [Number(year), Number(month), Number(day)];
  return [date, text.slice(whole.length)];
}

export function parseIsoDate(text: string): CivilDate {
  if (USUAL_DATE.test(text)) return [digitsAt(text, 0, 4), digitsAt(text, 5), digitsAt(text, 8)];
  const [date, rest] = leadingIsoDate(text);
  if (rest !== "") throw notIso(text);
  return date;
}

function clockFields(text: string): [number, number, number, number] | undefined {
  const [, hour, , minute = 0, second = 0, fraction = ""] = ISO_CLOCK.exec(text) ?? [];
  if (hour === undefined) return undefined;
  return [
    Number(hour),
    Number(minute),
    Number(second),
    Number(fraction.slice(0, 6).padEnd(6, "0")),
  ];
}

function parseOffset(text: string): number | undefined {
  const fields =
    text === "Z" ? [0, 0, 0, 0] : text.startsWith("Z") ? undefined : clockFields(text.slice(1));
  const size = fields && ((fields[0]! * 60 + fields[1]!) * 60 + fields[2]!) * 1e6 + fields[3]!;
  return size && text.startsWith("-") ? -size : size;
}

export function parseIsoTime(text: string, whole = text): Clock {
  const zoneStart = text.search(/[Z+-]|$/);
  const fields = clockFields(text.slice(0, zoneStart).replace(/^T/, ""));
  const offset = zoneStart < text.length ? parseOffset(text.slice(zoneStart)) : null;
  if (!fields || offset === undefined) throw notIso(whole);
  return [...fields, offset];
}

export function parseIsoDateTime(text: string): [...CivilDate, ...Clock] {
  if (USUAL_DATE_TIME.test(text)) return parseUsualDateTime(text);
  const [date, rest] = leadingIsoDate(text);
  const midnight: Clock = [0, 0, 0, 0, null];
  return [...date, ...(rest === "" ? midnight : parseIsoTime(rest.slice(1), text))];
}

const abbreviated = (names: readonly string[]): string[] => names.map((name) => name.slice(0, 3));
const NAMES = new Map(
  Object.entries({
    A: DAY_NAMES,
    a: abbreviated(DAY_NAMES),
    B: MONTH_NAMES,
    b: abbreviated(MONTH_NAMES),
  }),
);
const UP_TO_12 = "1[0-2]|0?[1-9]";
const UP_TO_53 = "5[0-3]|[0-4]?\\d";

const FIELD_PATTERNS = new Map([
  ...[...NAMES].map(([letter, names]) => [letter, names.join("|")] as const),
  ...Object.entries({
    Y: "\\d{4}",
    G: "\\d{4}",
    y: "\\d\\d",
    m: UP_TO_12,
    d: "3[01]|[12]\\d|[0 ]?[1-9]",
    j: "36[0-6]|3[0-5]\\d|[12]\\d\\d|0?[1-9]\\d|0?0?[1-9]",
    H: "2[0-3]|[01]?\\d",
    I: UP_TO_12,
    M: "[0-5]?\\d",
    S: "6[01]|[0-5]?\\d",
    f: "\\d{1,6}",
    p: "am|pm",
    U: UP_TO_53,
    W: UP_TO_53,
    V: UP_TO_53,
    u: "[1-7]",
    w: "[0-6]",
    z: "[+-]\\d\\d:?[0-5]\\d(?::?[0-5]\\d(?:\\.\\d{1,6})?)?|Z",
    Z: "utc|gmt",
  }),
]);

/** Each directive may appear once, which bounds how much the pattern can backtrack. */
const MAX_FORMAT_LENGTH = 1000;

function formatPattern(format: string): RegExp {
  if (format.length > MAX_FORMAT_LENGTH)
    throw valueError(`the format is longer than ${MAX_FORMAT_LENGTH} characters`);
  const seen = new Set<string>();
  const expanded = format.replace(/%./g, (directive) =>
    /[cxX]/.test(directive)
      ? COMPOSITE_DIRECTIVES.get(directive.charAt(1))!.replace("%e", "%d")
      : directive,
  );
  const source = expanded.replace(/%(.?)|\s+|[^\w]/gs, (part, letter: string | undefined) => {
    if (letter === undefined) return part.trim() === "" ? "\\s+(?!\\s)" : `\\${part}`;
    if (letter === "%") return "%";
    const pattern = FIELD_PATTERNS.get(letter);
    if (letter === "") throw valueError(`stray % in format '${format}'`);
    if (!pattern) throw valueError(`'${letter}' is a bad directive in format '${format}'`);
    if (seen.has(letter)) throw valueError(`'%${letter}' is used twice in format '${format}'`);
    seen.add(letter);
    return `(?<${letter}>${pattern})`;
  });
  return new RegExp(`^${source}`, "i");
}

/** What each directive matched, as a number. Names count from 0. */
function readFields(text: string, format: string): Map<string, number> {
  tick(100 + (text.length >> 4));
  const found = formatPattern(format).exec(text);
  if (!found)
    throw valueError(`time data ${quoteText(text)} does not match format ${quoteText(format)}`);
  if (found[0].length < text.length)
    throw valueError(`unconverted data remains: ${text.slice(found[0].length)}`);
  const fields = new Map<string, number>();
  for (const [letter, matched] of Object.entries(found.groups ?? {})) {
    const value = matched.toUpperCase();
    if (NAMES.has(letter))
      fields.set(
        letter.toLowerCase(),
        NAMES.get(letter)!.findIndex((name) => name.toUpperCase() === value),
      );
    else if (letter === "z") fields.set(letter, parseOffset(value.replaceAll(":", "")) ?? 0);
    else if (letter === "p") fields.set(letter, value === "PM" ? 12 : 0);
    else fields.set(letter, Number(letter === "f" ? value.padEnd(6, "0") : value));
  }
  return fields;
}

function dateOf(fields: ReadonlyMap<string, number>): CivilDate {
  const { Y, y, G, V, U, W, j, m, b, d = 1, a, u, w } = Object.fromEntries(fields);
  const year = Y ?? (y === undefined ? 1900 : y + (y <= 68 ? 2000 : 1900));
  const weekday = a ?? (u === undefined ? (w === undefined ? undefined : (w + 6) % 7) : u - 1);
  const newYear = toOrdinal(year, 1, 1);
  if (j !== undefined) return fromOrdinal(newYear + j - 1);
  if (G !== undefined || V !== undefined) {
    if (G !== undefined && V !== undefined && weekday !== undefined)
      return fromOrdinal(ordinalOfIsoWeek(G, V, weekday + 1));
    throw valueError(
      "the ISO directives '%G' and '%V' must be used together, and with a weekday directive",
    );
  }
  const week = W ?? U;
  if (week === undefined || weekday === undefined) return [year, m ?? (b ?? 0) + 1, d];
  // %U counts weeks that start on Sunday. Week 0 is the days before the first such start.
  const shift = W === undefined ? 1 : 0;
  const intoWeek = (weekdayOf(newYear) + shift) % 7;
  const weekStart =
    week === 0 ? newYear - intoWeek : newYear + ((7 - intoWeek) % 7) + 7 * (week - 1);
  return fromOrdinal(weekStart + ((weekday + shift) % 7));
}

export function strptime(text: string, format: string): [...CivilDate, ...Clock] {
  const fields = readFields(text, format);
  const { H = 0, I, p = 0, M = 0, S = 0, f = 0, z = null } = Object.fromEntries(fields);
  return [...dateOf(fields), I === undefined ? H : (I % 12) + p, M, S, f, z];
}
