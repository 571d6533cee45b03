/** A run that ends on another replica is noticed by looking again this often. */
const POLL_MS = 250;

/** The callers who are waiting for runs to end. */
export class Waiters {
  private readonly wakers = new Map<string, () => void>();
  private released = false;

  /** Resolves to false when it is no longer worth looking: time is up, or the server is stopping. */
  async pause(runId: string, deadline: number): Promise<boolean> {
    const left = deadline - performance.now();
    if (left <= 0 || this.released) return false;
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, Math.min(left, POLL_MS));
      this.wakers.set(runId, () => {
        clearTimeout(timer);
        resolve();
      });
    });
    this.wakers.delete(runId);
    return true;
  }

  wake(runId: string): void {
    this.wakers.get(runId)?.();
  }

  releaseAll(): void {
    this.released = true;
  }
}
