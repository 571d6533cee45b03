// A script is seen and edited by its owner, by its project's editors and by administrators.
import { type Actor, isAdmin } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Transaction } from "@/lib/kernel/db/database";
import type { Prisma, Script as ScriptRow } from "@/lib/kernel/db/generated/client";
import type { Editors, Script } from "../types";

export const NO_EDITORS: Editors = { userIds: [], roles: [] };

export async function editorsOf(tx: Transaction, project: string): Promise<Editors> {
  const select = { userIds: true, roles: true };
  return (await tx.projectEditors.findUnique({ where: { project }, select })) ?? NO_EDITORS;
}

export function isEditor(
  actor: Pick<Actor, "userId" | "roles">,
  { userIds, roles }: Editors,
): boolean {
  return userIds.includes(actor.userId) || roles.some((role) => actor.roles.includes(role));
}

export function isVisible(actor: Actor, script: Pick<Script, "ownerId" | "editors">): boolean {
  return isAdmin(actor) || script.ownerId === actor.userId || isEditor(actor, script.editors);
}

/** "Not yours" is answered like "does not exist", so that neither tells of the other. */
export function assertVisible<Seen extends Pick<Script, "ownerId" | "editors">>(
  actor: Actor,
  script: Seen | null,
): Seen {
  if (script && isVisible(actor, script)) return script;
  throw new PorticoError("not_found", "There is no such script.");
}

/** The same from `tx` alone, so that inside a write it still holds at the commit. */
export async function requireVisibleRow(
  tx: Transaction,
  actor: Actor,
  id: string,
): Promise<ScriptRow> {
  const row = await tx.script.findUnique({ where: { id } });
  return assertVisible(actor, row && { ...row, editors: await editorsOf(tx, row.project) });
}

export async function projectsEditedBy(tx: Transaction, actor: Actor): Promise<string[]> {
  const rows = await tx.projectEditors.findMany({
    where: { OR: [{ userIds: { has: actor.userId } }, { roles: { hasSome: [...actor.roles] } }] },
    select: { project: true },
  });
  return rows.map(({ project }) => project);
}

export async function visibleTo(tx: Transaction, actor: Actor): Promise<Prisma.ScriptWhereInput> {
  if (isAdmin(actor)) return {};
  return {
    OR: [{ ownerId: actor.userId }, { project: { in: await projectsEditedBy(tx, actor) } }],
  };
}

/** Null for an administrator, who sees them all. */
export async function visibleIds(tx: Transaction, actor: Actor): Promise<string[] | null> {
  if (isAdmin(actor)) return null;
  const rows = await tx.script.findMany({
    where: await visibleTo(tx, actor),
    select: { id: true },
  });
  return rows.map(({ id }) => id);
}
