import { z } from "zod";
import { decodeData } from "@/lib/kernel/data/encoding";
import { MAX_SOURCE_BYTES } from "@/lib/engine/language/limits";
import { paging, scriptData } from "@/lib/kernel/operations/schemas";
import {
  DEFAULT_PROJECT,
  MAX_FORMER_NAMES,
  platformCall,
  scriptDict,
  scriptKind,
  scriptLanguage,
  scriptName,
  scriptStatus,
} from "../schemas";

export { MAX_SOURCE_BYTES };

/** PostgreSQL's text holds neither a NUL nor half of a surrogate pair. */
const storableText = z
  .string()
  .refine((text) => !text.includes("\0"), "Must not hold a NUL character")
  .refine((text) => text.isWellFormed(), "Must be valid Unicode");

const source = storableText.refine(
  (text) => Buffer.byteLength(text) <= MAX_SOURCE_BYTES,
  "A source may be at most 256 KiB: move part of it into a library",
);
const description = storableText.max(2000);
const message = storableText
  .trim()
  .max(500)
  .optional()
  .describe("What this version changes, and why");
const id = storableText.max(200).describe("The script's id");
const versionNumber = z.coerce.number<number | string>().int().min(1).max(2_000_000_000);
const updateLibraries = z
  .boolean()
  .optional()
  .describe("Also take the newer library versions that other people wrote");

const recordingShape = z.strictObject({
  calls: z.array(platformCall),
  run: z
    .strictObject({
      params: scriptDict,
      runId: z.string(),
      fireTime: z.string(),
      caller: scriptData,
    })
    .partial()
    .optional(),
  clock: z.array(z.number()).optional(),
  seed: z.string().optional(),
  standIns: z.boolean().optional(),
});

/** A recording as JSON, in the form that `encodeData` gives it. */
export const encodedRecording = z
  .record(z.string(), z.unknown())
  .transform((json, context) => {
    try {
      return decodeData<unknown>(JSON.stringify(json));
    } catch {
      context.addIssue('A "$" in it holds no value that Portico wrote');
      return z.NEVER;
    }
  })
  .pipe(recordingShape);

const recordings = z
  .record(z.string().regex(/^[\w-]{1,64}$/), encodedRecording)
  .transform((byId) => new Map(Object.entries(byId)))
  .optional()
  .describe("Recordings that its tests name, by run id, as `portico export` writes them");

/** A source that is not saved. Whatever is left out is taken from the current version. */
const unsaved = {
  id,
  source: source.optional(),
  language: scriptLanguage.optional(),
  update_libraries: updateLibraries,
  keep_libraries: z.boolean().optional().describe("Take no newer library version, even your own"),
};

export const byId = z.strictObject({ id });

export const listScripts = z.strictObject({
  ...paging,
  q: storableText.max(200).optional().describe("Part of a name, project or description"),
  name: scriptName.optional(),
  project: scriptName.optional(),
  kind: scriptKind.optional(),
  status: scriptStatus.optional(),
  owner_email: storableText.max(320).optional(),
});

export const createScript = z.strictObject({
  name: scriptName,
  source,
  language: scriptLanguage.default("starlark"),
  project: scriptName.default(DEFAULT_PROJECT),
  description: description.default(""),
  message,
  former_names: z
    .array(scriptName)
    .max(MAX_FORMER_NAMES)
    .optional()
    .describe("Other names that load this library, as `portico export` writes them"),
  recordings,
});

export const previewRename = z.strictObject({ id, name: scriptName });

export const updateScript = z.strictObject({
  id,
  name: scriptName
    .optional()
    .describe("Renames it. Whatever publishes or loads it goes on working"),
  description: description.optional(),
  status: scriptStatus.optional(),
  shared: z.boolean().optional().describe("Whether every author may load this library"),
  max_concurrent_runs: z
    .int()
    .min(1)
    .max(1000)
    .nullable()
    .optional()
    .describe("How many of its runs may be running at once. Null is no limit of its own"),
  owner_email: storableText.max(320).optional().describe("Administrators only"),
});

export const saveSource = z.strictObject({
  ...unsaved,
  source,
  message,
  recordings,
  base_version: z.int().optional().describe("The version that was edited. A stale one is refused"),
});

export const checkScript = z.strictObject(unsaved);

export const checkSource = z.strictObject({
  name: scriptName.default("script").describe("The name that it would be saved under"),
  source,
  language: scriptLanguage.default("starlark"),
  project: scriptName.default(DEFAULT_PROJECT),
});

export const runDraft = z.strictObject({
  ...unsaved,
  args: scriptDict
    .nullish()
    .describe("The keywords of `function`. `main` reads them as `run.params`"),
  request: scriptDict
    .nullish()
    .describe(
      "Runs `handle`, or its route's function, with `method`, `path`, `params`, `query`, `headers`, and `json`, `body` or `form`",
    ),
  function: storableText
    .max(200)
    .optional()
    .describe("The function to call. Default: `main`, or for a request, its route's or `handle`"),
  allow_writes: z.boolean().optional(),
});

export const listVersions = z.strictObject({ id, ...paging });

export const byVersion = z.strictObject({ id, n: versionNumber });

export const restoreVersion = byVersion.extend({ base_version: z.int().optional(), message });

export const diffVersions = z.strictObject({
  id,
  from: versionNumber.optional().describe("Default: the version before `to`"),
  to: versionNumber.optional().describe("Default: the current version"),
});

export const reference = z.strictObject({ language: scriptLanguage.default("starlark") });
