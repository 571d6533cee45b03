import type { Logger } from "@/lib/kernel/telemetry/logger";

/** In an outage every request fails, and a line for each would bury the one that gives the cause. */
const QUIET_MS = 60_000;

/** Writes what has gathered in memory: on a timer and on demand, one write at a time. */
export class BatchWriter {
  private readonly timer: NodeJS.Timeout;
  private running: Promise<void> = Promise.resolve();
  private next: Promise<void> | undefined;
  private lastComplaintAt = -Infinity;

  constructor(
    private readonly what: string,
    private readonly write: () => Promise<void>,
    intervalMs: number,
    private readonly log: Logger,
  ) {
    this.timer = setInterval(() => void this.flush(), intervalMs).unref();
  }

  /** Resolves once everything gathered so far has been written, or has failed to be. */
  flush(): Promise<void> {
    return (this.next ??= this.running = this.running.then(() => this.writeNext()));
  }

  stop(): Promise<void> {
    clearInterval(this.timer);
    return this.flush();
  }

  private async writeNext(): Promise<void> {
    this.next = undefined;
    try {
      await this.write();
    } catch (err) {
      if (performance.now() - this.lastComplaintAt < QUIET_MS) return;
      this.lastComplaintAt = performance.now();
      this.log.error({ err }, `Could not store ${this.what}`);
    }
  }
}
