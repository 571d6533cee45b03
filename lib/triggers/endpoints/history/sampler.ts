import { MINUTE_MS } from "@/lib/kernel/base/time";

const SHARES_PER_MINUTE = 2_000;
/** A request takes one share, and one more for each of these in it. */
const BYTES_PER_SHARE = 8 * 1024;
const RESERVED_SHARES = 500;
const RARE_WINDOW_MS = 5_000;

/**
 * Decides which of one endpoint's requests are kept, and so bounds what history can cost.
 *
 * All are kept until the minute's shares are spent. From then on, shares come back at an even pace,
 * and would nearly all go to the busiest caller. So a reserve is held for a request whose caller,
 * route and status have not been kept together in the last few seconds. A request is weighed only
 * once it is admitted, so a large one can leave a debt, which a `TokenBucket` would forgive.
 */
export class Sampler {
  private spent = 0;
  private updatedAt = 0;
  private readonly seen = new Set<string>();
  private seenSince = 0;

  /** `kind` is the same for requests with the same caller, route and status. */
  admits(kind: string, now: number): boolean {
    const returned = (Math.max(0, now - this.updatedAt) * SHARES_PER_MINUTE) / MINUTE_MS;
    this.spent = Math.max(0, this.spent - returned);
    this.updatedAt = now;
    if (Math.abs(now - this.seenSince) > RARE_WINDOW_MS) {
      this.seen.clear();
      this.seenSince = now;
    }
    const limit = SHARES_PER_MINUTE + (this.seen.has(kind) ? 0 : RESERVED_SHARES);
    if (this.spent + 1 > limit) return false;
    this.seen.add(kind);
    return true;
  }

  spend(bytes: number): void {
    this.spent += 1 + Math.floor(bytes / BYTES_PER_SHARE);
  }
}
