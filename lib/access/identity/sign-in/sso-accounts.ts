import { isAdmin } from "@/lib/kernel/base/actor";
import type { Clock } from "@/lib/kernel/base/clock";
import type { Transaction } from "@/lib/kernel/db/database";
import type { Revisions } from "@/lib/kernel/db/revisions";
import type { OidcSettings } from "@/lib/access/identity/identity-settings";
import { countAdministrators, type User } from "@/lib/access/identity/users";
import { type Claims, isVerified, readEmail, readRoles, USERINFO_FAILED } from "./claims";
import { SignInRefusal } from "./sign-in-refusal";

/** Finds or makes the user that a provider's verified claims speak of. */
export class SsoAccounts {
  constructor(
    readonly settings: OidcSettings,
    private readonly revisions: Revisions,
    private readonly clock: Clock,
  ) {}

  async admit(claims: Claims): Promise<User> {
    const { issuer, rolesClaim } = this.settings;
    const ssoSubject = `${issuer} ${String(claims.sub)}`;
    const claimed = rolesClaim ? readRoles(claims, rolesClaim) : undefined;
    return this.revisions.write(["identity"], async (tx) => {
      const user =
        (await tx.user.findUnique({ where: { ssoSubject } })) ??
        (await this.firstSignIn(tx, claims, claimed ?? []));
      if (user.disabled) throw new SignInRefusal("AccountDisabled");
      const roles = claimed ?? user.roles;
      const isLastAdministrator = isAdmin(user) && (await countAdministrators(tx)) === 1;
      if (isLastAdministrator && !isAdmin({ roles })) roles.push("admin");
      return tx.user.update({ where: { id: user.id }, data: { ssoSubject, roles } });
    });
  }

  /** The address matters only the first time. From then on the subject is the identity. */
  private async firstSignIn(tx: Transaction, claims: Claims, roles: string[]): Promise<User> {
    const email = readEmail(claims, this.settings.emailClaim);
    if (!email) throw new SignInRefusal(claims[USERINFO_FAILED] ? "NoUserInfo" : "NoEmail");
    const verified = isVerified(claims, email);
    if (verified === false) throw new SignInRefusal("NoEmail");
    const user = await tx.user.findUnique({ where: { email } });
    if (!user) {
      // Having an account with the provider is not enough: that may be anyone in the world.
      if (roles.length === 0) throw new SignInRefusal("NoAccount");
      return tx.user.create({ data: { email, roles, createdAt: new Date(this.clock.now()) } });
    }
    if (user.ssoSubject?.startsWith(`${this.settings.issuer} `)) {
      throw new SignInRefusal("OtherIdentity");
    }
    if (user.passwordHash && !verified) throw new SignInRefusal("NoEmail");
    return user;
  }
}
