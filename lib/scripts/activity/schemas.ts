import { z } from "zod";
import { scriptData, timestamp } from "@/lib/kernel/operations/schemas";
import { platformCall, traceFrame } from "@/lib/scripts/schemas";

export const ENDPOINT_SOURCE = "endpoint";
/** Runs last far longer than requests, so a chart leaves them out unless it is asked for them. */
export const RUN_SOURCE = "run";
/** Asks a chart for runs along with the rest. */
export const ALL_SOURCES = "all";

export const activitySource = z
  .string()
  .regex(/^[a-z_]{1,40}$/, "Use endpoint, tool, resource, prompt or run")
  .describe("What called the script: `endpoint`, `tool`, `resource`, `prompt` or `run`");

export const routeName = z
  .string()
  .regex(/^[A-Z]{1,10} \/[^\0]{0,500}$/, "Give a route's method and path, such as GET /{id}")
  .describe("One of the endpoint's routes, such as `GET /{id}`");

export const failureSummary = z.object({
  id: z.string(),
  script_id: z.string(),
  source: activitySource,
  name: z.string().describe("The endpoint's or tool's name, or a run's function"),
  route: routeName.nullable(),
  version: z.int(),
  request_id: z.string().describe("The `session_id` of its audit rows"),
  occurred_at: timestamp,
  status: z.int(),
  error: z.string(),
  line: z.int().nullable(),
  cause: z.string().describe("Equal for failures that have the same cause"),
  duration_ms: z.number(),
});
export type FailureSummary = z.infer<typeof failureSummary>;

export const keptRequest = z.object({
  method: z.string(),
  path: z.string(),
  query: z.string(),
  headers: z.record(z.string(), z.string()),
  body: z.string(),
  body_encoding: z.enum(["text", "base64"]),
  body_truncated: z.boolean(),
});
export type KeptRequest = z.infer<typeof keptRequest>;

export const keptResponse = keptRequest.omit({ method: true, path: true, query: true });
export type KeptResponse = z.infer<typeof keptResponse>;

export const failureDetail = failureSummary.extend({
  traceback: z.string(),
  frames: z.array(traceFrame).describe("The traceback's lines, outermost first"),
  log: z.string(),
  calls: z.array(platformCall).describe("With results for administrators and the version's author"),
  request: keptRequest.nullable(),
  arguments: scriptData.describe("Those of a tool call, or else null"),
  not_replayable: z.string().nullable().describe("Why the caller cannot replay it, if they cannot"),
});
export type FailureDetail = z.infer<typeof failureDetail>;

export const failureGroup = z.object({
  cause: z.string(),
  count: z.int(),
  first_at: timestamp,
  latest: failureSummary,
});
export type FailureGroup = z.infer<typeof failureGroup>;

const instant = z.iso.datetime({ offset: true });
const wholeNumber = z.coerce.number<number | string>().int().min(0).max(2_000_000_000);
const searchText = z.string().regex(/^[^\0]{0,200}$/, "Use up to 200 characters, with no NUL");

export const failureFilter = z.strictObject({
  source: activitySource.optional(),
  route: routeName.optional(),
  status: wholeNumber.optional(),
  version: wholeNumber.optional(),
  cause: searchText.optional(),
  q: searchText.optional().describe("Part of the error, or a whole request id"),
  from: instant.optional(),
  to: instant.optional(),
});
export type FailureFilter = z.infer<typeof failureFilter>;

export const refusals = z.object({
  since: timestamp.describe("When the counts start"),
  counts: z.array(z.object({ status: z.int(), reason: z.string(), count: z.int() })),
  samples: z
    .array(
      z.object({
        request_id: z.string(),
        occurred_at: timestamp,
        method: z.string(),
        path: z.string(),
        status: z.int(),
        reason: z.string().describe("Such as `wrong_signature`"),
        detail: z.string(),
      }),
    )
    .describe("The last 100, newest first; under a flood, a sample"),
});
export type Refusals = z.infer<typeof refusals>;

export const range = z.enum(["1h", "24h", "7d", "30d"]);
export type Range = z.infer<typeof range>;

const trafficFigures = z.object({
  requests: z.int().describe("Requests and tool calls that a function ran for"),
  errors: z.int().describe("Those answered with a status of 500 or more"),
  failures: z.int().describe("Those whose function failed"),
  refused: z.int().describe("Requests and tool calls that reached no function"),
  p50_ms: z.number().nullable(),
  p95_ms: z.number().nullable(),
});
export type TrafficFigures = z.infer<typeof trafficFigures>;

export const statistics = z.object({
  range,
  step_seconds: z.int(),
  totals: trafficFigures,
  points: z
    .array(trafficFigures.extend({ time: timestamp }))
    .describe("Oldest first, with no gaps"),
  routes: z
    .array(trafficFigures.extend({ route: routeName }))
    .describe("For one script: the totals of each route that had requests, busiest first"),
});
export type Statistics = z.infer<typeof statistics>;
