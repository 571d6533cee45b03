import type { Audit } from "@/lib/access/audit/audit-event";
import { type Actor, isAdmin } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { OperationGuard } from "@/lib/kernel/operations/invoker";
import type { Operation } from "@/lib/kernel/operations/operation";
import type { Personas } from "./personas";

const MANAGE_SCRIPT = { name: "manage_script", providerId: "platform" };

export async function mayManageScripts(personas: Personas, actor: Actor): Promise<boolean> {
  return (await personas.policy()).mayCallTool(actor.roles, MANAGE_SCRIPT);
}

async function refusalOf(
  personas: Personas,
  actor: Actor,
  permission: Operation["permission"],
  mutates: boolean,
): Promise<string | undefined> {
  if (actor.reach && permission !== "any_credential") {
    return "A narrow key reaches only the endpoints and tools that it lists.";
  }
  // A script presents its author's roles, which must not make it an administrator.
  if (actor.authType === "script" && (mutates || permission !== "scripts")) {
    return "A script may only read scripts.";
  }
  if (permission === "admin" && !isAdmin(actor)) return "Only an administrator may do this.";
  if (permission === "scripts" && !(await mayManageScripts(personas, actor))) {
    return "None of your personas allows manage_script.";
  }
  return undefined;
}

/** An unexpected error's message is for the log alone: it may quote a query's values. */
function describe(error: unknown): string {
  return error instanceof PorticoError ? error.message : "An internal error.";
}

export function createGuard(personas: Personas, audit: Audit): OperationGuard {
  return {
    async authorize(actor, permission, mutates = false) {
      const refusal = await refusalOf(personas, actor, permission, mutates);
      if (refusal) throw new PorticoError("forbidden", refusal);
      if (mutates) audit.requireRoom();
    },

    record({ route, actor, requestId, target, durationMs, error }) {
      // Without room `authorize` let nothing run, and refusals must not grow the queue.
      if (error !== undefined && !audit.hasRoom()) return;
      const { authType, key } = actor;
      audit.record({
        source: "api",
        eventKind: "api_call",
        toolName: route,
        principal: actor.principal,
        userId: actor.userId,
        sessionId: requestId,
        success: error === undefined,
        error: error === undefined ? undefined : describe(error),
        durationMs,
        parameters: { ...target, auth_type: authType, key_id: key?.id, key_name: key?.name },
      });
    },
  };
}
