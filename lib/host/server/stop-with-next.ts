// On SIGTERM or SIGINT, `next start` closes its port, waits for its connections to end, and calls
// `process.exit`. It has no hook between the last answer and that call, which is just when Portico
// must store its queued audit rows and close its databases. So from the signal on, that call waits.
import { constants } from "node:os";

/** A caller that never finishes must not hold the stop for longer than under `portico serve`. */
const DRAIN_DEADLINE_MS = 65_000;

interface Stoppable {
  /** Ends open streams, and resolves when no request is being handled. */
  drain(): Promise<void>;
  stop(): Promise<void>;
}

export function stopWithNext(services: Stoppable): void {
  const exit = process.exit.bind(process);
  // With NEXT_MANUAL_SIG_HANDLE set, Next.js leaves signals alone and would never exit.
  const nextWillExit = process.listenerCount("SIGTERM") > 0;
  let stopping = false;

  async function stop(signal: NodeJS.Signals): Promise<void> {
    if (stopping) return;
    stopping = true;
    const portClosed = new Promise<unknown>((resolve) => {
      process.exit = resolve as typeof process.exit;
    });
    const deadline = new Promise((resolve) => setTimeout(resolve, DRAIN_DEADLINE_MS));
    try {
      await Promise.race([Promise.all([services.drain(), nextWillExit && portClosed]), deadline]);
      await services.stop();
    } catch {
      // Only a start that failed comes here, and it has said why.
      exit(1);
    }
    exit(128 + constants.signals[signal]);
  }

  for (const signal of ["SIGTERM", "SIGINT"] as const) process.on(signal, () => void stop(signal));
}
