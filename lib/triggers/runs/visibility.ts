import { type Actor, isAdmin } from "@/lib/kernel/base/actor";
import type { Script } from "@/lib/scripts/types";

/** Runs, schedules and outputs are seen by whoever sees their script. */
export function canSee(actor: Actor, script: Script): boolean {
  return isAdmin(actor) || script.ownerId === actor.userId;
}
