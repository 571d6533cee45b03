export function describeAuthority({ email, roles }: { email: string; roles: string[] }): string {
  return `${email} (${roles.join(", ") || "no roles"})`;
}
