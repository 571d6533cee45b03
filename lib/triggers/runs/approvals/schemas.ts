import { z } from "zod";
import { scriptData, timestamp } from "@/lib/kernel/operations/schemas";
import { runStatus } from "../schemas";

export const approvalStatus = z.enum(["pending", "approved", "rejected", "expired", "withdrawn"]);

const callView = z.object({
  tool: z.string(),
  description: z.string(),
  destructive: z.boolean(),
  version: z.int().describe("The version of the script that an approval runs."),
  caller: z.string().describe("The address of the user who called."),
  key_name: z.string().nullable().describe("The API key or the app that they called with."),
  is_own: z.boolean().describe("You made the call, so someone else must decide it."),
  run_status: runStatus.nullable().describe("Of its run, once it is approved."),
});

export const approvalView = z.object({
  id: z.string(),
  status: approvalStatus.describe(
    "It is withdrawn when its run is cancelled, or its call is restored from a backup.",
  ),
  question: z.string(),
  details: scriptData,
  roles: z.array(z.string()).describe("A person with any one of them may decide."),
  asker: z.string().describe("What asks, such as a script's name or a tool's."),
  script_id: z.string().nullable(),
  run_id: z.string().nullable(),
  call: callView.nullable().describe("For a call of a tool. Its arguments are the details."),
  asked_at: timestamp,
  expires_at: timestamp.nullable(),
  decided_by: z.string().nullable(),
  decided_at: timestamp.nullable(),
  comment: z.string().nullable(),
  can_decide: z
    .boolean()
    .describe("It is pending, you hold one of its roles, and it is not your own call."),
});

export const decision = {
  approved: z.boolean(),
  comment: z.string().trim().max(2_000).nullish(),
};

/** A parked call of a tool, but for its arguments. Stored rows depend on these names. */
export type ToolCall = {
  tool: string;
  providerId: string;
  description: string;
  destructive: boolean;
  readOnly: boolean;
  version: number;
  function: string;
  timeoutSeconds: number;
  /** The function's `run.caller`. */
  caller: {
    user_id: string;
    email: string;
    auth_type: string;
    key_id?: string;
    key_name?: string;
  };
};

export type ApprovalStatus = z.output<typeof approvalStatus>;
export type ApprovalView = z.output<typeof approvalView>;
