import { Cron, CronPattern } from "croner";
import { invalidField, messageOf } from "@/lib/kernel/base/errors";
import { WallClock } from "./wall-clock";

const FIELDS = /^(@[a-z]+|[^\s:]+(\s+[^\s:]+){4,5})$/i;

/**
 * When a cron expression fires in a time zone. A time that daylight saving skips fires as the
 * clocks change, and one that it repeats fires the first time. An expression for every hour just
 * goes on through both.
 *
 * The library keeps the first rule only for a single time of day. So, unless the expression is for
 * every hour, the library walks a calendar that has no daylight saving, and each time that it finds
 * there is placed in the zone afterwards.
 */
export class Timetable {
  private readonly pattern: Cron;
  private readonly isHourly: boolean;
  private readonly clock: WallClock;

  /** Throws `invalid_input`, naming the field. */
  constructor(cron: string, timezone: string) {
    try {
      this.clock = new WallClock(timezone);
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
      const options = { sloppyRanges: true };
      this.isHourly = new CronPattern(cron, undefined, options).hour.every(Boolean);
      this.pattern = new Cron(cron, { ...options, timezone: this.isHourly ? timezone : "UTC" });
    } catch (error) {
      throw invalidField("cron", messageOf(error).replace(/^CronPattern: /, ""));
    }
  }

  next(after: Date): Date | null {
    if (this.isHourly) return this.pattern.nextRun(after);
    let reading = this.pattern.nextRun(this.clock.readingAt(after));
    while (reading) {
      const fire = this.clock.firstReaching(reading);
      // In a repeated hour, the readings ahead were reached once already.
      if (fire > after) return fire;
      reading = this.pattern.nextRun(reading);
    }
    return null;
  }

  /** Refuses an expression that never fires, such as one for 30 February. */
  upcoming(after: Date, count: number): Date[] {
    const fires: Date[] = [];
    while (fires.length < count) {
      const fire = this.next(fires.at(-1) ?? after);
      if (!fire) break;
      fires.push(fire);
    }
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
