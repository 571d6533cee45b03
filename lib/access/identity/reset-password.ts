import { randomBytes } from "node:crypto";
import type { Audit } from "@/lib/access/audit/audit-event";
import { PorticoError } from "@/lib/kernel/base/errors";
import { accountEvent } from "./account-event";
import type { Passwords } from "./passwords";
import type { Users } from "./users";

/** The operator's way back in: gives a new random password, and enables the user if need be. */
export async function resetPassword(
  { users, passwords, audit }: { users: Users; passwords: Passwords; audit: Audit },
  email: string,
): Promise<string> {
  const user = await users.byEmail(email);
  if (!user) throw new PorticoError("not_found", `There is no user with the address ${email}.`);
  const password = randomBytes(12).toString("hex");
  await users.update(user.id, { password, disabled: false });
  await passwords.forgetAttempts(user.email);
  audit.record({ ...accountEvent("password_reset", "command", user), source: "cli" });
  return password;
}
