import { z } from "zod";
import { scriptData, timestamp } from "@/lib/kernel/operations/schemas";
import { scriptDict, traceFrame } from "@/lib/scripts/schemas";

const DEFAULT_TIMEOUT_SECONDS = 600;
const MAX_TIMEOUT_SECONDS = 86_400;
export const MAX_WAIT_SECONDS = 300;

export const runStatus = z.enum([
  "queued",
  "running",
  "succeeded",
  "failed",
  "cancelled",
  "interrupted",
  "skipped_overlap",
]);

export const runTrigger = z.enum(["api", "mcp", "schedule"]);

export const outputFormat = z.enum(["csv", "json", "markdown", "text", "html"]);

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
  version: z.int(),
  status: runStatus,
  trigger: runTrigger,
  requested_by: z.string().nullable(),
  fire_time: timestamp.nullable(),
  attempt: z.int(),
  retry_of: z.string().nullable().describe("The interrupted run that this one repeats."),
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
export type RunSummary = z.output<typeof runSummary>;
export type RunDetail = z.output<typeof runDetail>;
export type OutputFormat = z.output<typeof outputFormat>;
export type OutputView = z.output<typeof outputView>;
export type ScheduleInput = z.output<typeof scheduleInput>;
export type ScheduleView = z.output<typeof scheduleView>;
