import { PorticoError } from "@/lib/kernel/base/errors";

/** As much of an `AbortSignal` as a driver needs. */
export interface StopSignal {
  readonly aborted: boolean;
  readonly reason: unknown;
  throwIfAborted(): void;
  addEventListener(type: "abort", listener: () => void): void;
  removeEventListener(type: "abort", listener: () => void): void;
}

/** Making a real signal and listening to it took a twentieth of the server's time for a query. */
class CallSignal implements StopSignal {
  aborted = false;
  reason: Error | undefined;
  private listeners: (() => void)[] = [];

  abort(reason: Error): void {
    if (this.aborted) return;
    this.aborted = true;
    this.reason = reason;
    for (const listener of this.listeners) listener();
  }

  throwIfAborted(): void {
    if (this.reason) throw this.reason;
  }

  addEventListener(_type: "abort", listener: () => void): void {
    this.listeners.push(listener);
  }

  removeEventListener(_type: "abort", listener: () => void): void {
    this.listeners = this.listeners.filter((other) => other !== listener);
  }
}

/** For a library that takes only the real thing. */
export function toAbortSignal(signal: StopSignal): AbortSignal {
  if (signal.aborted) return AbortSignal.abort(signal.reason);
  const controller = new AbortController();
  signal.addEventListener("abort", () => controller.abort(signal.reason));
  return controller.signal;
}

/**
 * Runs `work` until the caller's signal aborts or `seconds` pass. The caller is answered at that
 * moment, and `work` cleans up behind it: the signal that it is given has the error as its reason.
 */
export function withDeadline<Result>(
  outer: AbortSignal | undefined,
  seconds: number,
  work: (signal: StopSignal) => Promise<Result>,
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

    const expire = (): void => stop(`The call ran past the connection's limit of ${seconds} s.`);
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
