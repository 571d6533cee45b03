import { LRUCache } from "lru-cache";
import type { Clock } from "@/lib/kernel/base/clock";
import { PorticoError } from "@/lib/kernel/base/errors";
import { TokenBucket } from "@/lib/kernel/base/token-bucket";

const MAX_PRINCIPALS = 50_000;

/** Tool calls a minute, for each principal on this replica. */
export class ToolRateLimit {
  private readonly buckets = new LRUCache<string, TokenBucket>({ max: MAX_PRINCIPALS });

  constructor(
    private readonly perMinute: number,
    private readonly clock: Clock,
    private readonly onRefusal: () => void,
  ) {}

  spend(principal: string): void {
    let bucket = this.buckets.get(principal);
    if (!bucket) this.buckets.set(principal, (bucket = new TokenBucket()));
    const wait = bucket.take(this.perMinute, this.clock.now());
    if (wait === 0) return;
    this.onRefusal();
    const message = `${principal} is past ${this.perMinute} tool calls a minute. Retry in ${wait} s.`;
    throw new PorticoError("rate_limited", message, { retryAfterSeconds: wait });
  }
}
