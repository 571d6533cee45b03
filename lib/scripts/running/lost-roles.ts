// A version keeps the roles of its save, so what it serves to other people outlasts a change to its
// author. But an author who has lost those roles must not go on using them through the version.
import { type Actor, isAdmin } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { ScriptVersion } from "../types";

/** An administrator has lost none, since they may give themselves any. */
export function lostRoles(saved: readonly string[], author: Pick<Actor, "roles">): string[] {
  return isAdmin(author) ? [] : saved.filter((role) => !author.roles.includes(role));
}

/** Why this person may not start, schedule or call a version, if they may not. */
export function whyRolesAreLost(person: Actor, version: ScriptVersion): string | undefined {
  if (person.userId !== version.actor.userId) return undefined;
  const lost = lostRoles(version.actor.roles, person);
  if (lost.length === 0) return undefined;
  return (
    `${person.email} saved ${version.name} with roles that they no longer hold (${lost.join(", ")}), ` +
    "and so may not use it. They can save it again with their own roles, or an administrator can adopt it."
  );
}

export function refuseLostRoles(person: Actor, version: ScriptVersion): void {
  const reason = whyRolesAreLost(person, version);
  if (reason) throw new PorticoError("forbidden", reason);
}
