/**
 * The periods of each IANA time zone, for zoneinfo.py. They come from moment-timezone, because
 * `Intl` has neither the abbreviations nor the moments at which the clocks change.
 */
import type moment from "moment-timezone";
import { expectSafeInt, expectText, flag } from "../../builtins/arguments";
import { List, Tuple, builtin, defineModule, error, type Value } from "../../runtime";
import { onDemand } from "../on-demand";

const library = onDemand<typeof moment>("moment-timezone");

const DAY = 86_400;
/** The data ends with 2499. Rules repeat with the calendar, every 400 years. */
const LAST_KNOWN = Date.UTC(2499, 0, 1) / 1000;
const CYCLE = 146_097 * DAY;

/** A stretch of time with one offset. Times are seconds since 1970. */
interface Period {
  until: number;
  offset: number;
  saving: number;
  abbreviation: string;
}

/**
 * The data does not mark daylight saving time. It is a period whose clocks are ahead of the
 * standard time before and after it, and which is either short or has a name such as "EDT".
 */
function savingOf(periods: Period[], at: number): number {
  const [before, period, after] = [periods[at - 1], periods[at]!, periods[at + 1]];
  if (!before || !after) return 0;
  const standard = before.offset - before.saving;
  const isShort = period.until - before.until < 400 * DAY;
  const isNamed = /(?:[DWP]T|[CEW]EST|^BST)$/.test(period.abbreviation) || before.saving > 0;
  const ahead = period.offset - standard;
  if (ahead <= 0) return 0;
  return (isShort || isNamed) && period.offset > after.offset ? Math.min(ahead, 7200) : 0;
}

const known = new Map<string, Period[]>();

function periodsOf(key: Value): Period[] {
  const name = expectText(key, "ZoneInfo");
  const cached = known.get(name);
  if (cached) return cached;
  const zone = library().tz.zone(name);
  if (zone?.name !== name) throw error("KeyError", `No time zone found with key ${name}`);
  const periods = zone.untils.map((until, at) => ({
    until: until / 1000,
    offset: Math.round(-zone.offsets[at]! * 60) + 0,
    saving: 0,
    abbreviation: zone.abbrs[at]!,
  }));
  periods.forEach((period, at) => (period.saving = savingOf(periods, at)));
  known.set(zone.name, periods);
  return periods;
}

function withinData(seconds: Value): number {
  const time = expectSafeInt(seconds, "ZoneInfo");
  return time < LAST_KNOWN ? time : time - Math.ceil((time - LAST_KNOWN + 1) / CYCLE) * CYCLE;
}

/** The index of the first period that has not ended. The last one never does. */
function firstUnended(
  periods: Period[],
  hasEnded: (period: Period, next: Period) => boolean,
): number {
  let low = 0;
  let high = periods.length - 1;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (hasEnded(periods[middle]!, periods[middle + 1]!)) low = middle + 1;
    else high = middle;
  }
  return low;
}

function describe({ offset, saving, abbreviation }: Period): Tuple {
  return new Tuple([offset, saving, abbreviation]);
}

/** A wall time that is skipped or repeated belongs to the earlier period, unless `fold` is set. */
function periodAtWall(key: Value, seconds: Value, fold: Value): Tuple {
  const periods = periodsOf(key);
  const wall = withinData(seconds);
  const pick = flag(fold) ? Math.min : Math.max;
  const at = firstUnended(
    periods,
    ({ until, offset }, next) => until + pick(offset, next.offset) <= wall,
  );
  return describe(periods[at]!);
}

function offsetAtUtc(key: Value, seconds: Value): Tuple {
  const periods = periodsOf(key);
  const time = withinData(seconds);
  const at = firstUnended(periods, ({ until }) => until <= time);
  const [before, { offset }] = [periods[at - 1], periods[at]!];
  return new Tuple([offset, before !== undefined && time + offset < before.until + before.offset]);
}

export const ZONES_MODULE = defineModule({
  name: "_zones",
  doc: "",
  only: "python",
  functions: [
    builtin("names()", "", () => new List([...library().tz.names()])),
    builtin("period_at_wall(key, seconds, fold)", "", periodAtWall),
    builtin("offset_at_utc(key, seconds)", "Also whether that wall time is a repeat.", offsetAtUtc),
    builtin("only_period(key)", "None unless the zone never changes.", (key: Value) => {
      const periods = periodsOf(key);
      return periods.length === 1 ? describe(periods[0]!) : null;
    }),
  ],
});
