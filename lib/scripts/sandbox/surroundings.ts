import { createHash, randomBytes } from "node:crypto";
import type { Data } from "@/lib/kernel/data/data";
import type { CappedLog } from "@/lib/engine/executor/capped-log";
import { awaitWork } from "@/lib/engine/executor/task-execution";
import { fromData, host, type Host, type Value } from "@/lib/engine/language";
import type { Circumstances, RunInfo, RunNotes } from "./contract";
import { type OpenTransaction, waitRefused } from "./open-transaction";

const MAX_CLOCK_READINGS = 1_000;
const SEED_BYTES = 32;

let spareBytes = Buffer.alloc(0);

/** Asking the system for each seed by itself takes as long as a small handler does. */
function newSeed(): string {
  if (spareBytes.length === 0) spareBytes = randomBytes(128 * SEED_BYTES);
  const seed = spareBytes.toString("base64url", 0, SEED_BYTES);
  spareBytes = spareBytes.subarray(SEED_BYTES);
  return seed;
}

/**
 * What one run sees of the world, apart from platform calls. The clock's readings and the seed of
 * its random numbers are noted, so that a replay can give it the same ones.
 */
export class Surroundings implements Host {
  readonly awaitWork = awaitWork;
  result: Data | undefined;
  transaction: OpenTransaction | undefined;
  private run: RunInfo = {};
  private frozen: Map<string, Value> | undefined;
  /** The milliseconds of sleep that were skipped, and that no recorded reading includes. */
  protected skipped = 0;
  private readings: number[] | undefined;
  protected readonly maxReadings: number = MAX_CLOCK_READINGS;
  protected seed: string | undefined;
  private draws = 0;
  private replayed: { clock: number[]; next: number; endedAt?: number } | undefined;
  /** The top level has run before a test can ask for a replay, so its share is skipped. */
  private usedByTopLevel = { readings: 0, draws: 0 };

  constructor(
    protected readonly log: CappedLog,
    circumstances: Circumstances,
  ) {
    this.adopt(circumstances);
  }

  adopt({ run = {}, clock, seed }: Circumstances): void {
    this.run = run;
    this.frozen = undefined;
    this.seed = seed;
    this.draws = this.usedByTopLevel.draws;
    this.replayed = clock && { clock, next: this.usedByTopLevel.readings };
  }

  topLevelEnded(): void {
    this.usedByTopLevel = { readings: this.readings?.length ?? 0, draws: this.draws };
  }

  /** A field of the `run` object. */
  runField(name: keyof RunInfo, otherwise: Data = null): Value {
    const values = (this.frozen ??= new Map<string, Value>());
    const value = values.get(name) ?? fromData(this.run[name] ?? otherwise, { frozen: true });
    values.set(name, value);
    return value;
  }

  beforeSleep(): void {
    if (this.transaction) throw waitRefused("time.sleep");
  }

  print(text: string): void {
    this.log.write(text);
  }

  now(): number {
    const reading = this.readClock();
    const readings = (this.readings ??= []);
    if (readings.length < this.maxReadings) readings.push(reading);
    return reading;
  }

  randomBytes(count: number): Uint8Array {
    this.seed ??= newSeed();
    const stream = createHash("shake256", { outputLength: count });
    return new Uint8Array(stream.update(`${this.seed} ${this.draws++}`).digest());
  }

  notes(): RunNotes | undefined {
    const { result, readings: clock, seed } = this;
    return result === undefined && !clock && !seed ? undefined : { result, clock, seed };
  }

  protected readClock(): number {
    return this.recordedReading() ?? this.runningClock() + this.skipped;
  }

  private recordedReading(): number | undefined {
    const reading = this.replayed?.clock[this.replayed.next++];
    if (reading !== undefined) this.skipped = 0;
    return reading;
  }

  /** Past the recorded readings, time goes on from the last of them. */
  private runningClock(): number {
    const { replayed } = this;
    const last = replayed?.clock.at(-1);
    if (!replayed || last === undefined) return Date.now();
    return last + Date.now() - (replayed.endedAt ??= Date.now());
  }
}

/** In a test, sleeping takes no time, and a failed `assert` shows its values. */
export class TestSurroundings extends Surroundings {
  readonly explainsAsserts = true;

  /** A real sleep ends a little late, and code that subtracts two float readings relies on that. */
  skipTime(ms: number): void {
    this.skipped += Math.floor(ms) + 1;
  }
}

/** Those of the run whose turn it is. */
export function surroundings(): Surroundings {
  return host() as Surroundings;
}
