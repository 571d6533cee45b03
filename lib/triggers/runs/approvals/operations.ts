import { z } from "zod";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { pageOf } from "@/lib/kernel/operations/schemas";
import { pagingBySequence } from "../schemas";
import type { Approvals } from "./approvals";
import { approvalStatus, approvalView, decision } from "./schemas";

/** Whoever approves a refund need not be an author. */
const permission = "signed_in";
const byId = z.strictObject({ id: z.string().max(200).describe("The approval's id") });

export function approvalOperations(approvals: Approvals) {
  return {
    "GET /portal/approvals": operation({
      summary:
        "List what your roles are asked to approve, what your scripts ask and your own calls, newest first",
      permission,
      input: z.strictObject({
        status: approvalStatus.optional(),
        run_id: z.string().max(200).optional(),
        ...pagingBySequence,
      }),
      output: pageOf(approvalView),
      run: (filter, actor) => approvals.list(actor, filter),
    }),
    "GET /portal/approvals/{id}": operation({
      summary: "Read a request for approval",
      permission,
      input: byId,
      output: approvalView,
      run: ({ id }, actor) => approvals.get(actor, id),
    }),
    "POST /portal/approvals/{id}/decision": operation({
      summary:
        "Approve or reject a pending request, if you hold one of its roles and did not make it",
      permission,
      input: byId.extend(decision),
      output: approvalView,
      audited: ["approved"],
      run: ({ id, approved, comment }, actor) =>
        approvals.decide(actor, id, approved, comment ?? null),
    }),
  } satisfies OperationTable;
}
