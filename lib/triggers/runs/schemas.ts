import { z } from "zod";
import { paging, scriptData, timestamp } from "@/lib/kernel/operations/schemas";
import { scriptDict, traceFrame } from "@/lib/scripts/schemas";

export const DEFAULT_TIMEOUT_SECONDS = 600;
const MAX_TIMEOUT_SECONDS = 86_400;
export const MAX_WAIT_SECONDS = 300;

export const runStatus = z.enum([
  "queued",
  "running",
  "waiting",
  "succeeded",
  "failed",
  "cancelled",
  "interrupted",
  "skipped_overlap",
]);

export const runTrigger = z.enum(["api", "mcp", "schedule", "enqueue", "approval"]);

export const waitingFor = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("sleep") }),
  z.object({ kind: z.literal("signal"), name: z.string() }),
  z.object({ kind: z.literal("approval"), approval_id: z.string() }),
]);

export const pagingBySequence = {
  limit: paging.limit,
  cursor: z
    .string()
    .regex(/^\d{1,18}$/, "Give the next_cursor of an earlier page")
    .optional(),
};

export const outputFormat = z.enum(["csv", "xlsx", "json", "markdown", "text", "html", "bytes"]);

export const runSettings = {
  args: scriptDict.optional().describe("The script reads them as `run.params`."),
  timeout_seconds: z.int().min(1).max(MAX_TIMEOUT_SECONDS).default(DEFAULT_TIMEOUT_SECONDS),
};

export const outputView = z.object({
  name: z.string(),
  version: z.int(),
  format: outputFormat,
  size: z.int().describe("In bytes."),
  run_id: z.string().nullable(),
  created_at: timestamp,
  download_url: z.string().describe("A path on this server."),
  view_url: z.string().describe("Shows it in a browser or a frame, sandboxed."),
});

export const runSummary = z.object({
  run_id: z.string(),
  script_id: z.string(),
  script_name: z.string(),
  project: z.string(),
  version: z.int(),
  function: z.string(),
  status: runStatus,
  waiting_for: waitingFor.nullable(),
  due_at: timestamp.nullable().describe("When a delay, a sleep or a wait is over."),
  trigger: runTrigger,
  requested_by: z.string().nullable(),
  fire_time: timestamp.nullable(),
  attempt: z.int().describe("It grows each time that the run starts afresh after a failure."),
  retries: z.int(),
  retry_of: z.string().nullable().describe("The run that this one repeats."),
  parent_run_id: z.string().nullable().describe("The run that enqueued it."),
  queued_at: timestamp,
  started_at: timestamp.nullable(),
  finished_at: timestamp.nullable(),
  duration_ms: z.number().nullable(),
  error: z.string().nullable(),
});

export const runDetail = runSummary.extend({
  args: scriptData,
  timeout_seconds: z.int(),
  cancelled_by: z.string().nullable().describe("Set as soon as someone asks for it to stop."),
  result: scriptData.optional().describe("Present once it has succeeded."),
  log: z.string(),
  traceback: z.string().nullable(),
  frames: z.array(traceFrame),
  outputs: z.array(outputView),
});

export const runResults = z.object({
  items: z.array(
    z.object({
      run_id: z.string(),
      error: z.string().nullable().describe("Why this run was left as it was."),
      new_run_id: z.string().nullable().describe("The run that repeats it afresh."),
    }),
  ),
});

export const timing = {
  cron: z.string().trim().max(200).describe("Five fields, or six with the seconds first."),
  timezone: z.string().trim().max(64).default("UTC").describe("An IANA name: Europe/Berlin."),
};

export const scheduleInput = z.strictObject({
  ...timing,
  ...runSettings,
  enabled: z
    .boolean()
    .optional()
    .describe("A new schedule is enabled; a changed one stays as it was."),
});

export const scheduleView = z.object({
  script_id: z.string(),
  script_name: z.string(),
  project: z.string(),
  cron: z.string(),
  timezone: z.string(),
  args: scriptData,
  timeout_seconds: z.int(),
  enabled: z.boolean(),
  next_fire_at: timestamp.nullable(),
  last_run: runSummary.nullable().describe("Its latest run that was started and has ended."),
  failing: z.boolean().describe("That run failed or was interrupted."),
  updated_by: z.string(),
  updated_at: timestamp,
});

/** The settings, or a whole schedule as it was read, whose other fields are ignored. */
export const scheduleUpdate = scheduleView.partial().extend(scheduleInput.shape).strict();

export type RunStatus = z.output<typeof runStatus>;
export type RunTrigger = z.output<typeof runTrigger>;
export type WaitingFor = z.output<typeof waitingFor>;
export type RunResults = z.output<typeof runResults>;
export type RunSummary = z.output<typeof runSummary>;
export type RunDetail = z.output<typeof runDetail>;
export type OutputFormat = z.output<typeof outputFormat>;
export type OutputView = z.output<typeof outputView>;
export type ScheduleInput = z.output<typeof scheduleInput>;
export type ScheduleView = z.output<typeof scheduleView>;
