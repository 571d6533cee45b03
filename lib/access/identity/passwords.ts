import type { Clock } from "@/lib/kernel/base/clock";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Database } from "@/lib/kernel/db/database";
import { requireHashingRoom, verifyPassword } from "./password-hash";
import { hashToken } from "./tokens";
import type { User, Users } from "./users";

const MAX_ATTEMPTS = 10;
const WINDOW_MS = 15 * 60_000;

/** Checks passwords, and throttles each account's attempts on all replicas together. */
export class Passwords {
  constructor(
    private readonly db: Database,
    private readonly users: Users,
    private readonly clock: Clock,
  ) {}

  /**
   * Null for a wrong password, and alike for an address that is unknown or disabled. Past the
   * limit it throws `rate_limited`, for a right password too. `knownAs` names a caller who has
   * proved before to be this user. Their attempts are counted apart, so strangers cannot use them up.
   */
  async check(email: string, password: string, knownAs?: string): Promise<User | null> {
    const known = knownAs !== undefined;
    const account = hashToken(email) + (knownAs ?? "");
    requireHashingRoom(known);
    await this.countAttempt(account);
    const user = await this.db.prisma.user.findUnique({ where: { email } });
    // The line may have filled in the meantime.
    requireHashingRoom(known);
    const matches = await verifyPassword(password, user?.passwordHash ?? null);
    if (!user || !matches || user.disabled) return null;
    await this.db.prisma.passwordAttempts.deleteMany({ where: { account } });
    return user;
  }

  /** Sets a password, ends the user's sessions and lifts the throttle. */
  async replace(user: Pick<User, "id" | "email">, password: string): Promise<void> {
    await this.users.update(user.id, { password });
    await this.forgetAttempts(user.email);
  }

  async forgetAttempts(email: string): Promise<void> {
    const account = { startsWith: hashToken(email) };
    await this.db.prisma.passwordAttempts.deleteMany({ where: { account } });
  }

  async sweep(now: Date): Promise<void> {
    await this.db.prisma.passwordAttempts.deleteMany({ where: { resetsAt: { lte: now } } });
  }

  /** Counted before the check and in one statement, so guesses sent at once gain nothing. */
  private async countAttempt(account: string): Promise<void> {
    const now = this.clock.now();
    const { rows } = await this.db.pool.query<{ attempts: number; resets_at: Date }>(
      `INSERT INTO password_attempts AS known (account, attempts, resets_at) VALUES ($1, 1, $3)
       ON CONFLICT (account) DO UPDATE SET
         attempts = CASE WHEN known.resets_at <= $2 THEN 1 ELSE known.attempts + 1 END,
         resets_at = CASE WHEN known.resets_at <= $2 THEN $3 ELSE known.resets_at END
       RETURNING attempts, resets_at`,
      [account, new Date(now), new Date(now + WINDOW_MS)],
    );
    const [counted] = rows;
    if (!counted || counted.attempts <= MAX_ATTEMPTS) return;
    const retryAfterSeconds = Math.ceil((counted.resets_at.getTime() - now) / 1000);
    const message = `Too many attempts. Try again in ${Math.ceil(retryAfterSeconds / 60)} min.`;
    throw new PorticoError("rate_limited", message, { retryAfterSeconds });
  }
}
