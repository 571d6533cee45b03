import type { Actor, Reach } from "@/lib/kernel/base/actor";
import type { Clock } from "@/lib/kernel/base/clock";
import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import { DAY_MS } from "@/lib/kernel/base/time";
import type { Database, Transaction } from "@/lib/kernel/db/database";
import { containing } from "@/lib/kernel/db/like";
import type { ApiKey as ApiKeyRow } from "@/lib/kernel/db/generated/client";
import type { Precondition } from "@/lib/kernel/db/precondition";
import type { ConfigCache, Revisions } from "@/lib/kernel/db/revisions";
import { CredentialRefusal } from "./credential-refusal";
import { hashToken, randomToken } from "./tokens";
import { actorOf, type User } from "./users";

const KEY_PREFIX = "ptk_";
const SHOWN_CHARACTERS = 10;
/** A revoked key is remembered this long, so that an endpoint's page can say who still sends it. */
const KEEP_REVOKED_MS = 30 * DAY_MS;

export type ApiKey = Omit<ApiKeyRow, "reach"> & { reach: Reach | null; user: User };

interface NewKey {
  name: string;
  email: string;
  reach: Reach | undefined;
  expiresAt: Date | undefined;
}

/** What is left undefined stays as it is. */
type KeyChange = Partial<Reach> & { name?: string };

interface KnownKey {
  key: ApiKey;
  actor: Actor;
}

function toKey(row: ApiKeyRow & { user: User }): ApiKey {
  return { ...row, reach: row.reach as Reach | null };
}

function noSuchKey(): PorticoError {
  return new PorticoError("not_found", "There is no such API key.");
}

/** Null for a revoked key too. */
export async function readKey(client: Transaction, id: string): Promise<ApiKey | null> {
  const where = { id, revokedAt: null };
  const row = await client.apiKey.findFirst({ where, include: { user: true } });
  return row?.user ? toKey(row) : null;
}

function changedReach(before: Reach | null, change: KeyChange): Reach | undefined {
  const {
    endpoints = before?.endpoints ?? null,
    tools = before?.tools ?? null,
    mutationAllowlist = before?.mutationAllowlist ?? null,
  } = change;
  if (endpoints ?? tools ?? mutationAllowlist) return { endpoints, tools, mutationAllowlist };
  if (!before) return undefined;
  // Whoever holds it would get all that its user can do, the REST API included.
  throw new PorticoError(
    "invalid_input",
    "A narrow key stays narrow, so it needs one list at least. An empty list reaches nothing. For full reach, create a new key.",
  );
}

/** Every key by its hash, so that not even a flood of wrong keys costs a query. */
async function loadKeys(client: Transaction): Promise<Map<string, KnownKey>> {
  const rows = await client.apiKey.findMany({ include: { user: true } });
  // Prisma reads the users with a second query, by when one may have been deleted.
  const keys = rows.filter((row) => row.user).map(toKey);
  return new Map(
    keys.map((key) => {
      const actor = { ...actorOf(key.user, "api_key"), key: { id: key.id, name: key.name } };
      return [key.hash, { key, actor: key.reach ? { ...actor, reach: key.reach } : actor }];
    }),
  );
}

export class ApiKeys {
  private readonly known: ConfigCache<Map<string, KnownKey>>;
  /** Uses that are not stored yet: a write for each would cost more than the request. */
  private readonly lastUses = new Map<string, number>();
  private checkReach?: (reach: Reach) => Promise<string[]>;

  constructor(
    private readonly db: Database,
    private readonly revisions: Revisions,
    private readonly clock: Clock,
  ) {
    this.known = revisions.cache(["identity"], () => loadKeys(db.prisma), 1);
  }

  checkReachWith(check: (reach: Reach) => Promise<string[]>): void {
    this.checkReach = check;
  }

  /** Names the entries of its lists that match nothing. */
  async warningsOf({ reach }: ApiKey): Promise<string[]> {
    return (reach && (await this.checkReach?.(reach))) ?? [];
  }

  /** Throws `CredentialRefusal`. It is as fresh as the last `revisions.fresh()`. */
  async verify(secret: string): Promise<Actor> {
    return this.admit(await this.known.get("all"), secret);
  }

  /** `verify` with no wait, or undefined while the keys have yet to be loaded. */
  verifyAtOnce(secret: string): Actor | undefined {
    const keys = this.known.loaded("all");
    return keys && this.admit(keys, secret);
  }

  /** Who a key acts as, for work that was asked for with it earlier. Null if it no longer works. */
  async actorOfKey(id: string): Promise<Actor | null> {
    const known = [...(await this.known.get("all")).values()].find(({ key }) => key.id === id);
    return known && !this.whyRefused(known.key) ? known.actor : null;
  }

  private whyRefused({ revokedAt, expiresAt, user }: ApiKey) {
    if (revokedAt) return "revoked key";
    if (expiresAt && expiresAt.getTime() <= this.clock.now()) return "expired key";
    return user.disabled ? "disabled user" : undefined;
  }

  private admit(keys: Map<string, KnownKey>, secret: string): Actor {
    const known = keys.get(hashToken(secret));
    if (!known) throw new CredentialRefusal("unknown key");
    const refusal = this.whyRefused(known.key);
    if (refusal) throw new CredentialRefusal(refusal, known.key.name);
    this.lastUses.set(known.key.id, this.clock.now());
    return known.actor;
  }

  async create({ name, email, reach, expiresAt }: NewKey): Promise<ApiKey & { secret: string }> {
    const createdAt = new Date(this.clock.now());
    if (expiresAt && expiresAt <= createdAt) {
      throw invalidField("expires_at", "Must be in the future");
    }
    const secret = KEY_PREFIX + randomToken();
    const stored = { hash: hashToken(secret), prefix: secret.slice(0, SHOWN_CHARACTERS) };
    return this.revisions.write(["identity"], async (tx) => {
      const user = await tx.user.findUnique({ where: { email } });
      if (!user) throw invalidField("user_email", "There is no user with this email address");
      const data = { ...stored, name, createdAt, expiresAt, reach: reach && { ...reach } };
      const row = await tx.apiKey.create({ data: { ...data, userId: user.id } });
      return { ...toKey({ ...row, user }), secret };
    });
  }

  async require(id: string): Promise<ApiKey> {
    const key = await readKey(this.db.prisma, id);
    if (!key) throw noSuchKey();
    return this.withLastUse(key);
  }

  update(id: string, change: KeyChange, precondition?: Precondition): Promise<ApiKey> {
    return this.revisions.write(["identity"], async (tx) => {
      const key = await readKey(tx, id);
      if (!key) throw noSuchKey();
      await precondition?.(tx);
      const reach = changedReach(key.reach, change);
      const data = { name: change.name, reach: reach && { ...reach } };
      const row = await tx.apiKey.update({ where: { id }, data });
      return this.withLastUse(toKey({ ...row, user: key.user }));
    });
  }

  /** The keys that are not revoked, newest first. `after` is a key's id. */
  async list(query: { search?: string; after?: string; take: number }): Promise<ApiKey[]> {
    const text = containing(query.search ?? "");
    const last = query.after
      ? await this.db.prisma.apiKey.findUnique({ where: { id: query.after } })
      : undefined;
    if (last === null) throw invalidField("cursor", "Start again from the first page");
    const older = last && [
      { createdAt: { lt: last.createdAt } },
      { createdAt: last.createdAt, id: { lt: last.id } },
    ];
    const rows = await this.db.prisma.apiKey.findMany({
      where: {
        revokedAt: null,
        OR: [{ name: text }, { user: { email: text } }],
        AND: older && { OR: older },
      },
      include: { user: true },
      orderBy: [{ createdAt: "desc" }, { id: "desc" }],
      take: query.take,
    });
    return rows.map((row) => this.withLastUse(toKey(row)));
  }

  private withLastUse(key: ApiKey): ApiKey {
    const lastUse = this.lastUses.get(key.id);
    return lastUse ? { ...key, lastUsedAt: new Date(lastUse) } : key;
  }

  revoke(id: string, precondition?: Precondition): Promise<void> {
    return this.revisions.write(["identity"], async (tx) => {
      await precondition?.(tx);
      const data = { revokedAt: new Date(this.clock.now()) };
      const { count } = await tx.apiKey.updateMany({ where: { id, revokedAt: null }, data });
      if (count === 0) throw noSuchKey();
    });
  }

  async storeLastUses(): Promise<void> {
    const uses = [...this.lastUses];
    if (uses.length === 0) return;
    await this.db.pool.query(
      `UPDATE api_keys SET last_used_at = greatest(last_used_at, used.at)
       FROM unnest($1::text[], $2::timestamptz[]) AS used(id, at) WHERE api_keys.id = used.id`,
      [uses.map(([id]) => id), uses.map(([, at]) => new Date(at))],
    );
    for (const [id, at] of uses) if (this.lastUses.get(id) === at) this.lastUses.delete(id);
  }

  async sweep(now: Date): Promise<void> {
    await this.storeLastUses();
    const revokedAt = { lt: new Date(now.getTime() - KEEP_REVOKED_MS) };
    await this.db.prisma.apiKey.deleteMany({ where: { revokedAt } });
  }
}
