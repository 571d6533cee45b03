// Days may pass between a call and its approval. Whatever would refuse the call now also stops the
// approval, so that revoking a key or making the server read-only leaves nothing that can still run.
import type { ApiKeys } from "@/lib/access/identity/api-keys";
import type { Users } from "@/lib/access/identity/users";
import type { Grants } from "@/lib/access/oauth/grants";
import type { Actor } from "@/lib/kernel/base/actor";
import type { Gate } from "@/lib/platform/gate";
import { whyModeRefuses } from "@/lib/platform/rules";
import { whyRolesAreLost } from "@/lib/scripts/running/lost-roles";
import type { Scripts } from "@/lib/scripts/types";
import type { CallCheck } from "@/lib/triggers/runs/approvals/parked-calls";
import type { ToolCall } from "@/lib/triggers/runs/approvals/schemas";
import { whyNotRunnable } from "@/lib/triggers/runs/execute-run";
import { gateIdentityOf } from "../declared/declared-tool";
import type { Registry } from "../registry";

interface Dependencies {
  registry: Registry;
  scripts: Scripts;
  gate: Gate;
  users: Users;
  keys: ApiKeys;
  grants: Grants;
}

function callerNow(parts: Dependencies, caller: ToolCall["caller"]): Promise<Actor | null> {
  const { user_id, key_id, auth_type } = caller;
  if (key_id === undefined) return parts.users.actorFor(user_id, "session");
  return auth_type === "oauth" ? parts.grants.actorOfGrant(key_id) : parts.keys.actorOfKey(key_id);
}

export function stillAllowed(parts: Dependencies): CallCheck {
  const { registry, scripts, gate } = parts;
  return async ({ scriptId, toolCall }, approver) => {
    const { declared, settings: policy } = await registry.current();
    const ofFunction = declared.filter(
      (each) => each.scriptId === scriptId && each.functionName === toolCall.function,
    );
    // Under another name, the tool has been renamed since.
    const tool =
      ofFunction.find(({ name }) => name === toolCall.tool) ??
      ofFunction.find(({ approval }) => approval);
    const script = await scripts.get(scriptId);
    const version = await scripts.version(scriptId, toolCall.version);
    if (!tool || !script || !version) return `The tool ${toolCall.tool} is no longer served.`;
    const roles = tool.approval?.roles;
    if (roles && !roles.some((role) => approver.roles.includes(role))) {
      return `The tool is now approved by ${roles.join(" or ")}.`;
    }

    const { email, key_name } = toolCall.caller;
    const actor = await callerNow(parts, toolCall.caller);
    if (!actor) return `${email} no longer has access${key_name ? ` through ${key_name}` : ""}.`;
    if (!(await gate.toolFilter(actor))(tool)) return `${email} may no longer call ${tool.name}.`;
    const context = { actor, policy, origin: "mcp" } as const;
    return (
      whyNotRunnable(script) ??
      whyRolesAreLost(actor, version) ??
      whyModeRefuses(gateIdentityOf(tool), { mutates: !toolCall.readOnly }, context, false)
    );
  };
}
