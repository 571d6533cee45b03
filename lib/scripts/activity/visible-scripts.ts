import { type Actor, isAdmin } from "@/lib/kernel/base/actor";
import type { Database } from "@/lib/kernel/db/database";

export type ScriptScope = readonly string[] | "all";

/** An administrator sees every script, and anyone else their own. */
export async function visibleScripts(db: Database, actor: Actor): Promise<ScriptScope> {
  if (isAdmin(actor)) return "all";
  const where = { ownerId: actor.userId };
  const rows = await db.prisma.script.findMany({ where, select: { id: true } });
  return rows.map((row) => row.id);
}
