import { Cron } from "croner";
import { invalidField, messageOf } from "@/lib/kernel/base/errors";

const FIELDS = /^(@[a-z]+|[^\s:]+(\s+[^\s:]+){4,5})$/i;

/**
 * When a cron expression fires in a time zone. A time that daylight saving skips fires as the
 * clocks change, and one that it repeats fires the first time.
 */
export class Timetable {
  private readonly pattern: Cron;

  /** Throws `invalid_input`, naming the field. */
  constructor(cron: string, timezone: string) {
    try {
      new Intl.DateTimeFormat("en", { timeZone: timezone });
    } catch {
      throw invalidField("timezone", `"${timezone}" is not a time zone such as Europe/Berlin`);
    }
    if (!FIELDS.test(cron)) {
      throw invalidField(
        "cron",
        "Give five fields (minute, hour, day, month, weekday), as in 0 9 * * 1-5",
      );
    }
    try {
      this.pattern = new Cron(cron, { timezone, sloppyRanges: true });
    } catch (error) {
      throw invalidField("cron", messageOf(error).replace(/^CronPattern: /, ""));
    }
  }

  next(after: Date): Date | null {
    return this.pattern.nextRun(after);
  }

  /** Refuses an expression that never fires, such as one for 30 February. */
  upcoming(after: Date, count: number): Date[] {
    const fires = this.pattern.nextRuns(count, after);
    if (fires.length === 0) throw invalidField("cron", "This expression never fires");
    return fires;
  }

  /** The last fire from `due` to `now`. It looks back from `now`, since downtime may hold millions. */
  latest(due: Date, now: Date): Date {
    for (let span = 1000; ; span *= 2) {
      const from = Math.max(due.getTime(), now.getTime() - span);
      let last: Date | undefined;
      for (let fire = this.next(new Date(from)); fire && fire <= now; fire = this.next(fire))
        last = fire;
      if (last || from === due.getTime()) return last ?? due;
    }
  }
}
