import { randomUUID } from "node:crypto";
import type { Audit } from "@/lib/access/audit/audit-event";
import type { Actor } from "@/lib/kernel/base/actor";
import type { Clock } from "@/lib/kernel/base/clock";
import type { Database } from "@/lib/kernel/db/database";
import type { OauthGrant, OauthToken, Prisma } from "@/lib/kernel/db/generated/client";
import type { ConfigCache, Revisions } from "@/lib/kernel/db/revisions";
import { hashToken } from "@/lib/access/identity/tokens";
import type { Users } from "@/lib/access/identity/users";

export const CODE_SECONDS = 5 * 60;
export const ACCESS_SECONDS = 60 * 60;
export const REFRESH_SECONDS = 30 * 86_400;
export const ACCESS_TOKEN_PREFIX = "pto_";

const ACCESS_TOKEN = new RegExp(`^${ACCESS_TOKEN_PREFIX}[\\w-]{43}$`);
/** Bounds the table against a client that refreshes in a loop. */
const MAX_TOKENS_OF_GRANT = 200;
/** Calls that meet the expiry together each refresh, and all with the same token. */
const REFRESH_GRACE_MS = 30_000;

export type Grant = OauthGrant;
export type NewGrant = Omit<Grant, "id" | "createdAt" | "renewedAt" | "expiresAt">;
export type StoredToken = OauthToken & { grant: Grant };

export function isAccessToken(credential: string): boolean {
  return ACCESS_TOKEN.test(credential);
}

/** Consents and their tokens. Tokens are stored as hashes, and any replica can serve any of them. */
export class Grants {
  private readonly accessTokens: ConfigCache<StoredToken | null>;

  constructor(
    private readonly db: Database,
    private readonly revisions: Revisions,
    private readonly users: Users,
    private readonly audit: Audit,
    private readonly clock: Clock,
  ) {
    // Issuing needs no new revision: nobody can have asked for a token before it existed.
    this.accessTokens = revisions.cache(["oauth"], (hash) => this.stored(hash));
    users.onDelete(async (tx, user) => {
      await tx.oauthGrant.deleteMany({ where: { userId: user.id } });
    });
  }

  /** The person behind an access token, narrowed to the grant. Await `revisions.fresh()` first. */
  async actorFor(accessToken: string): Promise<Actor | null> {
    const token = await this.accessTokens.get(hashToken(accessToken));
    if (token?.kind !== "access" || this.hasExpired(token)) return null;
    return this.narrowedTo(token.grant);
  }

  /** The same for work that was asked for under a grant earlier. Null once the grant has ended. */
  async actorOfGrant(id: string): Promise<Actor | null> {
    const grant = await this.find({ id });
    return grant && grant.expiresAt.getTime() > this.clock.now() ? this.narrowedTo(grant) : null;
  }

  private async narrowedTo({
    id,
    userId,
    clientName,
    tools,
    readOnly,
  }: Grant): Promise<Actor | null> {
    const actor = await this.users.actorFor(userId, "oauth");
    const reach = { endpoints: [], tools, mutationAllowlist: readOnly ? [] : null };
    return actor && { ...actor, key: { id, name: clientName }, reach };
  }

  async create(grant: NewGrant, code: string, codeChallenge: string | undefined): Promise<void> {
    const token = { ...this.newToken("code", code, CODE_SECONDS), codeChallenge };
    const { createdAt, expiresAt } = token;
    await this.db.prisma.oauthGrant.create({
      data: { ...grant, createdAt, expiresAt, tokens: { create: token } },
    });
  }

  /** A code or refresh token that can still be exchanged. One that no longer can ends its grant. */
  async exchangeable(kind: "code" | "refresh", secret: string): Promise<StoredToken | null> {
    const token = await this.stored(hashToken(secret));
    if (token?.kind !== kind || this.hasExpired(token)) return null;
    if (token.spent && (token.graceEndsAt?.getTime() ?? 0) <= this.clock.now()) {
      await this.endOnBehalfOfClient(token.grant, `A spent ${kind} token was presented again.`);
      return null;
    }
    await this.revisions.fresh();
    return (await this.users.actorFor(token.grant.userId, "oauth")) ? token : null;
  }

  /** Of two exchanges that race, on any replicas, one alone is told true. */
  async spendCode(secret: string): Promise<boolean> {
    const where = { hash: hashToken(secret), spent: false };
    return (await this.db.prisma.oauthToken.updateMany({ where, data: { spent: true } })).count > 0;
  }

  /**
   * Starts the token's grace, unless it has begun. An earlier grace may have left the grant several
   * refresh tokens, of which a client keeps one. The others are spent now, so that a thief who got
   * one has no line of tokens that goes unnoticed.
   */
  async spendRefreshToken(secret: string, grantId: string): Promise<void> {
    const now = this.clock.now();
    const earlier = { createdAt: { lt: new Date(now - REFRESH_GRACE_MS) } };
    await this.db.prisma.oauthToken.updateMany({
      where: { grantId, kind: "refresh", spent: false, OR: [{ hash: hashToken(secret) }, earlier] },
      data: { spent: true, graceEndsAt: new Date(now + REFRESH_GRACE_MS) },
    });
  }

  /** Says false when the grant was revoked in the meantime. */
  renew(grant: Grant, accessToken: string, refreshToken: string): Promise<boolean> {
    const access = this.newToken("access", accessToken, ACCESS_SECONDS);
    const refresh = this.newToken("refresh", refreshToken, REFRESH_SECONDS);
    const { id: grantId, clientId } = grant;
    return this.db.transaction(async (tx) => {
      const data = { renewedAt: refresh.createdAt, expiresAt: refresh.expiresAt };
      const { count } = await tx.oauthGrant.updateMany({ where: { id: grantId }, data });
      if (count === 0) return false;
      await tx.$executeRaw`
        DELETE FROM oauth_tokens WHERE hash IN (
          SELECT hash FROM oauth_tokens WHERE grant_id = ${grantId}
          ORDER BY created_at DESC OFFSET ${MAX_TOKENS_OF_GRANT})
        AND (grace_ends_at IS NULL OR grace_ends_at <= ${data.renewedAt})`;
      await tx.oauthToken.createMany({
        data: [access, refresh].map((token) => ({ ...token, grantId })),
      });
      await tx.oauthClient.updateMany({
        where: { id: clientId },
        data: { usedAt: data.renewedAt },
      });
      return true;
    });
  }

  /** The grants in use, newest first. `after` is the position of the last one on the page before. */
  list(query: {
    userId?: string;
    after?: { createdAt: Date; id: string };
    take: number;
  }): Promise<Grant[]> {
    const { userId, after, take } = query;
    return this.db.prisma.oauthGrant.findMany({
      where: {
        userId,
        renewedAt: { not: null },
        expiresAt: { gt: new Date(this.clock.now()) },
        OR: after && [
          { createdAt: { lt: after.createdAt } },
          { createdAt: after.createdAt, id: { lt: after.id } },
        ],
      },
      orderBy: [{ createdAt: "desc" }, { id: "desc" }],
      take,
    });
  }

  find(where: { id: string; userId?: string }): Promise<OauthGrant | null> {
    return this.db.prisma.oauthGrant.findFirst({ where });
  }

  /** Its tokens stop at once, on every replica. Says whether there was such a grant. */
  async revoke(where: { id: string; userId?: string }): Promise<boolean> {
    // A write empties every replica's cache of tokens, which a miss must not be able to do.
    if ((await this.db.prisma.oauthGrant.count({ where })) === 0) return false;
    return this.revisions.write(
      ["oauth"],
      async (tx) => (await tx.oauthGrant.deleteMany({ where })).count > 0,
    );
  }

  /** RFC 7009: a client gives up the grant that one of its tokens belongs to. */
  async revokeByToken(secret: string, clientId: string): Promise<void> {
    const token = await this.stored(hashToken(secret));
    if (token?.grant.clientId === clientId) await this.endOnBehalfOfClient(token.grant);
  }

  async sweep(now: Date): Promise<void> {
    const where = { expiresAt: { lt: now } };
    await this.db.prisma.oauthGrant.deleteMany({ where });
    await this.db.prisma.oauthToken.deleteMany({ where });
  }

  private async endOnBehalfOfClient(grant: Grant, error?: string): Promise<void> {
    if (!(await this.revoke({ id: grant.id }))) return;
    const user = await this.users.byId(grant.userId);
    this.audit.record({
      source: "auth",
      eventKind: "grant_revoked",
      toolName: "grant_revoked:oauth",
      principal: user ? `user:${user.email}` : "anonymous",
      userId: grant.userId,
      sessionId: randomUUID(),
      success: error === undefined,
      error,
      parameters: { grant_id: grant.id, client_name: grant.clientName },
    });
  }

  private async stored(hash: string): Promise<StoredToken | null> {
    const token = await this.db.prisma.oauthToken.findUnique({
      where: { hash },
      include: { grant: true },
    });
    // Prisma reads the grant with a second query, by when it may have been revoked.
    return token?.grant ? token : null;
  }

  private hasExpired({ expiresAt }: OauthToken): boolean {
    return expiresAt.getTime() <= this.clock.now();
  }

  private newToken(
    kind: string,
    secret: string,
    seconds: number,
  ): Prisma.OauthTokenCreateWithoutGrantInput {
    const now = this.clock.now();
    return {
      hash: hashToken(secret),
      kind,
      createdAt: new Date(now),
      expiresAt: new Date(now + seconds * 1000),
    };
  }
}
