const SECOND_MS = 1000;
const DAY_MS = 86_400_000;

/** A time zone's clock. A reading of it is a `Date` whose UTC fields are what the clock shows. */
export class WallClock {
  private readonly format: Intl.DateTimeFormat;

  /** Throws for a zone that does not exist. */
  constructor(timeZone: string) {
    this.format = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  }

  readingAt(instant: Date): Date {
    return new Date(instant.getTime() + this.offsetAt(instant.getTime()));
  }

  /** The first instant at which the clock shows this reading, or jumps past it. */
  firstReaching(reading: Date): Date {
    const shown = reading.getTime();
    const before = this.offsetAt(shown - DAY_MS);
    const after = this.offsetAt(shown + DAY_MS);
    const offset = [before, after].find((each) => this.offsetAt(shown - each) === each);
    if (offset !== undefined) return new Date(shown - offset);

    let [early, late] = [shown - after, shown - before];
    while (late - early > SECOND_MS) {
      const middle = early + Math.floor((late - early) / 2 / SECOND_MS) * SECOND_MS;
      if (this.offsetAt(middle) === before) early = middle;
      else late = middle;
    }
    return new Date(late);
  }

  private offsetAt(instant: number): number {
    const [, sign = "+", hours = 0, minutes = 0] =
      /GMT([+-])(\d+):(\d+)/.exec(this.format.format(instant)) ?? [];
    return (sign === "+" ? 1 : -1) * (Number(hours) * 60 + Number(minutes)) * 60 * SECOND_MS;
  }
}
