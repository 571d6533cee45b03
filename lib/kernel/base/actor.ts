/** The limits of a narrow API key or an OAuth grant. `null` is "not given"; `[]` reaches nothing. */
export interface Reach {
  endpoints: readonly string[] | null;
  tools: readonly string[] | null;
  mutationAllowlist: readonly string[] | null;
}

/** Who is acting, as Portico verified it. */
export interface Actor {
  /** The name in audit rows: `user:<email>`, `script:<name>`, or `system` for a command. */
  principal: string;
  authType: "session" | "api_key" | "oauth" | "script" | "system";
  /** The person. For a script, the author of the running version. */
  userId: string;
  email: string;
  /** For a script, the roles that its author held at the save. */
  roles: readonly string[];
  key?: { id: string; name: string };
  /** Present only when the credential is narrower than its user. */
  reach?: Reach;
}

export function isAdmin(actor: Pick<Actor, "roles">): boolean {
  return actor.roles.includes("admin");
}
