import { PorticoError } from "@/lib/kernel/base/errors";

/** A read that this many share is a sign of load. */
const CROWD = 3;
/** Shared by this many, a read costs each too little to be worth a wait for more. */
const ENOUGH = 16;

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

  let callers = 0;
  let isCrowded = false;
  let stopGathering: (() => void) | undefined;

  function start(): Promise<void> {
    waiting = stopGathering = undefined;
    isCrowded = callers >= CROWD;
    callers = 0;
    return withDeadline(read(), deadlineMs);
  }

  // Waiting for the end of this turn of the event loop gathers the requests that came with it.
  // Under load a read costs as much as a request does, so it is worth a millisecond to gather more.
  const gather = (): Promise<void> =>
    new Promise((resolve) => {
      if (callers >= ENOUGH) return resolve();
      stopGathering = resolve;
      if (isCrowded) setTimeout(resolve, 1);
      else setImmediate(resolve);
    });

  return () => {
    if (++callers === ENOUGH) stopGathering?.();
    return (waiting ??= running = running.then(gather, gather).then(start));
  };
}
