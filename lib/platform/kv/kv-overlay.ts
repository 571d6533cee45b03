import type { Data } from "@/lib/kernel/data/data";
import { decodeValue, encodeValue, type KeyRange, type KeyValues, notAnInteger } from "./kv-store";

/** `undefined` marks a key that the draft deleted. */
type Changes = Map<string, Data | undefined>;

function byCodePoint(one: string, other: string): number {
  return Buffer.compare(Buffer.from(one), Buffer.from(other));
}

/** A draft ends long before an expiry would matter, so none is kept. */
class OverlaidNamespace implements KeyValues {
  constructor(
    private readonly stored: KeyValues,
    private readonly changes: Changes,
  ) {}

  async get(key: string): Promise<Data | undefined> {
    return this.changes.has(key) ? this.changes.get(key) : this.stored.get(key);
  }

  async set(key: string, value: Data): Promise<void> {
    this.changes.set(key, decodeValue(encodeValue(value)));
  }

  async delete(key: string): Promise<boolean> {
    const existed = (await this.get(key)) !== undefined;
    this.changes.set(key, undefined);
    return existed;
  }

  async list({ prefix, after, limit }: KeyRange): Promise<string[]> {
    const keys = new Set(
      await this.stored.list({ prefix, after, limit: limit + this.changes.size }),
    );
    for (const [key, value] of this.changes) {
      if (value === undefined) keys.delete(key);
      else if (key.startsWith(prefix) && byCodePoint(key, after) > 0) keys.add(key);
    }
    return [...keys].sort(byCodePoint).slice(0, limit);
  }

  async increment(key: string, by: bigint): Promise<Data> {
    const stored = await this.get(key);
    const current = stored === undefined ? 0 : stored;
    if (typeof current !== "bigint" && !Number.isSafeInteger(current)) throw notAnInteger(key);
    const total = decodeValue(encodeValue(BigInt(current as number | bigint) + by));
    this.changes.set(key, total);
    return total;
  }
}

/** A draft's key-value writes, which are thrown away with it. */
export class KvOverlay {
  private readonly changes: Changes = new Map();

  /** Reads fall through to `stored`; writes never do. */
  over(stored: KeyValues): KeyValues {
    return new OverlaidNamespace(stored, this.changes);
  }
}
