import { randomUUID } from "node:crypto";
import { MIB } from "@/lib/engine/executor/job";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { DataRecord } from "@/lib/kernel/data/data";
import { sizeOf } from "@/lib/kernel/data/size";
import type { CallContext, PreparedCall } from "@/lib/platform/tool";
import { callerOf } from "@/lib/scripts/running/caller";
import type { ScriptVersion } from "@/lib/scripts/types";
import type { ParkedCalls } from "@/lib/triggers/runs/approvals/parked-calls";
import type { ToolCall } from "@/lib/triggers/runs/approvals/schemas";
import { DEFAULT_TIMEOUT_SECONDS } from "../declared/declaration";
import type { Accepted } from "../declared/registration";
import { OUTCOME_TOOL } from "./outcome-tool";

/** Added to the description of a tool that needs approval. */
export const APPROVAL_NOTE =
  "A call runs only once a person approves it. It returns an approval_id at once, for which " +
  `${OUTCOME_TOOL} gives the result.`;

/** Makes of a call that has passed its checks one that asks `roles`, and runs nothing. */
export function parked(
  parkedCalls: ParkedCalls,
  call: { tool: Accepted; version: ScriptVersion; kwargs: DataRecord; roles: string[] },
  { actor, dryRun }: CallContext,
): Pick<PreparedCall, "audit" | "run"> {
  const { tool, version, kwargs: args, roles } = call;
  const { name, title, scriptId } = tool;
  if (sizeOf(args, MIB) > MIB) {
    const message = `A person must read a call of ${name}, so its arguments may hold up to 1 MiB.`;
    throw new PorticoError("too_large", message);
  }
  const id = randomUUID();
  const toolCall: ToolCall = {
    tool: name,
    providerId: tool.providerId,
    description: tool.description,
    destructive: tool.destructive ?? false,
    readOnly: tool.readOnly ?? false,
    version: version.number,
    function: tool.functionName,
    timeoutSeconds: tool.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS,
    caller: callerOf(actor) as ToolCall["caller"],
  };
  const question = `${actor.email} wants to call ${title ? `${title} (${name})` : name}.`;
  return {
    audit: dryRun ? undefined : { approval_id: id },
    async run() {
      const expiresAt = await parkedCalls.park({ id, scriptId, toolCall, args, question, roles });
      return {
        status: "pending",
        approval_id: id,
        expires_at: expiresAt.toISOString(),
        message:
          `Nothing has run yet. Someone else with the role ${roles.join(" or ")} must approve ` +
          `this call on Portico's Approvals page. Do not repeat it: call ${OUTCOME_TOOL} with ` +
          "this approval_id to learn what came of it.",
      };
    },
  };
}
