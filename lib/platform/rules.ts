import type { Actor } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Policy } from "@/lib/access/identity/policy";
import { reachesTool } from "@/lib/access/identity/reach";
import type { ToolIdentity } from "@/lib/access/identity/patterns";
import { allowlistAdmits, serverListAdmits } from "./allowlist";
import type { CallContext, PreparedCall, GatedTool } from "./tool";

// Each rule gives its reason for refusing, or undefined. Validation asks the same ones as a call.

function personaOf(roles: readonly string[]): string {
  return roles.length === 0 ? "A caller with no role" : `The persona of ${roles.join(", ")}`;
}

export function whyToolRefused(
  policy: Policy,
  actor: Pick<Actor, "roles" | "reach">,
  tool: ToolIdentity,
): string | undefined {
  if (!policy.mayCallTool(actor.roles, tool)) {
    return `${personaOf(actor.roles)} may not call the tool ${tool.name}.`;
  }
  return reachesTool(actor, tool) ? undefined : `This credential does not reach ${tool.name}.`;
}

export function whyConnectionRefused(
  policy: Policy,
  roles: readonly string[],
  name: string,
): string | undefined {
  if (policy.mayUseConnection(roles, name)) return undefined;
  return `${personaOf(roles)} may not use the connection "${name}".`;
}

export function whyNotForScripts(tool: GatedTool): string | undefined {
  return tool.scriptAccess ? undefined : `A script cannot call ${tool.name}.`;
}

export function whyModeRefuses(
  tool: Omit<GatedTool, "prepare">,
  { mutates }: Pick<PreparedCall, "mutates">,
  { actor, origin, readOnly, policy }: Omit<CallContext, "sessionId">,
  standby: boolean,
): string | undefined {
  if (standby && (mutates || tool.activeOnly)) {
    return `This replica is on standby, and refuses ${tool.name}. Call the active one.`;
  }
  if (!mutates) return undefined;
  if (origin === "script" && tool.scriptAccess !== "all") {
    return `A script may only read through ${tool.name}.`;
  }
  if (readOnly) return `This call is read-only, and ${tool.name} would write.`;
  if (policy?.readOnly) return `The server is read-only, and ${tool.name} would write.`;

  if (!serverListAdmits(policy?.mutationAllowlist, tool)) {
    return `The server's mutation allowlist does not include ${tool.target}.`;
  }
  if (!allowlistAdmits(actor.reach?.mutationAllowlist, tool)) {
    return `This key's mutation allowlist does not include ${tool.target}.`;
  }
  return undefined;
}

export function forbidIf(reason: string | undefined): void {
  if (reason !== undefined) throw new PorticoError("forbidden", reason);
}
