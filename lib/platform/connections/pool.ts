import type { StopSignal } from "@/lib/kernel/base/stop-signal";

const IDLE_MS = 60_000;

export interface Pooled {
  /** False once it has broken or been closed. */
  readonly usable: boolean;
  close(): void;
}

/**
 * Lends out up to `size` connections, first come first served. The drivers' own pools cannot drop
 * a waiting caller whose deadline has passed, and would run its write after it had given up.
 */
export class LinkPool<Link extends Pooled> {
  private readonly idle: { link: Link; since: number }[] = [];
  private readonly waiting = new Set<() => void>();
  private readonly reaper = setInterval(
    () => this.closeIdle(Date.now() - IDLE_MS),
    IDLE_MS,
  ).unref();
  private lent = 0;
  private closed = false;

  constructor(
    private readonly size: number,
    private readonly connect: () => Promise<Link>,
  ) {}

  /** `work` closes a link that it cannot leave clean. */
  async use<Result>(signal: StopSignal, work: (link: Link) => Promise<Result>): Promise<Result> {
    if (this.lent < this.size) this.lent++;
    else await this.waitForTurn(signal);
    let link: Link | undefined;
    try {
      link = this.takeIdle() ?? (await this.connect());
      signal.throwIfAborted();
      return await work(link);
    } finally {
      if (link) this.keep(link);
      this.passTurn();
    }
  }

  /** Calls under way finish first. */
  close(): void {
    this.closed = true;
    clearInterval(this.reaper);
    this.closeIdle();
  }

  /** Closes the links that have been idle since before a moment, or else all the idle ones. */
  closeIdle(before = Infinity): void {
    while (this.idle[0] && this.idle[0].since < before) this.idle.shift()?.link.close();
  }

  private waitForTurn(signal: StopSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const proceed = (): void => {
        signal.removeEventListener("abort", leave);
        resolve();
      };
      const leave = (): void => {
        this.waiting.delete(proceed);
        reject(signal.reason as Error);
      };
      this.waiting.add(proceed);
      signal.addEventListener("abort", leave);
    });
  }

  private passTurn(): void {
    const [next] = this.waiting;
    if (next) {
      this.waiting.delete(next);
      next();
    } else {
      this.lent--;
    }
  }

  private takeIdle(): Link | undefined {
    let entry = this.idle.pop();
    while (entry && !entry.link.usable) entry = this.idle.pop();
    return entry?.link;
  }

  private keep(link: Link): void {
    if (this.closed) link.close();
    else if (link.usable) this.idle.push({ link, since: Date.now() });
  }
}
