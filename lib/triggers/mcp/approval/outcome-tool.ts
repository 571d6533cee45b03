import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { declareTool } from "@/lib/platform/declarations/declaration";
import { defineTool } from "@/lib/platform/define-tool";
import type { Gate } from "@/lib/platform/gate";
import type { BuiltInTool } from "@/lib/platform/tool";
import type { CallOutcome, ParkedCalls } from "@/lib/triggers/runs/approvals/parked-calls";

export const OUTCOME_TOOL = "approval_outcome";

/** Short of the minute after which most clients give a call up. */
const MAX_WAIT_SECONDS = 50;

const DECLARATION = declareTool({
  name: OUTCOME_TOOL,
  description:
    "Tell what came of a call of yours that needed a person's approval. Returns {status, " +
    "decided_by, comment}, with the tool's result once the status is succeeded, and otherwise a " +
    "message. While the status is pending or running, ask again. Changes nothing.",
  writes: false,
  input: ({ z, numeric }) =>
    z.strictObject({
      approval_id: z
        .string()
        .regex(/^[\w-]{1,200}$/, "Give the approval_id that the call returned")
        .describe("As the call returned it."),
      wait_seconds: numeric(z.number().min(0).max(MAX_WAIT_SECONDS))
        .default(0)
        .describe("How long to wait for the call to be decided and to end."),
    }),
});

const MESSAGES: Record<Exclude<CallOutcome["status"], "succeeded">, string> = {
  pending: "Nobody has decided yet, and nothing has run. Do not repeat the call.",
  running: "It is approved, and has not finished. Do not repeat the call.",
  rejected: "It was rejected, and did not run.",
  expired: "Nobody decided in time, and it did not run.",
  withdrawn:
    "The server was restored from a backup, which withdrew it. It may have run before that. Ask a person before you repeat it.",
  failed: "It failed, and may have done part of its work. Its owner can see more under this id.",
  cancelled: "It was approved and then stopped, and may have done part of its work.",
  interrupted:
    "It was interrupted, and may have done part of its work. Its owner can resume it. Do not repeat the call.",
};

function toAnswer(id: string, tool: string, outcome: CallOutcome): Data {
  const { status, decidedBy, comment, result = null, refusal } = outcome;
  return {
    approval_id: id,
    tool,
    status,
    decided_by: decidedBy,
    comment,
    ...(status === "succeeded" ? { result } : { message: refusal ?? MESSAGES[status] }),
  };
}

/** It tells callers only of their own calls, so no persona or key need name it. */
export function outcomeTool(parkedCalls: ParkedCalls, gate: Gate): BuiltInTool {
  const tool = defineTool(DECLARATION, ({ approval_id: id, wait_seconds }, context) => ({
    audit: { approval_id: id },
    async run() {
      const { actor } = context;
      const call = await parkedCalls.madeBy(actor.userId, id);
      const mayUse = await gate.toolFilter(actor);
      // Another credential of the same person reads only what it could have asked for itself.
      const mayRead =
        call &&
        ((actor.key && actor.key.id === call.caller.key_id) ||
          mayUse({ name: call.tool, providerId: call.providerId }));
      if (!mayRead) throw new PorticoError("not_found", "You have made no call with this id.");
      return toAnswer(id, call.tool, await parkedCalls.outcomeOf(id, wait_seconds, context.signal));
    },
  }));
  return { ...tool, implied: true };
}
