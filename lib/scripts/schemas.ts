import { z } from "zod";
import { type DataDict, isDict } from "@/lib/kernel/data/dict";
import type { Data } from "@/lib/kernel/data/data";
import { scriptData, timestamp } from "@/lib/kernel/operations/schemas";

export const DEFAULT_PROJECT = "default";
export const MAX_FORMER_NAMES = 20;

export const scriptName = z
  .string()
  .regex(/^[A-Za-z0-9._-]{1,64}$/, "Use 1 to 64 letters, digits, dots, underscores or hyphens");

export const scriptLanguage = z.enum(["starlark", "python"]);
export type ScriptLanguage = z.infer<typeof scriptLanguage>;

export const scriptStatus = z.enum(["active", "disabled", "deprecated", "superseded"]);
export type ScriptStatus = z.infer<typeof scriptStatus>;

export const scriptKind = z.enum(["script", "library"]);
export type ScriptKind = z.infer<typeof scriptKind>;

/** A JSON object, exactly as it was sent. List its field in the operation's `exactFields`. */
export const scriptDict: z.ZodType<DataDict, unknown> = z
  .custom<DataDict>((value) => isDict(value as Data), "Must be a JSON object")
  .meta({ type: "object" });

export const scriptFunction = z.object({
  name: z.string(),
  doc: z.string().nullable(),
  line: z.int(),
  parameters: z.array(
    z.object({
      name: z.string(),
      kind: z.enum(["normal", "keyword_only", "args", "kwargs"]),
      required: z.boolean(),
      default: scriptData.optional().describe("Present when the default is a literal"),
      annotation: z.string().optional().describe("As written, such as `list[int]`"),
    }),
  ),
});
export type ScriptFunction = z.infer<typeof scriptFunction>;

const scriptUse = z.object({
  kind: z.string().describe("`endpoint`, `schedule` or `tool`"),
  name: z.string().describe("The endpoint's or tool's name, or the schedule's cron expression"),
  function: z.string().describe("The function that it calls"),
  enabled: z.boolean(),
});

export const finding = z.object({
  severity: z.enum(["error", "warning"]),
  line: z.int(),
  column: z.int(),
  message: z.string(),
});
export type Finding = z.infer<typeof finding>;

const loadedLibrary = z.object({ name: z.string(), script_id: z.string(), version: z.int() });
export type LoadedLibrary = z.infer<typeof loadedLibrary>;

export const validation = z.object({
  findings: z.array(finding),
  tools: z.array(z.string()),
  connections: z.array(z.string()),
  libraries: z
    .array(loadedLibrary)
    .describe("The versions that a draft, replay or save would load"),
  functions: z.array(scriptFunction),
});
export type Validation = z.infer<typeof validation>;

export const traceFrame = z.object({
  file: z.string().describe("The name of the script, or of the library that the line is in"),
  function: z.string(),
  line: z.int(),
  column: z.int(),
});
export type TraceFrame = z.infer<typeof traceFrame>;

export const platformCall = z.object({
  tool: z.string(),
  args: scriptData,
  started_ms: z.number().describe("Since the script started"),
  duration_ms: z.number(),
  result: scriptData.optional().describe("Absent when the call failed or its result is not kept"),
  error: z.string().optional(),
  code: z.string().optional().describe("The `code` of the call's `PlatformError`"),
  sqlstate: z.string().optional(),
  unanswered: z.boolean().optional().describe("It has no result or error that could be replayed"),
});
export type PlatformCall = z.infer<typeof platformCall>;

export const draftRun = z.object({
  run_id: z.string().describe("What `testing.replay` takes"),
  status: z.enum(["succeeded", "failed"]),
  result: scriptData,
  log: z.string(),
  error: z.string().nullable(),
  traceback: z.string().nullable(),
  frames: z.array(traceFrame).describe("The traceback's lines, outermost first"),
  calls: z.array(platformCall),
  libraries: z.array(loadedLibrary).describe("The library versions that it ran with"),
  exports: z.array(scriptData).describe("The outputs that a run would have written"),
  duration_ms: z.number(),
});
export type DraftRun = z.infer<typeof draftRun>;

export const replayedRun = draftRun.extend({
  unanswered: z.boolean().describe("It ended at a call that was not recorded: try `live_reads`"),
  skipped_writes: z
    .array(platformCall)
    .describe("With `live_reads`: the writes that were not recorded, and were not made"),
});
export type ReplayedRun = z.infer<typeof replayedRun>;

export const testResult = z.object({
  name: z.string(),
  passed: z.boolean(),
  error: z.string().nullable(),
  line: z.int().describe("Where it failed, or else where it is defined"),
  column: z.int(),
  traceback: z.string().nullable(),
  log: z.string(),
  duration_ms: z.number(),
});
export type TestResult = z.infer<typeof testResult>;

export const pinnedLibrary = z.object({
  name: z.string(),
  script_id: z.string(),
  version: z.int(),
  latest_version: z.int(),
  latest_author_email: z.string(),
});
export type PinnedLibrary = z.infer<typeof pinnedLibrary>;

export const loaders = z.object({
  items: z.array(
    z.object({
      id: z.string(),
      name: z.string(),
      loads_version: z
        .int()
        .nullable()
        .describe("Null if it loads it only through another library"),
    }),
  ),
  others: z.int().describe("How many more load it: those that you may not see, and any past 200"),
});
export type Loaders = z.infer<typeof loaders>;

export const scriptSummary = z.object({
  id: z.string(),
  name: z.string(),
  project: z.string(),
  description: z.string(),
  kind: scriptKind,
  language: scriptLanguage,
  status: scriptStatus,
  shared: z.boolean(),
  max_concurrent_runs: z.int().nullable(),
  version: z.int(),
  principal: z.string(),
  owner_id: z.string(),
  owner_email: z.string().nullable(),
  uses: z.array(scriptUse).describe("What publishes it"),
  created_at: timestamp,
  updated_at: timestamp,
});
export type ScriptSummary = z.infer<typeof scriptSummary>;

const authority = z.object({ email: z.string(), roles: z.array(z.string()) });

export const scriptDetail = scriptSummary.extend({
  former_names: z.array(z.string()).describe("Oldest first. A library can still be loaded by them"),
  source: z.string(),
  functions: z.array(scriptFunction),
  libraries: z.array(pinnedLibrary),
  runs_as: authority.describe("The current version's author, and the roles that it runs with"),
  saves_as: authority.describe("What a save, restore or draft by the caller would run with"),
  within_reach: z
    .boolean()
    .describe("Whether the caller may run the current version, and read its logs and outputs"),
  written_by_another: z.boolean().describe("Whether someone else saved the current version"),
});
export type ScriptDetail = z.infer<typeof scriptDetail>;

export const savedScript = scriptDetail.extend({
  findings: z.array(finding).describe("Warnings, which do not stop a save"),
  tests: z.array(testResult),
});
export type SavedScript = z.infer<typeof savedScript>;

export const renameEffects = z.object({
  principal: z.object({ from: z.string(), to: z.string() }).describe("Its name in the audit log"),
  uses: z.array(scriptUse).describe("What publishes it. They keep their names, and go on working"),
  loaders: loaders.describe("They go on loading it by the name that they use"),
  warning: z.string().nullable().describe("Why Python could not import a library of the new name"),
});
export type RenameEffects = z.infer<typeof renameEffects>;

export const versionSummary = z.object({
  version: z.int(),
  message: z.string().nullable(),
  language: scriptLanguage,
  author_email: z.string(),
  author_roles: z.array(z.string()),
  libraries: z.array(loadedLibrary),
  restored_from: z.int().nullable(),
  created_at: timestamp,
});
export type VersionSummary = z.infer<typeof versionSummary>;

export const versionDetail = versionSummary.extend({
  source: z.string(),
  functions: z.array(scriptFunction),
});
export type VersionDetail = z.infer<typeof versionDetail>;

export const versionDiff = z.object({
  from: z.int(),
  to: z.int(),
  diff: z.string(),
  libraries: z
    .array(z.object({ name: z.string(), from: z.int().nullable(), to: z.int().nullable() }))
    .describe("The libraries whose versions differ. Null is not loaded"),
});
export type VersionDiff = z.infer<typeof versionDiff>;

export const referenceEntry = z.object({
  name: z.string().describe("Such as `len`, `str.split`, `platform.query` or `req.params`"),
  kind: z.enum(["function", "method", "type", "module", "constant", "request_key"]),
  signature: z.string().optional(),
  doc: z.string(),
});
export type ReferenceEntry = z.infer<typeof referenceEntry>;
