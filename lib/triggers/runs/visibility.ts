import { type Actor, isAdmin } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Script } from "@/lib/scripts/types";

/** Runs, schedules and outputs are seen by whoever sees their script. */
export function canSee(actor: Actor, script: Script): boolean {
  return isAdmin(actor) || script.ownerId === actor.userId;
}

export function noSuchRun(): PorticoError {
  return new PorticoError("not_found", "There is no such run.");
}
