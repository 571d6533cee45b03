import { expect, test } from "vitest";
import { Timetable } from "./timetable";

function fires(cron: string, zone: string, from: string, count: number) {
  const all = new Timetable(cron, zone).upcoming(new Date(from), count);
  return all.map((fire) => fire.toISOString().slice(5, 16));
}

test.each([
  [
    "30 2 * * *",
    "America/New_York",
    "2026-03-07T00:00Z",
    ["03-07T07:30", "03-08T07:00", "03-09T06:30"],
  ],
  [
    "30 1 * * *",
    "America/New_York",
    "2026-10-31T00:00Z",
    ["10-31T05:30", "11-01T05:30", "11-02T06:30"],
  ],
  [
    "30 2 * * *",
    "Europe/Berlin",
    "2026-10-24T00:00Z",
    ["10-24T00:30", "10-25T00:30", "10-26T01:30"],
  ],
  [
    "0 * * * *",
    "Europe/Berlin",
    "2026-10-24T23:30Z",
    ["10-25T00:00", "10-25T01:00", "10-25T02:00"],
  ],
  ["0 2,14 28 3 *", "Europe/Berlin", "2027-03-01T00:00Z", ["03-28T01:00", "03-28T12:00"]],
  ["*/15 2 28 3 *", "Europe/Berlin", "2027-03-01T00:00Z", ["03-28T01:00", "03-28T00:00"]],
  ["0 2,3 * * *", "Europe/Berlin", "2027-03-28T00:00Z", ["03-28T01:00", "03-29T00:00"]],
  ["0 */2 * * *", "Europe/Berlin", "2026-10-24T23:00Z", ["10-25T00:00", "10-25T03:00"]],
  ["*/30 2 * * *", "Europe/Berlin", "2026-10-25T00:10Z", ["10-25T00:30", "10-26T01:00"]],
  // Asked during the second 02:10, and so after the first 02:30.
  ["30 2,14 * * *", "Europe/Berlin", "2026-10-25T01:10Z", ["10-25T13:30"]],
  ["30 0-23 * * *", "Europe/Berlin", "2026-10-25T00:00Z", ["10-25T00:30", "10-25T01:30"]],
  ["30 * * * *", "Europe/Berlin", "2027-03-28T00:00Z", ["03-28T00:30", "03-28T01:30"]],
  // These clocks skip the day's last hour, its first hour, and half an hour.
  ["30 23 * * *", "America/Nuuk", "2027-03-27T12:00Z", ["03-28T01:00", "03-29T00:30"]],
  ["@daily", "America/Santiago", "2027-09-04T12:00Z", ["09-05T04:00", "09-06T03:00"]],
  ["15 2,4 * * *", "Australia/Lord_Howe", "2027-10-02T12:00Z", ["10-02T15:30", "10-02T17:15"]],
  ["0 9 13 * FRI", "UTC", "2026-01-08T00:00Z", ["01-09T09:00", "01-13T09:00"]],
  ["0 9 */10 * FRI", "UTC", "2026-01-08T00:00Z", ["01-09T09:00", "01-11T09:00"]],
  ["0 9 13 * +FRI", "UTC", "2026-01-08T00:00Z", ["02-13T09:00", "03-13T09:00"]],
  ["0 9 31 * *", "UTC", "2026-01-08T00:00Z", ["01-31T09:00", "03-31T09:00"]],
  ["0 9 L * *", "UTC", "2026-01-08T00:00Z", ["01-31T09:00", "02-28T09:00"]],
  ["0 9 * * MON-FRI", "Asia/Kolkata", "2026-01-02T04:00Z", ["01-05T03:30"]],
  ["5/30 * * * *", "UTC", "2026-01-01T00:00Z", ["01-01T00:05", "01-01T00:35"]],
  ["@monthly", "UTC", "2026-01-01T00:00Z", ["02-01T00:00"]],
])("%s in %s after %s", (cron, zone, from, expected) => {
  expect(fires(cron, zone, from, expected.length)).toEqual(expected);
});

test.each([
  ["61 * * * *", "UTC", "cron: Invalid value for minute"],
  ["* * *", "UTC", "five fields"],
  ["2026-01-01T09:00:00", "UTC", "five fields"],
  ["0 0 30 2 *", "UTC", "never fires"],
  ["* * * * *", "Mars/Olympus", "timezone"],
  ["* * * * *", "", "timezone"],
])("%s in %j is refused", (cron, zone, reason) => {
  expect(() => fires(cron, zone, "2026-01-01", 1)).toThrow(reason);
});

test.each([
  ["* * * * * *", "2036-01-01T10:20:30.000Z"],
  ["0 0 1 7 *", "2035-07-01T00:00:00.000Z"],
  ["0 0 1 1 *", "2036-01-01T00:00:00.000Z"],
])("the latest fire of %s after ten years of downtime", (cron, expected) => {
  const timetable = new Timetable(cron, "UTC");
  const due = timetable.next(new Date("2026-01-01"))!;
  expect(timetable.latest(due, new Date("2036-01-01T10:20:30.400Z")).toISOString()).toBe(expected);
});
