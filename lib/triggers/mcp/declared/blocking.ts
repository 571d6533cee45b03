// Safe in a browser, so that the settings' form can tell which tools a change would block.
import { labelled } from "@/lib/kernel/base/field-labels";
import { type Listable, serverListAdmits } from "@/lib/platform/allowlist";
import type { MutationPolicy } from "@/lib/platform/tool";
import type { DeclarationStatus } from "./status";

type Judged = Pick<DeclarationStatus, "name" | "providerId" | "target" | "readOnly">;

/** Undefined for a declaration that was refused. */
export function listableOf({ name, providerId, target }: Judged): Listable | undefined {
  if (target === null || providerId === null) return undefined;
  return { name, providerId, target, legacyTarget: `scripting/${name}` };
}

/** Why the server's policy refuses every call of a tool, if it does. */
export function whyPolicyBlocks(policy: MutationPolicy, tool: Judged): string | undefined {
  const listable = listableOf(tool);
  if (!listable || tool.readOnly) return undefined;
  if (policy.readOnly) return `It may write, and the server has ${labelled("readOnly")} on.`;
  if (serverListAdmits(policy.mutationAllowlist, listable)) return undefined;
  return `It may write, and ${labelled("mutationAllowlist")} does not include ${tool.target}.`;
}
