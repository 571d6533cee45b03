import { replaced } from "../../builtins/text/pieces";
import {
  DAY_NAMES,
  EPOCH_ORDINAL,
  fromOrdinal,
  isoWeekOf,
  MONTH_NAMES,
  toOrdinal,
  weekdayOf,
} from "./gregorian";

interface Moment {
  ordinal: number;
  /** Microseconds since midnight. */
  clock: number;
  /** Microseconds ahead of UTC, when known. */
  offset: number | null;
  zoneName: string;
}

/** Directives that stand for several others, as in the C locale. */
export const COMPOSITE_DIRECTIVES = new Map([
  ["c", "%a %b %e %H:%M:%S %Y"],
  ["D", "%m/%d/%y"],
  ["F", "%Y-%m-%d"],
  ["r", "%I:%M:%S %p"],
  ["R", "%H:%M"],
  ["T", "%H:%M:%S"],
  ["x", "%m/%d/%y"],
  ["X", "%H:%M:%S"],
]);

type Padded = [value: number, width: number, fill?: string];

function offsetText(offset: number): string {
  const micros = Math.abs(offset);
  const seconds = Math.floor(micros / 1e6);
  const parts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  if (micros % 60e6 !== 0) parts.push(seconds % 60);
  const fraction = micros % 1e6 === 0 ? "" : `.${String(micros % 1e6).padStart(6, "0")}`;
  const digits = parts.map((part) => String(part).padStart(2, "0")).join("");
  return `${offset < 0 ? "-" : "+"}${digits}${fraction}`;
}

function dateField(letter: string, ordinal: number): Padded | string | undefined {
  const [year, month, day] = fromOrdinal(ordinal);
  const weekday = weekdayOf(ordinal);
  const daysPast = ordinal - toOrdinal(year, 1, 1);
  // prettier-ignore
  switch (letter) {
    case "Y": return [year, 1];
    case "y": return [year % 100, 2];
    case "C": return [Math.floor(year / 100), 1];
    case "m": return [month, 2];
    case "d": return [day, 2];
    case "e": return [day, 2, " "];
    case "j": return [daysPast + 1, 3];
    case "B": return MONTH_NAMES[month - 1];
    case "b": case "h": return MONTH_NAMES[month - 1]?.slice(0, 3);
    case "A": return DAY_NAMES[weekday];
    case "a": return DAY_NAMES[weekday]?.slice(0, 3);
    case "u": return [weekday + 1, 1];
    case "w": return [(weekday + 1) % 7, 1];
    case "U": return [Math.floor((daysPast + 7 - ((weekday + 1) % 7)) / 7), 2];
    case "W": return [Math.floor((daysPast + 7 - weekday) / 7), 2];
    case "G": return [isoWeekOf(ordinal)[0], 1];
    case "g": return [isoWeekOf(ordinal)[0] % 100, 2];
    case "V": return [isoWeekOf(ordinal)[1], 2];
  }
}

function field(letter: string, moment: Moment): Padded | string | undefined {
  const seconds = Math.floor(moment.clock / 1e6);
  const hour = Math.floor(seconds / 3600);
  // prettier-ignore
  switch (letter) {
    case "H": return [hour, 2];
    case "k": return [hour, 2, " "];
    case "I": return [hour % 12 || 12, 2];
    case "l": return [hour % 12 || 12, 2, " "];
    case "M": return [Math.floor(seconds / 60) % 60, 2];
    case "S": return [seconds % 60, 2];
    case "f": return [moment.clock % 1e6, 6];
    case "p": return hour < 12 ? "AM" : "PM";
    case "P": return hour < 12 ? "am" : "pm";
    case "s": return [(moment.ordinal - EPOCH_ORDINAL) * 86_400 + seconds, 1];
    case "z": return moment.offset === null ? "" : offsetText(moment.offset);
    case "Z": return moment.zoneName;
    case "n": return "\n";
    case "t": return "\t";
    case "%": return "%";
  }
  const composite = COMPOSITE_DIRECTIVES.get(letter);
  return composite ? strftime(composite, moment) : dateField(letter, moment.ordinal);
}

/** As CPython on Linux, with the flags `-` (no padding), `_`, `0` and `^` (upper case). */
export function strftime(format: string, moment: Moment): string {
  return replaced(format, /%[-_0^]?[A-Za-z%]/g, (directive) => {
    const [flag, letter] = [directive.slice(1, -1), directive.slice(-1)];
    const found = field(letter, moment) ?? directive;
    if (typeof found === "string") return flag === "^" ? found.toUpperCase() : found;
    const [value, width, fill = "0"] = found;
    if (flag === "-") return String(value);
    return String(value).padStart(width, flag === "_" ? " " : flag === "0" ? "0" : fill);
  });
}
