import { z } from "zod";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { deleted, pageOf, paging, timestamp, toPage } from "@/lib/kernel/operations/schemas";
import type { Runs } from "./runs";
import { editableSchedule, type Schedules } from "./schedules";
import {
  MAX_WAIT_SECONDS,
  runDetail,
  runSettings,
  runStatus,
  runSummary,
  scheduleUpdate,
  type ScheduleView,
  scheduleView,
  timing,
} from "./schemas";

const permission = "scripts";
const byScript = z.strictObject({ id: z.string().max(200).describe("The script's id") });
const byRun = z.strictObject({ run_id: z.string().max(200) });

export function runOperations(runs: Runs) {
  return {
    "GET /portal/scripts/{id}/runs": operation({
      summary: "List a script's runs, newest first",
      permission,
      input: byScript.extend({
        status: runStatus.optional(),
        limit: paging.limit,
        cursor: z
          .string()
          .regex(/^\d{1,18}$/, "Give the next_cursor of an earlier page")
          .optional(),
      }),
      output: pageOf(runSummary),
      run: ({ id, ...filter }, actor) => runs.list(actor, id, filter),
    }),
    "POST /portal/scripts/{id}/runs": operation({
      summary: "Queue a run of main(), and wait for it if asked to",
      permission,
      input: byScript.extend({
        ...runSettings,
        wait_seconds: z.number().min(0).max(MAX_WAIT_SECONDS).default(0),
      }),
      output: runDetail,
      status: 201,
      exactFields: ["args"],
      run: ({ id, ...options }, actor) => runs.start(actor, id, "api", options),
    }),
    "GET /portal/runs/{run_id}": operation({
      summary: "Read a run, with its log, result and outputs",
      permission,
      input: byRun,
      output: runDetail,
      run: ({ run_id }, actor) => runs.get(actor, run_id),
    }),
    "POST /portal/runs/{run_id}/cancel": operation({
      summary: "Cancel a run that is queued or running",
      permission,
      input: byRun,
      output: runDetail,
      run: ({ run_id }, actor) => runs.cancel(actor, run_id),
    }),
  } satisfies OperationTable;
}

export function scheduleOperations(schedules: Schedules) {
  return {
    "GET /portal/schedules": operation({
      summary: "List the schedules of the scripts that you can see",
      permission,
      input: z.strictObject({
        failing: z
          .union([z.boolean(), z.stringbool()])
          .optional()
          .describe("Only enabled schedules whose last run failed."),
        ...paging,
      }),
      output: pageOf(scheduleView),
      async run({ failing, cursor, limit }, actor) {
        const found: ScheduleView[] = [];
        for await (const schedule of schedules.visibleTo(actor, cursor)) {
          if (!failing || (schedule.failing && schedule.enabled)) found.push(schedule);
          if (found.length > limit) break;
        }
        return toPage(found, limit, (last) => last.script_id);
      },
    }),
    "GET /portal/schedules/preview": operation({
      summary: "Check a cron expression and time zone, and give the next five fires",
      permission,
      input: z.strictObject(timing),
      output: z.object({ fires: z.array(timestamp) }),
      run: async ({ cron, timezone }) => ({
        fires: schedules.preview(cron, timezone).map((fire) => fire.toISOString()),
      }),
    }),
    "GET /portal/scripts/{id}/schedule": operation({
      summary: "Read a script's schedule",
      permission,
      input: byScript,
      output: scheduleView,
      shows: editableSchedule,
      run: ({ id }, actor) => schedules.get(actor, id),
    }),
    "PUT /portal/scripts/{id}/schedule": operation({
      summary: "Set a script's schedule",
      permission,
      input: scheduleUpdate.extend(byScript.shape),
      output: scheduleView,
      exactFields: ["args"],
      edits: editableSchedule,
      shows: editableSchedule,
      run: ({ id, ...input }, actor, { precondition }) =>
        schedules.set(actor, id, input, precondition),
    }),
    "POST /portal/scripts/{id}/schedule/enable": operation({
      summary: "Turn a schedule on, from its next fire",
      permission,
      input: byScript,
      output: scheduleView,
      edits: editableSchedule,
      shows: editableSchedule,
      run: ({ id }, actor, { precondition }) => schedules.setEnabled(actor, id, true, precondition),
    }),
    "POST /portal/scripts/{id}/schedule/disable": operation({
      summary: "Turn a schedule off",
      permission,
      input: byScript,
      output: scheduleView,
      edits: editableSchedule,
      shows: editableSchedule,
      run: ({ id }, actor, { precondition }) =>
        schedules.setEnabled(actor, id, false, precondition),
    }),
    "DELETE /portal/scripts/{id}/schedule": operation({
      summary: "Remove a script's schedule",
      permission,
      input: byScript,
      output: deleted,
      edits: editableSchedule,
      async run({ id }, actor, { precondition }) {
        await schedules.delete(actor, id, precondition);
        return { deleted: true as const };
      },
    }),
  } satisfies OperationTable;
}
