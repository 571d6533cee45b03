import { z } from "zod";
import { scriptData, timestamp } from "@/lib/kernel/operations/schemas";

export const approvalStatus = z.enum(["pending", "approved", "rejected", "expired", "withdrawn"]);

export const approvalView = z.object({
  id: z.string(),
  status: approvalStatus.describe("It is withdrawn when whatever asked is cancelled."),
  question: z.string(),
  details: scriptData,
  roles: z.array(z.string()).describe("A person with any one of them may decide."),
  asker: z.string().describe("What asks, such as a script's name."),
  script_id: z.string().nullable(),
  run_id: z.string().nullable(),
  asked_at: timestamp,
  expires_at: timestamp.nullable(),
  decided_by: z.string().nullable(),
  decided_at: timestamp.nullable(),
  comment: z.string().nullable(),
  can_decide: z.boolean().describe("It is pending, and you hold one of its roles."),
});

export const decision = {
  approved: z.boolean(),
  comment: z.string().trim().max(2_000).nullish(),
};

export type ApprovalStatus = z.output<typeof approvalStatus>;
export type ApprovalView = z.output<typeof approvalView>;
