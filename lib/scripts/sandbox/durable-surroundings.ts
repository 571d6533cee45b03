import type { CappedLog } from "@/lib/engine/executor/capped-log";
import type { Circumstances, News, Past, Readings } from "./contract";
import { Surroundings } from "./surroundings";

/** A failed run with more is replayed from its journal, which has them all. */
const MAX_NOTED_READINGS = 100_000;

/**
 * The surroundings of a run that has a journal. They give the script the readings of the clock that
 * it had in earlier attempts, and tell the server whatever a later attempt will need.
 */
export class DurableSurroundings extends Surroundings {
  protected override readonly maxReadings = MAX_NOTED_READINGS;
  private callsToReplay: number;
  /** The next recorded reading, and how often it has been given. */
  private next = { index: 0, given: 0 };
  private untold: Readings = [];
  private told: { log: number; seed?: string } | undefined;

  constructor(
    log: CappedLog,
    { run }: Circumstances,
    private readonly past: Past,
  ) {
    super(log, { run, seed: past.seed });
    this.callsToReplay = past.calls;
  }

  /** A sleep before a call of the journal has been slept already. */
  get skipTime(): (() => void) | undefined {
    return this.callsToReplay > 0 ? () => {} : undefined;
  }

  /** What has happened since it was last asked. */
  news(isCalling: boolean): News | undefined {
    if (isCalling) this.callsToReplay--;
    const { told, untold: clock, seed } = this;
    const { text } = this.log;
    if (clock.length === 0 && text.length === (told?.log ?? 0) && seed === told?.seed) return;
    this.untold = [];
    this.told = { log: text.length, seed };
    const news = { first: !told, log: text.slice(told?.log ?? 0), clock };
    return seed === told?.seed ? news : { ...news, seed };
  }

  protected override readClock(): number {
    const reading = this.recorded() ?? Date.now();
    const latest = this.untold.at(-1);
    if (latest?.[0] === reading) latest[1]++;
    else this.untold.push([reading, 1]);
    return reading;
  }

  private recorded(): number | undefined {
    const { next } = this;
    const [reading, times = 0] = this.past.clock[next.index] ?? [];
    if (reading !== undefined && ++next.given >= times)
      this.next = { index: next.index + 1, given: 0 };
    return reading;
  }
}
