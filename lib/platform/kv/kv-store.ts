import type pg from "pg";
import type { Clock } from "@/lib/kernel/base/clock";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { decodeData, encodeData } from "@/lib/kernel/data/encoding";
import { sizeOf } from "@/lib/kernel/data/size";

const MAX_VALUE_BYTES = 1024 * 1024;
const INTEGER = /^-?\d+$/;

/**
 * A write that changes at most one row, and only where the condition `fence` holds. It returns the
 * call's result, encoded as a key-value entry is. That is stored unencrypted.
 */
export interface OwnStatement {
  text(fence: string): string;
  values: unknown[];
}

/** The part of a run's step that commits such a write together with its entry in the journal. */
interface Step {
  commitStatement(write: OwnStatement): Promise<Data | undefined>;
}

export interface KeyRange {
  prefix: string;
  after: string;
  limit: number;
}

/** One namespace of key-value state. */
export interface KeyValues {
  get(key: string): Promise<Data | undefined>;
  set(key: string, value: Data, ttlSeconds?: number): Promise<void>;
  /** Tells whether the key was there. */
  delete(key: string): Promise<boolean>;
  /** In the order of their code points. */
  list(range: KeyRange): Promise<string[]>;
  /** A missing key counts from zero. The expiry is set only then, so a counter is a fixed window. */
  increment(key: string, by: bigint, ttlSeconds?: number): Promise<Data>;
}

export function encodeValue(value: Data): string {
  // Measuring stops at the limit, where encoding would go on to the end.
  if (sizeOf(value, MAX_VALUE_BYTES) <= MAX_VALUE_BYTES) {
    const text = typeof value === "bigint" ? value.toString() : encodeData(value);
    if (Buffer.byteLength(text) <= MAX_VALUE_BYTES) return text;
  }
  throw new PorticoError("too_large", "A stored value may be at most 1 MiB.");
}

export function decodeValue(text: string): Data {
  const isLargeInteger = INTEGER.test(text) && !Number.isSafeInteger(Number(text));
  return isLargeInteger ? BigInt(text) : decodeData(text);
}

export function notAnInteger(key: string): PorticoError {
  return new PorticoError("invalid_input", `The value of "${key}" is not an int.`);
}

/** Every statement has the namespace as `$1` and the time as `$2`. */
const LIVE = "namespace = $1 AND (expires_at IS NULL OR expires_at > $2)";
const insert = (fence: string): string => `
  INSERT INTO kv_entries AS old (namespace, key, value, expires_at)
  SELECT $1, $3, $4, $2::timestamptz + make_interval(secs => $5) WHERE ${fence}
  ON CONFLICT (namespace, key) DO UPDATE SET`;

const SET: OwnStatement["text"] = (fence) => `${insert(fence)}
  value = excluded.value, expires_at = excluded.expires_at RETURNING 'null'::text`;

const DELETE: OwnStatement["text"] = (fence) =>
  `DELETE FROM kv_entries WHERE ${LIVE} AND key = $3 AND ${fence} RETURNING 'true'::text`;

const INCREMENT: OwnStatement["text"] = (fence) => `${insert(fence)}
    value = CASE WHEN old.expires_at <= $2 THEN excluded.value
      ELSE (old.value::numeric + excluded.value::numeric)::text END,
    expires_at = CASE WHEN old.expires_at <= $2 THEN excluded.expires_at ELSE old.expires_at END
  WHERE old.expires_at <= $2 OR old.value ~ '^-?[0-9]+$'
  RETURNING value`;

/** Each operation is one statement, which is what makes it atomic across replicas. */
class StoredNamespace implements KeyValues {
  constructor(
    private readonly pool: pg.Pool,
    private readonly clock: Clock,
    private readonly namespace: string,
    private readonly step: Step | undefined,
  ) {}

  async get(key: string): Promise<Data | undefined> {
    const [text] = await this.run(`SELECT value FROM kv_entries WHERE ${LIVE} AND key = $3`, key);
    return text === undefined ? undefined : decodeValue(text);
  }

  async set(key: string, value: Data, ttlSeconds?: number): Promise<void> {
    await this.write(SET, key, encodeValue(value), ttlSeconds);
  }

  async delete(key: string): Promise<boolean> {
    return (await this.write(DELETE, key)) !== undefined;
  }

  list({ prefix, after, limit }: KeyRange): Promise<string[]> {
    const sql = `
      SELECT key FROM kv_entries WHERE ${LIVE} AND starts_with(key, $3) AND key COLLATE "C" > $4
      ORDER BY key COLLATE "C" LIMIT $5`;
    return this.run(sql, prefix, after, limit);
  }

  async increment(key: string, by: bigint, ttlSeconds?: number): Promise<Data> {
    const total = await this.write(INCREMENT, key, by.toString(), ttlSeconds);
    if (total === undefined) throw notAnInteger(key);
    return total;
  }

  /** Undefined when it changed nothing. In a run, it commits together with the call's entry. */
  private async write(text: OwnStatement["text"], ...rest: unknown[]): Promise<Data | undefined> {
    if (this.step) return this.step.commitStatement({ text, values: this.valuesWith(rest) });
    const [outcome] = await this.run(text("true"), ...rest);
    return outcome === undefined ? undefined : decodeValue(outcome);
  }

  private valuesWith(rest: unknown[]): unknown[] {
    return [this.namespace, new Date(this.clock.now()), ...rest];
  }

  /** Gives the first column of each row. */
  private async run(text: string, ...rest: unknown[]): Promise<string[]> {
    const values = this.valuesWith(rest);
    const { rows } = await this.pool.query<[string]>({ text, values, rowMode: "array" });
    return rows.map(([first]) => first);
  }
}

/** Durable state for scripts, in Portico's own database. */
export class KvStore {
  constructor(
    private readonly pool: pg.Pool,
    private readonly clock: Clock,
  ) {}

  namespace(name: string, step?: Step): KeyValues {
    return new StoredNamespace(this.pool, this.clock, name, step);
  }

  sweep(now: Date): Promise<unknown> {
    return this.pool.query("DELETE FROM kv_entries WHERE expires_at <= $1", [now]);
  }
}

export function scriptNamespace(scriptId: string): string {
  return `script:${scriptId}`;
}

export function userNamespace(userId: string): string {
  return `user:${userId}`;
}
