/** A run that ends on another replica is noticed by looking again this often. */
const POLL_MS = 250;

/** The callers who are waiting for runs to end. */
export class Waiters {
  private readonly wakers = new Set<{ runId: string; wake(): void }>();
  private released = false;

  /** Resolves to false when it is no longer worth looking: time is up, or the server is stopping. */
  async pause(runId: string, deadline: number): Promise<boolean> {
    const left = deadline - performance.now();
    if (left <= 0 || this.released) return false;
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.wakers.delete(waker);
        resolve();
      };
      const timer = setTimeout(wake, Math.min(left, POLL_MS));
      const waker = { runId, wake };
      this.wakers.add(waker);
    });
    return true;
  }

  wake(runId: string): void {
    for (const waker of this.wakers) if (waker.runId === runId) waker.wake();
  }

  releaseAll(): void {
    this.released = true;
  }
}
