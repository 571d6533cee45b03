import { z } from "zod";
import { PorticoError } from "@/lib/kernel/base/errors";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import {
  deleted,
  pageOf,
  paging,
  scriptData,
  timestamp,
  toPage,
} from "@/lib/kernel/operations/schemas";
import { signalName } from "@/lib/platform/declarations/runs";
import type { Resumer } from "./journal/resume";
import type { Runs } from "./runs";
import { editableSchedule, type Schedules } from "./schedules";
import {
  MAX_WAIT_SECONDS,
  pagingBySequence,
  runDetail,
  type RunResults,
  runResults,
  runSettings,
  runStatus,
  runSummary,
  runTrigger,
  scheduleUpdate,
  type ScheduleView,
  scheduleView,
  timing,
} from "./schemas";

const permission = "scripts";
const byScript = z.strictObject({ id: z.string().max(200).describe("The script's id") });
const byRun = z.strictObject({ run_id: z.string().max(200) });

const byRuns = z.strictObject({ run_ids: z.array(byRun.shape.run_id).min(1).max(1000) });
const instant = z.iso.datetime({ offset: true, error: "Give a time such as 2026-03-01T09:00:00Z" });

const runFilter = {
  status: runStatus.optional(),
  trigger: runTrigger.optional(),
  function: z.string().max(200).optional(),
  parent_run_id: z.string().max(200).optional(),
  since: instant.optional().describe("Queued at or after this time."),
  until: instant.optional().describe("Queued before this time."),
  ...pagingBySequence,
};

/** One run's refusal stops none of the others. `act` gives the id of the run that it starts, if any. */
async function eachOf(
  runIds: readonly string[],
  act: (runId: string) => Promise<string | void>,
): Promise<RunResults> {
  const items: RunResults["items"] = [];
  for (const run_id of new Set(runIds)) {
    try {
      items.push({ run_id, error: null, new_run_id: (await act(run_id)) ?? null });
    } catch (error) {
      if (!(error instanceof PorticoError)) throw error;
      items.push({ run_id, error: error.message, new_run_id: null });
    }
  }
  return { items };
}

export function runOperations(runs: Runs, resumer: Resumer) {
  return {
    "GET /portal/runs": operation({
      summary: "List the runs of every script that you can see, newest first",
      permission,
      input: z.strictObject({
        script_id: byScript.shape.id.optional(),
        project: z.string().max(64).optional(),
        ...runFilter,
      }),
      output: pageOf(runSummary),
      run: (filter, actor) => runs.list(actor, filter),
    }),
    "POST /portal/runs/cancel": operation({
      summary: "Cancel many runs",
      permission,
      input: byRuns,
      output: runResults,
      audited: ["run_ids"],
      async run({ run_ids }, actor) {
        const { items } = await eachOf(await runs.runningLast(run_ids), (id) =>
          runs.cancel(actor, id),
        );
        const asGiven = [...new Set(run_ids)];
        return { items: asGiven.flatMap((id) => items.filter(({ run_id }) => run_id === id)) };
      },
    }),
    "POST /portal/runs/retry": operation({
      summary: "Resume many failed runs, or repeat them from the start",
      permission,
      input: byRuns.extend({
        afresh: z
          .boolean()
          .default(false)
          .describe("Start a new run for each, which makes the old one's writes again."),
      }),
      output: runResults,
      audited: ["run_ids", "afresh"],
      run: ({ run_ids, afresh }, actor) =>
        eachOf(run_ids, async (id) => {
          if (afresh) return runs.repeat(actor, id);
          await resumer.resume(actor, id);
        }),
    }),
    "GET /portal/scripts/{id}/runs": operation({
      summary: "List a script's runs, newest first",
      permission,
      input: byScript.extend(runFilter),
      output: pageOf(runSummary),
      run: ({ id, ...filter }, actor) => runs.list(actor, { ...filter, script_id: id }),
    }),
    "POST /portal/scripts/{id}/runs": operation({
      summary: "Queue a run of main(), and wait for it if asked to",
      permission,
      input: byScript.extend({
        ...runSettings,
        key: z
          .string()
          .min(1)
          .max(200)
          .optional()
          .describe("A request with a key that was used before gets the earlier run."),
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
      summary: "Cancel a run that has not ended, or was interrupted",
      permission,
      input: byRun,
      output: runDetail,
      async run({ run_id }, actor) {
        await runs.cancel(actor, run_id);
        return runs.get(actor, run_id);
      },
    }),
    "POST /portal/runs/{run_id}/signals/{name}": operation({
      summary: "Send a value to a run's platform.wait, now or when it gets there",
      permission,
      input: byRun.extend({ name: signalName({ z }), value: scriptData.optional() }),
      output: z.object({ delivered: z.literal(true) }),
      exactFields: ["value"],
      async run({ run_id, name, value = null }, actor) {
        await runs.signal(actor, run_id, name, value);
        return { delivered: true as const };
      },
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
