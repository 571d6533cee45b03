import { z } from "zod";
import { pageOf, scriptData, timestamp } from "@/lib/kernel/operations/schemas";

export const runCall = z.object({
  number: z.int().describe("From 1."),
  tool: z.string(),
  args: scriptData,
  writes: z.boolean(),
  status: z.enum(["succeeded", "failed", "sending", "waiting"]),
  started_at: timestamp,
  duration_ms: z.number().nullable(),
  result: scriptData
    .optional()
    .describe("For administrators, and for the author of the run's version."),
  error: z.string().optional(),
  abridged: z.boolean().describe("Its arguments or its result are longer than is shown."),
});

export const runCalls = pageOf(runCall).extend({
  total: z.int(),
  log: z.string().describe("What the run has printed so far."),
  unknown_call: runCall
    .nullable()
    .describe("A write that may or may not have been made. Resuming needs its number."),
});

export type RunCall = z.output<typeof runCall>;
export type RunCalls = z.output<typeof runCalls>;
