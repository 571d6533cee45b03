// Parsing and planning a quick read cost PostgreSQL more than running it. So a session that is
// given one read over and over prepares it. A prepared statement is session state, and can differ
// from the same text sent anew. These rules keep a caller from telling the two apart:
//
// - A session keeps one statement, and is reset in full before it runs any other.
// - BEGIN READ ONLY and ROLLBACK are never prepared, since SQL can replace a prepared statement.
// - A read is not kept if its meaning depends on when it was parsed.
// - PostgreSQL plans again when a table or function changes. It does not when a new function fits
//   a call better, so a plan lasts one second.
import pg from "pg";
import { serialize } from "pg-protocol";
import type { BoundSql } from "../sql/bind";
import type { Reply } from "./exchange";

const { builtins } = pg.types;

const LIFETIME_MS = 1_000;
/** Preparing takes a round trip of its own, which fewer repeats would not pay for. */
const REPEATS = 10;

export const KEPT_READ = "portico_read";
const TIDY = "portico_tidy";

/**
 * A read-only transaction that is rolled back can leave three things: advisory locks, a seed, and
 * statements that a function prepared. This undoes the first two, and lists the third.
 */
export const PREPARE_TIDY = serialize.parse({
  name: TIDY,
  text: `SELECT from_sql, pg_catalog.pg_advisory_unlock_all(), pg_catalog.setseed($1)
    FROM pg_catalog.pg_prepared_statement()`,
});

const DESCRIBE_AND_EXECUTE = Buffer.concat([
  serialize.describe({ type: "P" }),
  serialize.execute(),
]);

export function tidy(): Buffer[] {
  const values = [String(Math.random() * 2 - 1)];
  return [serialize.bind({ statement: TIDY, values }), DESCRIBE_AND_EXECUTE];
}

/** Whether the session holds the two statements of this file, and no other. */
export function isTidy(reply: Reply | undefined): boolean {
  return reply?.rows.length === 2 && reply.rows.every(([fromSql]) => fromSql === "f");
}

const PLANNED = /^(select|with|values|table)\b/;
/** A literal such as 'today' gets its value when it is parsed. An escape or a break could spell one. */
const READS_CLOCK = /(?<![a-z])(now(?!\()|today|tomorrow|yesterday)(?![a-z])|\\|u&|'\s+'/i;

/**
 * A string's type is inferred once, and stays when its column's type changes. With these, the read
 * then means the same or is refused. A `date` would drop the time that a `timestamp` now holds.
 */
const LASTING_TYPES: readonly number[] = [
  builtins.INT2,
  builtins.INT4,
  builtins.INT8,
  builtins.UUID,
];

export function typesLast(given: readonly number[], inferred: readonly number[]): boolean {
  return inferred.every((type, index) => type === given[index] || LASTING_TYPES.includes(type));
}

/** The context of an error in reading a parameter. Any other context is a function that has run. */
const IN_A_PARAMETER = /^.*\$\d.*$/;

/** How a kept statement is refused when its tables have changed, or it has been deallocated. */
export function mayBeStale(error: unknown): boolean {
  if (!(error instanceof pg.DatabaseError)) return false;
  const { code = "", where } = error;
  return /^(0A|22|26|42)/.test(code) && (where === undefined || IN_A_PARAMETER.test(where));
}

/** Counts the calls in a row that give one session the same read. */
export class Streak {
  private text = "";
  private types = "";
  private length = 0;
  private endsAt = 0;

  /** `start` for a read that begins a streak, and `prepare` once in a streak that is worth it. */
  note({ text, code }: BoundSql, parameterTypes: readonly number[]): "start" | "prepare" | "go on" {
    const types = parameterTypes.join();
    const now = performance.now();
    if (text !== this.text || types !== this.types || now >= this.endsAt) {
      Object.assign(this, { text, types, length: 1, endsAt: now + LIFETIME_MS });
      return "start";
    }
    const isDue = ++this.length === REPEATS && PLANNED.test(code) && !READS_CLOCK.test(text);
    return isDue ? "prepare" : "go on";
  }
}
