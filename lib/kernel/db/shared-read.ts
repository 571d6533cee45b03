import { PorticoError } from "@/lib/kernel/base/errors";

function withDeadline(work: Promise<void>, deadlineMs: number): Promise<void> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      const message = "The database did not answer in time.";
      reject(new PorticoError("unavailable", message, { retryAfterSeconds: 1 }));
    }, deadlineMs);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/**
 * Lets any number of callers share reads, while each still gets one that started after it asked:
 * a read that is already under way may have missed a write that the caller must see.
 */
export function sharedRead(read: () => Promise<void>, deadlineMs: number): () => Promise<void> {
  let running: Promise<void> = Promise.resolve();
  let waiting: Promise<void> | undefined;

  function start(): Promise<void> {
    waiting = undefined;
    return withDeadline(read(), deadlineMs);
  }

  // Waiting for the end of this turn of the event loop gathers the requests that came with it.
  const endOfTurn = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

  return () => (waiting ??= running = running.then(endOfTurn, endOfTurn).then(start));
}
