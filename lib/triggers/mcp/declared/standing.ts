import { z } from "zod";
import type { Actor } from "@/lib/kernel/base/actor";
import type { Gate } from "@/lib/platform/gate";
import type { MutationPolicy } from "@/lib/platform/tool";
import type { Scripts } from "@/lib/scripts/types";
import { listableOf, whyPolicyBlocks } from "./blocking";
import { type DeclarationStatus, declarationStatus } from "./status";

const NOT_YOURS =
  "Your personas do not allow this tool, so you cannot try it. An administrator can give you a role that does, such as caller.";

/** A declaration, with what stands in the way of a call just now. None of that is in an `ETag`. */
export const toolStanding = declarationStatus.extend({
  blocked: z.string().nullable().describe("Why every call is refused, though it is registered"),
  cannotTry: z.string().nullable().describe("Why your own call would be refused"),
});
export type ToolStanding = z.infer<typeof toolStanding>;

export function withoutStanding(
  tool: DeclarationStatus & Partial<ToolStanding>,
): DeclarationStatus {
  const { blocked, cannotTry, ...declared } = tool;
  return declared;
}

export async function standingsOf(
  { gate, scripts }: { gate: Gate; scripts: Scripts },
  policy: MutationPolicy,
  tools: readonly DeclarationStatus[],
  reader: Actor,
): Promise<ToolStanding[]> {
  const mayUse = await gate.toolFilter(reader);
  const standings: ToolStanding[] = [];
  for (const tool of tools) {
    const listable = tool.registered ? listableOf(tool) : undefined;
    const script = listable && tool.scriptId ? await scripts.get(tool.scriptId) : null;
    if (!listable || !script) {
      standings.push({ ...tool, blocked: null, cannotTry: null });
      continue;
    }
    const blocked =
      script.status === "active"
        ? whyPolicyBlocks(policy, tool)
        : `Its script is ${script.status}.`;
    const cannotTry = mayUse(listable)
      ? await scripts.authority.whyNotUsable(reader, script.version)
      : NOT_YOURS;
    standings.push({ ...tool, blocked: blocked ?? null, cannotTry: cannotTry ?? null });
  }
  return standings;
}
