import { type Actor, isAdmin } from "@/lib/kernel/base/actor";
import type { Clock } from "@/lib/kernel/base/clock";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Database, Transaction } from "@/lib/kernel/db/database";
import { containing } from "@/lib/kernel/db/like";
import type { User } from "@/lib/kernel/db/generated/client";
import type { Precondition } from "@/lib/kernel/db/precondition";
import type { ConfigCache, Revisions } from "@/lib/kernel/db/revisions";
import type { OrphanedScript } from "./orphaned-script";
import { hashPassword } from "./password-hash";

export type { User };

/** Runs in the deleting transaction: throw `conflict` to refuse, or remove what the user leaves. */
type UserDeletionHook = (tx: Transaction, user: User) => Promise<unknown>;

type OrphanFinder = (authorId: string) => Promise<OrphanedScript[]>;

interface NewUser {
  email: string;
  password?: string;
  roles: string[];
}

interface UserChanges {
  password?: string;
  roles?: string[];
  disabled?: boolean;
}

export function actorOf(user: User, authType: Actor["authType"]): Actor {
  const { id: userId, email, roles } = user;
  return { principal: `user:${email}`, authType, userId, email, roles };
}

export function noSuchUser(): PorticoError {
  return new PorticoError("not_found", "There is no such user.");
}

export function countAdministrators(tx: Transaction): Promise<number> {
  return tx.user.count({ where: { disabled: false, roles: { has: "admin" } } });
}

/** Call it after changing `before`, in the same transaction, which it then fails. */
async function keepAnAdministrator(tx: Transaction, before: User): Promise<void> {
  if (!isAdmin(before) || before.disabled || (await countAdministrators(tx)) > 0) return;
  const message = "This is the last administrator. Make someone else an administrator first.";
  throw new PorticoError("conflict", message);
}

/** The look-ups are cached, and as fresh as the last `revisions.fresh()`. */
export class Users {
  private readonly ids: ConfigCache<User | null>;
  private readonly emails: ConfigCache<User | null>;
  private readonly deletionHooks: UserDeletionHook[] = [];
  private findOrphans: OrphanFinder | undefined;

  constructor(
    private readonly db: Database,
    private readonly revisions: Revisions,
    private readonly clock: Clock,
  ) {
    const { user } = db.prisma;
    this.ids = revisions.cache(["identity"], (id) => user.findUnique({ where: { id } }));
    this.emails = revisions.cache(["identity"], (email) => user.findUnique({ where: { email } }));
  }

  byId(id: string): Promise<User | null> {
    return this.ids.get(id);
  }

  byEmail(email: string): Promise<User | null> {
    return this.emails.get(email.trim().toLowerCase());
  }

  /** Null when the user is gone or disabled. */
  async actorFor(id: string, authType: Actor["authType"]): Promise<Actor | null> {
    const user = await this.byId(id);
    return user && !user.disabled ? actorOf(user, authType) : null;
  }

  onDelete(hook: UserDeletionHook): void {
    this.deletionHooks.push(hook);
  }

  findOrphansWith(finder: OrphanFinder): void {
    this.findOrphans = finder;
  }

  /** The scripts that run with roles that this user can no longer use. */
  async orphansOf(id: string): Promise<OrphanedScript[]> {
    return (await this.findOrphans?.(id)) ?? [];
  }

  list(query: { search?: string; after?: string; take: number }): Promise<User[]> {
    const found = { email: containing(query.search ?? "") };
    return this.db.prisma.user.findMany({
      where: { AND: [found, { email: { gt: query.after } }] },
      orderBy: { email: "asc" },
      take: query.take,
    });
  }

  async create({ email, password, roles }: NewUser): Promise<User> {
    const passwordHash = password && (await hashPassword(password));
    return this.revisions.write(["identity"], async (tx) => {
      if (await tx.user.findUnique({ where: { email } })) {
        const message = "A user with this email address already exists.";
        throw new PorticoError("conflict", message, { details: [{ field: "email", message }] });
      }
      const createdAt = new Date(this.clock.now());
      return tx.user.create({ data: { email, passwordHash, roles, createdAt } });
    });
  }

  /** A new password, or being disabled, ends the user's browser sessions. */
  async update(
    id: string,
    { password, roles, disabled }: UserChanges,
    precondition?: Precondition,
  ): Promise<User> {
    const passwordHash = password && (await hashPassword(password));
    const sessionEpoch = { increment: password || disabled ? 1 : 0 };
    return this.revisions.write(["identity"], async (tx) => {
      const before = await tx.user.findUnique({ where: { id } });
      if (!before) throw noSuchUser();
      await precondition?.(tx);
      const data = { passwordHash, roles, disabled, sessionEpoch };
      const after = await tx.user.update({ where: { id }, data });
      await keepAnAdministrator(tx, before);
      return after;
    });
  }

  async delete(id: string, precondition?: Precondition): Promise<void> {
    // The other topics are those of the hooks, whose checks must still hold at the commit.
    await this.revisions.write(["identity", "scripts", "oauth"], async (tx) => {
      const user = await tx.user.findUnique({ where: { id } });
      if (!user) throw noSuchUser();
      await precondition?.(tx);
      await tx.user.delete({ where: { id } });
      await keepAnAdministrator(tx, user);
      for (const hook of this.deletionHooks) await hook(tx, user);
    });
  }
}
