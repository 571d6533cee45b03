import type { Actor } from "@/lib/kernel/base/actor";
import type { Database } from "@/lib/kernel/db/database";
import { visibleIds } from "../projects/visibility";

export type ScriptScope = readonly string[] | "all";

/** An administrator sees every script, and anyone else those that they own or edit. */
export async function visibleScripts(db: Database, actor: Actor): Promise<ScriptScope> {
  return (await visibleIds(db.prisma, actor)) ?? "all";
}
