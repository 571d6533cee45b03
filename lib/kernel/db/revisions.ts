import { LRUCache } from "lru-cache";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import type { Database, Transaction } from "./database";
import { repeated } from "./kept-plans";
import { sharedRead } from "./shared-read";

/** A kind of configuration. A write to one leaves the caches of the others alone. */
type Topic =
  | "identity"
  | "secrets"
  | "connections"
  | "scripts"
  | "endpoints"
  | "schedules"
  | "settings"
  | "imports"
  | "oauth"
  | "cancellations";

export interface ConfigCache<Value> {
  get(key: string): Promise<Value>;
  /** The value if it has been loaded, for a path on which every `await` counts. */
  loaded(key: string): Value | undefined;
}

const READ_DEADLINE_MS = 3_000;
const POLL_INTERVAL_MS = 500;
const DEFAULT_CACHE_ENTRIES = 10_000;

/** A statement that is sent anyway may read them too, and give what it got to `isCurrent`. */
export const REVISIONS_SQL =
  "SELECT json_object_agg(topic, revision)::text AS revisions FROM config_revisions";

/** Every request waits for this read, so its answer is one short text, and its deadline is short. */
const READ_REVISIONS = {
  ...repeated(REVISIONS_SQL),
  query_timeout: READ_DEADLINE_MS,
};

/**
 * Keeps cached configuration exactly as fresh as the database, on every replica.
 *
 * A write bumps its topics' revisions in its own transaction. A request first awaits `fresh()`,
 * one read of the revisions that started after it arrived, and only then uses a cache.
 */
export class Revisions {
  private seen = "{}";
  private readonly listeners: { topics: readonly Topic[]; notify: () => void }[] = [];
  private readonly read = sharedRead(() => this.readRevisions(), READ_DEADLINE_MS);
  private readonly poll: NodeJS.Timeout | undefined;

  constructor(
    private readonly db: Database,
    private readonly log: Logger,
  ) {
    if (db.embedded) return;
    // Listeners hear of another replica's write even when no request comes here.
    this.poll = setInterval(() => void this.read().catch(() => {}), POLL_INTERVAL_MS).unref();
  }

  /**
   * Await this once at the start of a request or call. It throws `unavailable` past its deadline.
   * `ahead` is how many earlier requests are still being served, if the caller knows.
   */
  fresh(ahead?: number): Promise<void> | undefined {
    // The embedded database has one writer, which is this process.
    return this.db.embedded ? undefined : this.read(ahead);
  }

  /** Whether the caches were fresh when `REVISIONS_SQL` gave this. */
  isCurrent(revisions: string | null): boolean {
    return revisions === this.seen;
  }

  /**
   * Runs a transaction that changes configuration. Writes that share a topic run one at a time on
   * all replicas together, so a check made inside `change` still holds at its commit.
   */
  async write<Result>(
    topics: readonly Topic[],
    change: (tx: Transaction) => Promise<Result>,
  ): Promise<Result> {
    try {
      return await this.db.transaction(async (tx) => {
        // Sorted, so that two writers take their row locks in the same order.
        await tx.$executeRaw`
          INSERT INTO config_revisions (topic, revision)
          SELECT topic, 1 FROM unnest(${topics.toSorted()}::text[]) AS topic
          ON CONFLICT (topic) DO UPDATE SET revision = config_revisions.revision + 1`;
        return change(tx);
      });
    } finally {
      // Also after an error, which may have come between the commit and its acknowledgement.
      await this.read().catch(() => this.announce(topics));
    }
  }

  /** Loads each key once, and again after a write to one of `topics`. Failed loads are not kept. */
  cache<Value>(
    topics: readonly Topic[],
    load: (key: string) => Promise<Value>,
    maxEntries = DEFAULT_CACHE_ENTRIES,
  ): ConfigCache<Value> {
    const entries = new LRUCache<string, { loading: Promise<Value>; value?: Value }>({
      max: maxEntries,
    });
    // Caches empty before any subscriber runs, since a subscriber may read them.
    this.listeners.unshift({ topics, notify: () => entries.clear() });
    return {
      get: (key) => {
        const known = entries.get(key);
        if (known) return known.loading;
        const entry = { loading: load(key), value: undefined as Value | undefined };
        entries.set(key, entry);
        entry.loading.then(
          (value) => (entry.value = value),
          () => entries.peek(key) === entry && entries.delete(key),
        );
        return entry.loading;
      },
      loaded: (key) => entries.get(key)?.value,
    };
  }

  /** Calls `notify` after a write to one of `topics`, on this replica or another. */
  subscribe(topics: readonly Topic[], notify: () => void): void {
    this.listeners.push({ topics, notify });
  }

  /** Empties every cache, after the tables were replaced. */
  async reload(): Promise<void> {
    await this.read();
    for (const { notify } of this.listeners) notify();
  }

  stop(): void {
    clearInterval(this.poll);
  }

  private async readRevisions(): Promise<void> {
    let rows: { revisions: string | null }[];
    try {
      const query = this.db.embedded ? READ_REVISIONS.text : READ_REVISIONS;
      ({ rows } = await this.db.pool.query<(typeof rows)[number]>(query));
    } catch (cause) {
      this.log.debug({ err: cause }, "Could not read the configuration's revisions");
      throw new PorticoError("unavailable", "The database cannot be reached.", {
        cause,
        retryAfterSeconds: 1,
      });
    }
    const text = rows[0]?.revisions ?? "{}";
    if (text === this.seen) return;
    const [before, now] = [this.seen, text].map((it) => JSON.parse(it) as Record<Topic, number>);
    this.seen = text;
    const topics = Object.keys({ ...before, ...now }) as Topic[];
    this.announce(topics.filter((topic) => before?.[topic] !== now?.[topic]));
  }

  private announce(changed: readonly Topic[]): void {
    for (const { topics, notify } of this.listeners) {
      if (topics.some((topic) => changed.includes(topic))) notify();
    }
  }
}
