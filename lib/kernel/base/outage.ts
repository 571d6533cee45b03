// Tells a database that is away or out of room, which a caller may retry, from a bug. Neither `pg`
// nor Prisma has one class for these, so each of their ways of saying it is listed here.
import { PorticoError } from "./errors";

const RETRY_SECONDS = 1;

const DISK_FULL = "53100";
/** PostgreSQL's classes for a lost connection, a lack of resources and a shutdown. */
const LOST_STATE = /^(08...|53...|57P0.)$/;
const LOST_SOCKET = /^(EPIPE|ECONNRESET|ECONNREFUSED|ETIMEDOUT)$/;
/** Prisma wraps an `outage` from the driver in an error of its own, and keeps only the code. */
const LOST_IN_PRISMA = /^(P1001|P1008|P1017|unavailable)$/;
const LOST_IN_WORDS =
  /^(Connection terminated|timeout exceeded when trying to connect|Client .* is not queryable)|Unable to start a transaction in the given time/;

interface DriverError extends Error {
  code?: unknown;
  cause?: { originalCode?: string };
  meta?: { driverAdapterError?: DriverError };
}

/** A refusal with status 503 if `error` is such an outage, or else `error` itself. */
export function explainOutage(error: unknown): unknown {
  if (!(error instanceof Error) || error instanceof PorticoError) return error;
  const { code, cause, meta, message } = error as DriverError;
  const codes = [code, cause?.originalCode, meta?.driverAdapterError?.cause?.originalCode];
  const has = (pattern: RegExp): boolean => codes.some((each) => pattern.test(String(each)));
  if (codes.includes(DISK_FULL)) return outage("The database's disk is full.", error);
  const lost = [LOST_STATE, LOST_SOCKET, LOST_IN_PRISMA].some(has) || LOST_IN_WORDS.test(message);
  return lost ? outage("The database cannot be reached.", error) : error;
}

export function outage(message: string, cause?: unknown): PorticoError {
  return new PorticoError("unavailable", message, { cause, retryAfterSeconds: RETRY_SECONDS });
}

/** Portico's own trouble says when to retry. The failure of a script's connection does not. */
export function isOutage(error: unknown): error is PorticoError {
  return (
    error instanceof PorticoError &&
    error.code === "unavailable" &&
    error.retryAfterSeconds !== undefined
  );
}
