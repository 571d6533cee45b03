import { createHmac, timingSafeEqual } from "node:crypto";
import type { Clock } from "@/lib/kernel/base/clock";
import type { RootKey } from "@/lib/kernel/base/root-key";
import type { Database } from "@/lib/kernel/db/database";
import type { BrowserSession } from "@/lib/kernel/db/generated/client";
import type { ConfigCache, Revisions } from "@/lib/kernel/db/revisions";
import { hashToken, randomToken } from "./tokens";
import type { User } from "./users";

export const SESSION_SECONDS = 7 * 86_400;

export function sessionCookieName(secure: boolean): string {
  return `${secure ? "__Secure-" : ""}next-auth.session-token`;
}

function sign(key: Buffer, token: string): string {
  return createHmac("sha256", key).update(token).digest("base64url");
}

/** A session's cookie is a random token and says nothing itself, so a session can be ended. */
export class Sessions {
  private readonly cache: ConfigCache<(BrowserSession & { user: User }) | null>;
  private readonly sessionKey: Buffer;
  private readonly csrfKey: Buffer;

  constructor(
    private readonly db: Database,
    private readonly revisions: Revisions,
    private readonly clock: Clock,
    rootKey: RootKey,
  ) {
    this.sessionKey = rootKey.derive("browser-session");
    this.csrfKey = rootKey.derive("csrf");
    this.cache = revisions.cache(["identity"], (hash) =>
      db.prisma.browserSession.findUnique({ where: { hash }, include: { user: true } }),
    );
  }

  /** Gives the cookie's value. No cache can hold a token this new, so no revision is raised. */
  async start(user: Pick<User, "id" | "sessionEpoch">): Promise<string> {
    const token = randomToken();
    const now = this.clock.now();
    const session = {
      hash: sign(this.sessionKey, token),
      epoch: user.sessionEpoch,
      expiresAt: new Date(now + SESSION_SECONDS * 1000),
    };
    await this.db.prisma.user.update({
      where: { id: user.id },
      data: { lastSignInAt: new Date(now), sessions: { create: session } },
    });
    return token;
  }

  /** Null unless the session still holds. It is as fresh as the last `revisions.fresh()`. */
  async userOf(token: string): Promise<User | null> {
    const session = await this.cache.get(sign(this.sessionKey, token));
    // Prisma reads the user with a second query, by when they may have been deleted.
    if (!session?.user || session.expiresAt.getTime() <= this.clock.now()) return null;
    const { user, epoch } = session;
    return user.disabled || user.sessionEpoch !== epoch ? null : user;
  }

  async end(token: string): Promise<void> {
    const where = { hash: sign(this.sessionKey, token) };
    await this.revisions.write(["identity"], (tx) => tx.browserSession.deleteMany({ where }));
  }

  csrfToken(token: string): string {
    return sign(this.csrfKey, token);
  }

  async sweep(now: Date): Promise<void> {
    await this.db.prisma.browserSession.deleteMany({ where: { expiresAt: { lte: now } } });
  }
}

export function sameToken(sent: string, expected: string): boolean {
  return timingSafeEqual(Buffer.from(hashToken(sent)), Buffer.from(hashToken(expected)));
}
