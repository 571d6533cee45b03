import type { Logger } from "@/lib/kernel/telemetry/logger";
import type { Loops } from "@/lib/kernel/telemetry/loops";

/** Deletes what has expired by `now`. Every replica runs it, so it must be safe to run twice at once. */
type Sweep = (now: Date) => Promise<unknown>;

const FIRST_SWEEP_MS = 30_000;
const SWEEP_INTERVAL_MS = 5 * 60_000;
const STUCK_AFTER_MS = 2 * SWEEP_INTERVAL_MS;

/** Keeps every table bounded. */
export class Sweeper {
  private readonly sweeps = new Map<string, Sweep>();
  private timer: NodeJS.Timeout | undefined;
  private running: Promise<void> | undefined;
  private readonly round: () => Promise<void>;

  constructor(
    private readonly now: () => number,
    private readonly log: Logger,
    loops: Loops,
  ) {
    this.round = loops.watch("sweeper", () => this.sweep(), STUCK_AFTER_MS);
    this.schedule(FIRST_SWEEP_MS);
  }

  register(name: string, sweep: Sweep): void {
    this.sweeps.set(name, sweep);
  }

  async sweep(now = new Date(this.now())): Promise<void> {
    for (const [name, sweep] of this.sweeps) {
      await sweep(now).catch((err: unknown) => this.log.error({ err }, `Sweeping ${name} failed`));
    }
  }

  async stop(): Promise<void> {
    await this.running;
    clearTimeout(this.timer);
  }

  private schedule(delayMs: number): void {
    this.timer = setTimeout(() => {
      this.running = this.round().then(() => this.schedule(SWEEP_INTERVAL_MS));
    }, delayMs).unref();
  }
}
