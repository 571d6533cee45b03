import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Clock } from "@/lib/kernel/base/clock";
import { MINUTE_MS } from "@/lib/kernel/base/time";
import type { Database } from "@/lib/kernel/db/database";

/** Rows outlive their answers, since replicas' clocks differ and the last minute's are counted. */
const GRACE_MS = 5 * MINUTE_MS;
const REMEMBERED_ANSWERS = 50_000;
/** Each try may cost a body's parsing, so one answer must not buy them without end. */
const MAX_RETURNS = 3;

const USE = `
  INSERT INTO used_answers (digest, endpoint, used_at, expires_at) VALUES ($1, $2, $3, $4)
  ON CONFLICT DO NOTHING`;

const COUNT_RECENT = `
  SELECT count(*)::int AS count
  FROM (SELECT FROM used_answers WHERE endpoint = $1 AND used_at > $2 LIMIT $3) AS recent`;

function digestOf(answer: string): string {
  return createHash("sha256").update(answer).digest("base64url");
}

/** The answers that have been accepted. The table's primary key decides a race between replicas. */
export class Ledger {
  /** Spares the database a flood of copies of one answer. */
  private readonly remembered = new LRUCache<string, true>({ max: REMEMBERED_ANSWERS });
  private readonly returns = new LRUCache<string, number>({ max: REMEMBERED_ANSWERS });

  constructor(
    private readonly db: Database,
    private readonly clock: Clock,
  ) {}

  /** True only when this replica knows it: `use` has the last word. */
  isKnownUsed(answer: string): boolean {
    return this.remembered.has(digestOf(answer));
  }

  /** Whether this was the answer's first use. */
  async use(answer: string, endpoint: string, expiresAt: number): Promise<boolean> {
    const digest = digestOf(answer);
    if (this.remembered.has(digest)) return false;
    this.remembered.set(digest, true);
    try {
      const values = [digest, endpoint, new Date(this.clock.now()), new Date(expiresAt)];
      return (await this.db.pool.query(USE, values)).rowCount === 1;
    } catch (error) {
      this.remembered.delete(digest);
      throw error;
    }
  }

  /** Undoes this replica's own `use`, unless it has done so too often for this answer. */
  async giveBack(answer: string): Promise<void> {
    const digest = digestOf(answer);
    const returns = this.returns.get(digest) ?? 0;
    if (returns === MAX_RETURNS) return;
    this.returns.set(digest, returns + 1);
    await this.db.prisma.usedAnswer.deleteMany({ where: { digest } });
    this.remembered.delete(digest);
  }

  /** An endpoint's accepted answers in the last minute, on all replicas, counted up to `most`. */
  async recentCount(endpoint: string, most: number): Promise<number> {
    const values = [endpoint, new Date(this.clock.now() - MINUTE_MS), most];
    const { rows } = await this.db.pool.query<{ count: number }>(COUNT_RECENT, values);
    return rows[0]?.count ?? 0;
  }

  async sweep(now: Date): Promise<void> {
    const expiresAt = { lt: new Date(now.getTime() - GRACE_MS) };
    await this.db.prisma.usedAnswer.deleteMany({ where: { expiresAt } });
  }
}
