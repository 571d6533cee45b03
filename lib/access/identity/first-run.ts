import type { Clock } from "@/lib/kernel/base/clock";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Database, Transaction } from "@/lib/kernel/db/database";
import type { Revisions } from "@/lib/kernel/db/revisions";
import { hashPassword } from "./password-hash";
import { hashToken, randomToken } from "./tokens";
import { countAdministrators, type User } from "./users";

export const SETUP_LINK_MINUTES = 60;

export interface FirstAdministrator {
  email: string;
  password?: string;
  apiKey?: string;
}

/** Makes the first administrator. Once there is one, nothing here has any effect. */
export class FirstRun {
  constructor(
    private readonly db: Database,
    private readonly revisions: Revisions,
    private readonly clock: Clock,
  ) {}

  async isPending(): Promise<boolean> {
    return (await countAdministrators(this.db.prisma)) === 0;
  }

  /** Gives null when there is an administrator already, such as another replica's. */
  async completeUnattended({ email, password, apiKey }: FirstAdministrator): Promise<User | null> {
    if (!(await this.isPending())) return null;
    const passwordHash = password && (await hashPassword(password));
    return this.revisions.write(["identity"], async (tx) => {
      if ((await countAdministrators(tx)) > 0) return null;
      const user = await this.makeAdministrator(tx, email, passwordHash);
      if (apiKey) {
        // A chosen key has no prefix that is safe to show.
        const key = { name: "PORTICO_ADMIN_API_KEY", hash: hashToken(apiKey), prefix: "" };
        const createdAt = new Date(this.clock.now());
        await tx.apiKey.create({ data: { ...key, userId: user.id, createdAt } });
      }
      return user;
    });
  }

  async issueToken(): Promise<string> {
    const token = randomToken();
    const expiresAt = new Date(this.clock.now() + SETUP_LINK_MINUTES * 60_000);
    await this.db.prisma.setupToken.create({ data: { hash: hashToken(token), expiresAt } });
    return token;
  }

  async complete(token: string, email: string, password: string): Promise<User> {
    // Also checked first, so that a stranger cannot make the server hash passwords.
    await this.checkToken(this.db.prisma, token);
    const passwordHash = await hashPassword(password);
    return this.revisions.write(["identity"], async (tx) => {
      await this.checkToken(tx, token);
      return this.makeAdministrator(tx, email, passwordHash);
    });
  }

  async sweep(now: Date): Promise<void> {
    await this.db.prisma.setupToken.deleteMany({ where: { expiresAt: { lte: now } } });
  }

  private async checkToken(tx: Transaction, token: string): Promise<void> {
    if ((await countAdministrators(tx)) > 0) {
      throw new PorticoError("forbidden", "Portico is already set up. Sign in instead.");
    }
    const issued = await tx.setupToken.findUnique({ where: { hash: hashToken(token) } });
    if (issued && issued.expiresAt.getTime() > this.clock.now()) return;
    const message = "This set-up link is wrong or has expired. Restart Portico for a new one.";
    throw new PorticoError("forbidden", message);
  }

  private async makeAdministrator(
    tx: Transaction,
    email: string,
    passwordHash: string | undefined,
  ): Promise<User> {
    await tx.setupToken.deleteMany();
    const account = { passwordHash, roles: ["admin"] };
    // The address may have signed in through single sign-on already.
    return tx.user.upsert({
      where: { email },
      create: { ...account, email, createdAt: new Date(this.clock.now()) },
      update: { ...account, disabled: false, sessionEpoch: { increment: 1 } },
    });
  }
}
