import { PorticoError } from "@/lib/kernel/base/errors";
import { CallSignal, type StopSignal } from "@/lib/kernel/base/stop-signal";

/**
 * Runs `work` until the caller's signal aborts or `seconds` pass. The caller is answered at that
 * moment, and `work` cleans up behind it: the signal that it is given has the error as its reason.
 */
export function withDeadline<Result>(
  outer: StopSignal | undefined,
  seconds: number,
  work: (signal: StopSignal) => Promise<Result>,
  limit = "the connection's limit",
): Promise<Result> {
  return new Promise((resolve, reject) => {
    const signal = new CallSignal();
    const stop = (message: string): void => {
      const error = new PorticoError("timeout", message);
      signal.abort(error);
      reject(error);
    };
    const cancel = (): void => stop("The call was cancelled, or its caller ran out of time.");
    if (outer?.aborted) return cancel();

    const expire = (): void => stop(`The call ran past ${limit} of ${seconds} s.`);
    const timer = setTimeout(expire, seconds * 1000);
    outer?.addEventListener("abort", cancel);
    const release = (): void => {
      clearTimeout(timer);
      outer?.removeEventListener("abort", cancel);
    };
    const working = work(signal);
    working.then(release, release);
    working.then(resolve, reject);
  });
}

/** Awaits `work`, and calls `interrupt` if the signal aborts meanwhile. */
export async function interruptible<Result>(
  work: Promise<Result>,
  signal: StopSignal,
  interrupt: () => void,
): Promise<Result> {
  signal.addEventListener("abort", interrupt);
  try {
    return await work;
  } finally {
    signal.removeEventListener("abort", interrupt);
  }
}
