/** A schedule in plain words. Only the fields that its `repeat` uses count. */
export interface Recurrence {
  repeat: "minutes" | "hourly" | "daily" | "weekdays" | "weekly" | "monthly" | "cron";
  every: string;
  minute: string;
  /** `HH:MM` */
  time: string;
  weekday: string;
  day: string;
  cron: string;
}

/** Those that divide the hour, so that every gap is the same. */
export const MINUTE_STEPS = ["1", "2", "5", "10", "15", "20", "30"];

export const DAILY: Recurrence = {
  repeat: "daily",
  every: "15",
  minute: "0",
  time: "09:00",
  weekday: "1",
  day: "1",
  cron: "0 9 * * *",
};

export function toCron({ repeat, every, minute, time, weekday, day, cron }: Recurrence): string {
  const at = time.split(":").map(Number).reverse().join(" ");
  return {
    minutes: every === "1" ? "* * * * *" : `*/${every} * * * *`,
    hourly: `${minute} * * * *`,
    daily: `${at} * * *`,
    weekdays: `${at} * * 1-5`,
    weekly: `${at} * * ${weekday}`,
    monthly: `${at} ${day} * *`,
    cron,
  }[repeat];
}

/** The plain words that give exactly this expression, or else the expression itself. */
export function fromCron(cron: string): Recurrence {
  const [minute = "", hour = "", day = "", , weekday = ""] = cron.split(" ");
  const time = `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`;
  const candidates: Partial<Recurrence>[] = MINUTE_STEPS.map((every) => ({
    repeat: "minutes",
    every,
  }));
  if (/^\d+$/.test(minute)) candidates.push({ repeat: "hourly", minute });
  if (/^\d\d:\d\d$/.test(time)) {
    candidates.push({ repeat: "daily", time }, { repeat: "weekdays", time });
    if (/^[0-6]$/.test(weekday)) candidates.push({ repeat: "weekly", time, weekday });
    if (/^(\d+|L)$/.test(day)) candidates.push({ repeat: "monthly", time, day });
  }
  const found = candidates.find((candidate) => toCron({ ...DAILY, ...candidate }) === cron);
  return { ...DAILY, cron, ...(found ?? { repeat: "cron" }) };
}

/** What an expression does with its days that people do not expect. */
export function calendarNotes(cron: string): string[] {
  const fields = cron.trim().split(/\s+/);
  if (fields.length < 5) return [];
  const [day = "", , weekday = ""] = fields.slice(-3);
  const isAny = (field: string): boolean => field === "*" || field === "?";
  const notes: string[] = [];
  if (!isAny(day) && !isAny(weekday) && !weekday.startsWith("+")) {
    notes.push(
      "It runs when either the day of the month or the weekday matches. To require both, put + before the weekday.",
    );
  }
  const late = /(?:^|,)(29|30|31)(?![\d/])/.exec(day)?.[1];
  if (late && !/l/i.test(day)) {
    notes.push(
      `A month that has no day ${late} is skipped. For the end of every month, use the last day (L).`,
    );
  }
  return notes;
}
