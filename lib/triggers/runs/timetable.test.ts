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
