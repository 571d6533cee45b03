import { messageOf } from "@/lib/kernel/base/errors";
import type { Logger } from "@/lib/kernel/telemetry/logger";

const INTERVAL_MS = 1_000;
/** Fires fall on whole seconds, so a tick comes just after each. */
const OFFSET_MS = 5;

/** Calls `tick` every second, never two at once, and logs once for each spell of failures. */
export class Ticker {
  private timer: NodeJS.Timeout | undefined;
  private latest: Promise<void> = Promise.resolve();
  private failing = false;
  private stopped = false;

  constructor(
    private readonly tick: () => Promise<void>,
    private readonly log: Logger,
  ) {}

  start(): void {
    if (this.stopped) return;
    const delay = INTERVAL_MS - (Date.now() % INTERVAL_MS) + OFFSET_MS;
    this.timer = setTimeout(() => void this.tickNow().then(() => this.start()), delay);
  }

  tickNow(): Promise<void> {
    return (this.latest = this.latest.then(() => this.attempt()));
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer);
    await this.latest;
  }

  private async attempt(): Promise<void> {
    try {
      await this.tick();
      this.failing = false;
    } catch (error) {
      if (!this.failing) this.log.error(`Runs and schedules are held up: ${messageOf(error)}`);
      this.failing = true;
    }
  }
}
