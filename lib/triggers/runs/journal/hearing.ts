import type { News, Readings } from "@/lib/scripts/sandbox/contract";
import type { Entry } from "./entry";

/** What a script's process has told of its log, its clock and its random numbers. */
export class Hearing {
  log = "";
  private clock: Readings = [];

  constructor(private seed: string | undefined) {}

  /** How many readings the script has made since its last call. */
  get readings(): number {
    return this.clock.length;
  }

  hear({ first, log, clock, seed }: News): void {
    // A script that has made no call yet may be started again in another process.
    if (first) [this.log, this.clock] = ["", []];
    this.log += log;
    this.seed = seed ?? this.seed;
    for (const reading of clock) this.clock.push(reading);
  }

  /** What led to the call that has just arrived. */
  take(): Pick<Entry, "clock" | "seed"> {
    const { clock, seed } = this;
    if (clock.length === 0) return { seed };
    this.clock = [];
    return { clock, seed };
  }
}
