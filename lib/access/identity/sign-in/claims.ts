import { emailField, roleField } from "@/lib/access/identity/fields";
import { SignInRefusal } from "./sign-in-refusal";

/** Set when the claims are the ID token's alone, so a claim that is missing may yet exist. */
export const USERINFO_FAILED = Symbol("UserInfo failed");

export type Claims = Record<string, unknown> & { [USERINFO_FAILED]?: true };

/** A claim's name may hold dots itself, as a URL does, or be a path such as `realm_access.roles`. */
function readClaim(claims: Claims, name: string): unknown {
  const step = (value: unknown, key: string): unknown => (value as Claims | undefined)?.[key];
  return claims[name] ?? name.split(".").reduce(step, claims);
}

/** Entra ID sends one of these in place of a long list of groups. */
function isHeldBack(claims: Claims, name: string): boolean {
  const elsewhere = Object.keys(claims._claim_names ?? {});
  if (readFlag(claims.hasgroups)) elsewhere.push("groups");
  return elsewhere.some((claim) => name === claim || name.startsWith(`${claim}.`));
}

/** Refuses where the provider has not told, since "no roles" would then take a user's away. */
export function readRoles(claims: Claims, name: string): string[] {
  const value = readClaim(claims, name);
  if (value == null && isHeldBack(claims, name)) throw new SignInRefusal("TooManyGroups");
  if (value == null && claims[USERINFO_FAILED]) throw new SignInRefusal("NoUserInfo");
  const roles = [value].flat().flatMap((role) => roleField.safeParse(role).data ?? []);
  return [...new Set(roles)];
}

/** Some providers send a flag as a string or a number, and some never send it. */
function readFlag(value: unknown): boolean | undefined {
  if (/^(true|1)$/i.test(String(value))) return true;
  return /^(false|0)$/i.test(String(value)) ? false : undefined;
}

export function readEmail(claims: Claims, name: string): string | undefined {
  return emailField.safeParse(readClaim(claims, name)).data;
}

/** Whether the provider vouches for the address, or `undefined` if it does not say. */
export function isVerified(claims: Claims, email: string): boolean | undefined {
  // The second is Entra ID's: the owner of the address's domain has been verified.
  const flags = [claims.email_verified, claims.xms_edov].map(readFlag);
  if (flags.includes(false)) return false;
  // Both speak of the `email` claim, and prove nothing about another address.
  const isSame = claims.email == null || readEmail(claims, "email") === email;
  return (isSame && flags.includes(true)) || undefined;
}
