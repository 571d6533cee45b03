import { Lifecycle } from "@/lib/kernel/base/lifecycle";
import { createLogger, type Logger } from "@/lib/kernel/telemetry/logger";

/** Runs a command with a log of errors alone, and closes whatever it opened. */
export async function withCommandScope<Result>(
  work: (log: Logger, lifecycle: Lifecycle) => Promise<Result>,
): Promise<Result> {
  const log = createLogger("error");
  const lifecycle = new Lifecycle((err) => log.error({ err }, "Could not close the database"));
  try {
    return await work(log, lifecycle);
  } finally {
    await lifecycle.stop();
  }
}
