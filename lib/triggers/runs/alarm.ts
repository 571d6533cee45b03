/** One timer for many wishes: it rings at the earliest, and forgets the rest. */
export class Alarm {
  private timer: NodeJS.Timeout | undefined;
  private ringsAt = Infinity;

  constructor(private readonly ring: () => void) {}

  ringWithin(delayMs: number): void {
    const at = performance.now() + delayMs;
    if (at >= this.ringsAt) return;
    this.clear();
    this.ringsAt = at;
    this.timer = setTimeout(() => {
      this.clear();
      this.ring();
    }, delayMs);
  }

  clear(): void {
    clearTimeout(this.timer);
    this.ringsAt = Infinity;
  }
}
