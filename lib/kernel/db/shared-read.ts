import { PorticoError } from "@/lib/kernel/base/errors";

/** A read that this many share is a sign of load. */
const CROWD = 3;
/** Shared by this many, a read costs each too little to be worth a wait for more. */
const ENOUGH = 16;
const GATHER_MS = 1;
/** For callers that would only have queued behind the requests ahead of them. */
const GATHER_BEHIND_OTHERS_MS = 3;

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
 *
 * Under load a read costs more than a request does, so it waits a moment for more callers. A caller
 * may say how many requests are `ahead` of it, past their read and not yet answered. Those keep the
 * server busy meanwhile, so the wait ends once no more are ahead than are waiting.
 */
export function sharedRead(
  read: () => Promise<void>,
  deadlineMs: number,
): (ahead?: number) => Promise<void> {
  let running: Promise<void> = Promise.resolve();
  let waiting: Promise<void> | undefined;

  let callers = 0;
  let lastAhead: number | undefined;
  let isCrowded = false;
  let stopGathering: (() => void) | undefined;

  function start(): Promise<void> {
    waiting = stopGathering = undefined;
    isCrowded = callers >= CROWD;
    callers = 0;
    return withDeadline(read(), deadlineMs);
  }

  const areEnough = (): boolean => callers >= Math.min(ENOUGH, lastAhead ?? ENOUGH);

  // Waiting for the end of this turn of the event loop gathers the requests that came with it.
  const gather = (): Promise<void> =>
    new Promise((resolve) => {
      if (callers >= ENOUGH) return resolve();
      stopGathering = resolve;
      if (!isCrowded || areEnough()) setImmediate(resolve);
      else setTimeout(resolve, lastAhead === undefined ? GATHER_MS : GATHER_BEHIND_OTHERS_MS);
    });

  return (ahead) => {
    callers++;
    lastAhead = ahead;
    if (stopGathering && callers >= ENOUGH) stopGathering();
    else if (stopGathering && areEnough()) setImmediate(stopGathering);
    return (waiting ??= running = running.then(gather, gather).then(start));
  };
}
