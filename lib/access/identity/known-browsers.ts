import type { Clock } from "@/lib/kernel/base/clock";
import type { Database } from "@/lib/kernel/db/database";
import { hashToken, randomToken } from "./tokens";

/** The longest that browsers keep a cookie. */
export const KNOWN_BROWSER_SECONDS = 400 * 86_400;
/** Each has password attempts of its own, so someone who once knew the password may not hoard them. */
const MAX_BROWSERS_OF_USER = 50;

export function browserCookieName(secure: boolean): string {
  return `${secure ? "__Secure-" : ""}portico.browser`;
}

/**
 * The browsers in which each user has signed in. The cookie signs nobody in: it only keeps that
 * browser's password attempts apart from a stranger's. It outlasts a sign-out and a new password.
 */
export class KnownBrowsers {
  constructor(
    private readonly db: Database,
    private readonly clock: Clock,
  ) {}

  /** Names the browser, if the user with this address has signed in with it before. */
  async recognize(email: string, cookie: string | undefined): Promise<string | undefined> {
    if (!cookie) return undefined;
    const where = { hash: hashToken(cookie), user: { email } };
    return (await this.db.prisma.knownBrowser.findFirst({ where }))?.hash;
  }

  /** Gives the cookie's value. One that Portico gave out stays, since people share browsers. */
  async remember(userId: string, cookie: string | undefined): Promise<string> {
    const { knownBrowser } = this.db.prisma;
    const isOurs = cookie && (await knownBrowser.count({ where: { hash: hashToken(cookie) } })) > 0;
    const token = isOurs ? cookie : randomToken();
    const browser = { hash: hashToken(token), userId };
    const expiresAt = new Date(this.clock.now() + KNOWN_BROWSER_SECONDS * 1000);
    await knownBrowser.upsert({
      where: { hash_userId: browser },
      create: { ...browser, expiresAt },
      update: { expiresAt },
    });
    const oldest = await knownBrowser.findMany({
      where: { userId },
      orderBy: { expiresAt: "desc" },
      skip: MAX_BROWSERS_OF_USER,
      select: { hash: true },
    });
    if (oldest.length > 0) await knownBrowser.deleteMany({ where: { userId, OR: oldest } });
    return token;
  }

  async sweep(now: Date): Promise<void> {
    await this.db.prisma.knownBrowser.deleteMany({ where: { expiresAt: { lte: now } } });
  }
}
