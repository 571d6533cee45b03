import { isatty } from "node:tty";
import pino, { type DestinationStream, type Logger } from "pino";
import pretty from "pino-pretty";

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

export function createLogger(
  level: LogLevel,
  destination = logDestination(STDOUT, isatty(STDOUT)),
): Logger {
  return pino(
    {
      level,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    destination,
  );
}
