/** The proleptic Gregorian calendar. An ordinal counts days, with 0001-01-01 as 1. */

export type CivilDate = [year: number, month: number, day: number];

export const MONTH_NAMES = [
  "January",
  "February",
  "March",
  "April",
  "May",
  "June",
  "July",
  "August",
  "September",
  "October",
  "November",
  "December",
];
export const DAY_NAMES = [
  "Monday",
  "Tuesday",
  "Wednesday",
  "Thursday",
  "Friday",
  "Saturday",
  "Sunday",
];
export const EPOCH_ORDINAL = 719_163;
export const LAST_ORDINAL = 3_652_059;

function isLeap(year: number): boolean {
  return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
}

export function daysInMonth(year: number, month: number): number {
  if (month === 2) return isLeap(year) ? 29 : 28;
  return month === 4 || month === 6 || month === 9 || month === 11 ? 30 : 31;
}

const DAYS_BEFORE_MONTH = [0, 0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];

function daysBeforeMonth(year: number, month: number): number {
  return (DAYS_BEFORE_MONTH[month] ?? 0) + (month > 2 && isLeap(year) ? 1 : 0);
}

export function toOrdinal(year: number, month: number, day: number): number {
  const past = year - 1;
  const leapDays = Math.floor(past / 4) - Math.floor(past / 100) + Math.floor(past / 400);
  return past * 365 + leapDays + daysBeforeMonth(year, month) + day;
}

export function fromOrdinal(ordinal: number): CivilDate {
  let year = Math.floor(ordinal / 365.2425) + 2;
  while (toOrdinal(year, 1, 1) > ordinal) year--;
  const dayOfYear = ordinal - toOrdinal(year, 1, 0);
  let month = Math.min((dayOfYear >> 5) + 2, 12);
  if (daysBeforeMonth(year, month) >= dayOfYear) month--;
  return [year, month, dayOfYear - daysBeforeMonth(year, month)];
}

/** From 0 for Monday. */
export function weekdayOf(ordinal: number): number {
  return (ordinal + 6) % 7;
}

/** A week belongs to the year that holds its Thursday. */
export function isoWeekOf(ordinal: number): [year: number, week: number] {
  const thursday = ordinal - weekdayOf(ordinal) + 3;
  const [year] = fromOrdinal(thursday);
  return [year, Math.floor((thursday - toOrdinal(year, 1, 1)) / 7) + 1];
}

/** `weekday` is from 1 for Monday. */
export function ordinalOfIsoWeek(year: number, week: number, weekday: number): number {
  const inFirstWeek = toOrdinal(year, 1, 4);
  return inFirstWeek - weekdayOf(inFirstWeek) + (week - 1) * 7 + weekday - 1;
}
