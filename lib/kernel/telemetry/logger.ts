import { isatty } from "node:tty";
import pino, { type DestinationStream, type Logger } from "pino";
import pretty from "pino-pretty";
import { explainOutage, isOutage } from "@/lib/kernel/base/outage";

export type { Logger };

const STDOUT = 1;

export const LOG_LEVELS = ["trace", "debug", "info", "warn", "error", "silent"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** JSON lines for a collector, or plain lines for a person. */
export function logDestination(fd: number, forPerson: boolean): DestinationStream {
  if (!forPerson) return pino.destination({ fd, sync: true });
  const style = { ignore: "pid,hostname", singleLine: true, colorize: isatty(fd) };
  return pretty({ ...style, destination: fd, sync: true });
}

/** An outage fails every request in the same way, and stacks would bury its cause, or fill the disk. */
function describeError(error: Error): unknown {
  if (!isOutage(explainOutage(error))) return pino.stdSerializers.err(error);
  const { message } = error.cause instanceof Error && isOutage(error) ? error.cause : error;
  return { message: message.slice(message.lastIndexOf("\n") + 1) };
}

export function createLogger(
  level: LogLevel,
  destination = logDestination(STDOUT, isatty(STDOUT)),
): Logger {
  return pino(
    {
      level,
      timestamp: pino.stdTimeFunctions.isoTime,
      serializers: { err: describeError },
      formatters: { level: (label) => ({ level: label }) },
    },
    destination,
  );
}
