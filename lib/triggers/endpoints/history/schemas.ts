import { z } from "zod";
import { pageOf, scriptData, timestamp } from "@/lib/kernel/operations/schemas";
import {
  failureFilter,
  keptRequest,
  keptResponse,
  routeName,
} from "@/lib/scripts/activity/schemas";
import { platformCall } from "@/lib/scripts/schemas";

const searchText = z
  .string()
  .trim()
  .regex(/^[^\0]{0,320}$/, "Use up to 320 characters, with no NUL");

export const requestFilter = failureFilter.pick({ route: true, from: true, to: true }).extend({
  caller: searchText.optional().describe("A caller's e-mail or user id, or a key's name or id"),
  key_id: searchText.optional(),
  status: z.coerce
    .string<number | string>()
    .trim()
    .regex(/^[1-5](\d\d|xx)$/, "Give a status such as 404, or a class such as 4xx")
    .optional()
    .describe("Such as `404` or `4xx`"),
  q: searchText.optional().describe("Text in the request, its answer, its log or its calls"),
});
export type RequestFilter = z.infer<typeof requestFilter>;

const caller = z.object({
  user_id: z.string(),
  email: z.string(),
  auth_type: z.string(),
  key_id: z.string().optional(),
  key_name: z.string().optional(),
});

export const requestSummary = z.object({
  request_id: z.string().describe("The `session_id` of its audit rows"),
  occurred_at: timestamp,
  method: z.string(),
  path: z.string(),
  query: z.string(),
  route: routeName.nullable(),
  status: z.int(),
  version: z.int(),
  duration_ms: z.number(),
  caller: caller.nullable(),
});
export type RequestSummary = z.infer<typeof requestSummary>;

export const requestPage = pageOf(requestSummary).extend({
  history_days: z.int(),
  sampled: z.boolean().describe("Whether load left any request of this time out of the history"),
  skipped: z.int().describe("How many it left out, whatever the other filters"),
});
export type RequestPage = z.infer<typeof requestPage>;

export const requestDetail = requestSummary.extend({
  request: keptRequest,
  response: keptResponse.nullable().describe("For administrators and the version's author"),
  error: z.string().nullable(),
  log: z.string(),
  calls: z.array(platformCall).describe("With results for administrators and the version's author"),
  not_replayable: z.string().nullable().describe("Why the caller cannot replay it, if they cannot"),
});
export type RequestDetail = z.infer<typeof requestDetail>;

const difference = z.object({
  kind: z.enum(["status", "headers", "body", "writes"]),
  path: z.string().describe("Such as `items[0].total`, or `sql_execute.params.total`"),
  before: scriptData.optional().describe("Absent for what is added"),
  after: scriptData.optional().describe("Absent for what is removed"),
});
export type Difference = z.infer<typeof difference>;

const comparedRequest = requestSummary.extend({
  outcome: z.enum(["different", "unanswered"]),
  differences: z.array(difference).describe("The first 20"),
  reason: z.string().nullable().describe("Why it has no answer, or why its new answer is a fault"),
  replayed: z.boolean().describe("False for one that is private, or that no source could repeat"),
  already_changed: z.boolean().describe("The current version treats it as this source does"),
});
export type ComparedRequest = z.infer<typeof comparedRequest>;

export const comparison = z.object({
  same: z.int(),
  different: z.int(),
  unanswered: z.int().describe("Those that could not be replayed to their end"),
  items: z.array(comparedRequest).describe("The requests that are not the same, newest first"),
  groups: z
    .array(difference.pick({ kind: true, path: true }).extend({ count: z.int() }))
    .describe("How many requests have each kind of difference, less those already changed"),
  sampled: z.boolean().describe("Whether load left any request of this time out of the history"),
});
export type Comparison = z.infer<typeof comparison>;
