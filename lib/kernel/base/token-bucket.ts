import { MINUTE_MS } from "./time";

/** Admits `perMinute` requests a minute, in a burst or spread out. The limit may change at any time. */
export class TokenBucket {
  private spent = 0;
  private updatedAt = 0;

  /** Seconds until a request would be admitted: 0 when one would be now. Spends nothing. */
  retryAfter(perMinute: number, now: number): number {
    const refilled = (Math.max(0, now - this.updatedAt) * perMinute) / MINUTE_MS;
    this.spent = Math.min(perMinute, Math.max(0, this.spent - refilled));
    this.updatedAt = now;
    const missing = this.spent + 1 - perMinute;
    return missing <= 0 ? 0 : Math.ceil((missing * 60) / perMinute);
  }

  /** Like `retryAfter`, and spends one request when it is admitted. */
  take(perMinute: number, now: number): number {
    const wait = this.retryAfter(perMinute, now);
    if (wait === 0) this.spent += 1;
    return wait;
  }

  /** Gives back a request that was taken and then refused for another reason. */
  refund(): void {
    this.spent = Math.max(0, this.spent - 1);
  }
}
