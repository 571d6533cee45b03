import { z } from "zod";
import type { Actor } from "@/lib/kernel/base/actor";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { paging } from "@/lib/kernel/operations/schemas";
import { type RunDetail, runDetail } from "../schemas";
import type { CallHistory } from "./call-history";
import type { Resumer } from "./resume";
import { runCalls } from "./schemas";

const permission = "scripts";
const byRun = z.strictObject({ run_id: z.string().max(200) });

export function journalOperations(
  getRun: (actor: Actor, runId: string) => Promise<RunDetail>,
  calls: CallHistory,
  resumer: Resumer,
) {
  return {
    "GET /portal/runs/{run_id}/calls": operation({
      summary: "List a run's platform calls, with its log, also while it runs",
      permission,
      input: byRun.extend({
        order: z.enum(["asc", "desc"]).default("asc"),
        limit: paging.limit,
        cursor: z
          .string()
          .regex(/^\d{1,9}$/, "Give the number of a call")
          .optional()
          .describe("The page starts after the call with this number."),
      }),
      output: runCalls,
      async run({ run_id, cursor, ...range }, actor) {
        const after = cursor === undefined ? undefined : Number(cursor);
        return calls.page(actor, await getRun(actor, run_id), { ...range, cursor: after });
      },
    }),
    "POST /portal/runs/{run_id}/resume": operation({
      summary: "Go on with a failed or interrupted run, with the script's current version",
      permission,
      input: byRun.extend({
        send_again: z
          .int()
          .optional()
          .describe("The number of the call whose outcome is unknown. It may then be made twice."),
      }),
      output: runDetail,
      run: ({ run_id, send_again }, actor) => resumer.resume(actor, run_id, send_again),
    }),
  } satisfies OperationTable;
}
