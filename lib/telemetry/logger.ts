import pino, { type DestinationStream, type Logger } from "pino";
import pretty from "pino-pretty";

export type { Logger };

export const LOG_LEVELS = ["trace", "debug", "info", "warn", "error", "silent"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** JSON lines for a collector, and plain lines for a person at a terminal. */
function defaultDestination(): DestinationStream {
  if (!process.stdout.isTTY) return pino.destination({ fd: process.stdout.fd, sync: true });
  return pretty({ sync: true, ignore: "pid,hostname", singleLine: true });
}

export function createLogger(level: LogLevel, destination = defaultDestination()): Logger {
  return pino(
    {
      level,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    destination,
  );
}
