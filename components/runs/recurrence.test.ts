import { expect, test } from "vitest";
import { calendarNotes, fromCron, toCron } from "./recurrence";

test.each([
  ["* * * * *", { repeat: "minutes", every: "1" }],
  ["*/15 * * * *", { repeat: "minutes", every: "15" }],
  ["5 * * * *", { repeat: "hourly", minute: "5" }],
  ["0 7 * * *", { repeat: "daily", time: "07:00" }],
  ["30 18 * * 1-5", { repeat: "weekdays", time: "18:30" }],
  ["0 0 * * 0", { repeat: "weekly", time: "00:00", weekday: "0" }],
  ["0 9 L * *", { repeat: "monthly", day: "L" }],
  ["*/7 * * * *", { repeat: "cron" }],
  ["0 9 1 1 *", { repeat: "cron" }],
  ["0 9,17 * * *", { repeat: "cron" }],
  ["*/2 * * * * *", { repeat: "cron" }],
  ["@daily", { repeat: "cron" }],
])("%s opens as %j and is saved unchanged", (cron, words) => {
  expect(fromCron(cron)).toMatchObject(words);
  expect(toCron(fromCron(cron))).toBe(cron);
});

test.each([
  ["0 9 13 * FRI", ["either"]],
  ["0 0 9 1-7 * 1", ["either"]],
  ["0 9 31 * *", ["no day 31"]],
  ["0 9 15,30 * 1", ["either", "no day 30"]],
  ["0 9 13 * +FRI", []],
  ["31 9 28 * ?", []],
  ["0 9 L * *", []],
  ["0 9 * * 1-5", []],
  ["@monthly", []],
])("the notes on %s are %j", (cron, notes) => {
  expect(calendarNotes(cron)).toEqual(notes.map((note) => expect.stringContaining(note)));
});
