// What `@mcp.resource` and `@mcp.prompt` registered, as entries of the catalog.
import { z } from "zod";
import type { DataRecord } from "@/lib/kernel/data/data";
import { toPlain } from "@/lib/kernel/data/json";
import type {
  Complete,
  Prompt,
  Resource,
  ResourceTemplate,
  Source,
} from "@/lib/triggers/mcp/core/entries";
import type { Asker } from "./host/host-call";
import { checkDeclared } from "./metadata";
import { promptFields } from "./prompts";
import { refuseClimbing, scriptContents } from "./resources";
import { completions, promptResult } from "./results";
import type { Answered, FileCode, FileRunner } from "./runner";

const text = z.string();

/** A `key` is what the file's run knows a function by. */
const registered = () => ({
  key: text,
  name: text,
  description: text.optional(),
  completers: z.record(text, text),
  parameters: z.array(z.object({ name: text, optional: z.boolean() })),
  takes_any: z.boolean(),
});

// Lazy, so that a server with none of these does not build the schemas as it starts.
const resourceFields = z.lazy(() =>
  z.object({
    ...registered(),
    uri: text.regex(
      /^[a-z][a-z\d+.-]*:\S+$/i,
      "A URI has a scheme and no spaces, as notes://today",
    ),
    mime_type: text.optional(),
    template: z.boolean(),
  }),
);
const namedPrompt = z.lazy(() => promptFields.extend(registered()));

type Registered = z.output<typeof resourceFields | typeof namedPrompt>;
type Call = (key: string, params: DataRecord, request?: Asker) => Promise<Answered>;

/** What the function takes of `given`. A parameter with no value and no default gets None. */
function paramsFor({ parameters, takes_any }: Registered, given: DataRecord): DataRecord {
  const taken = parameters.flatMap(({ name, optional }) => {
    if (Object.hasOwn(given, name)) return [[name, given[name] ?? null] as const];
    return optional ? [] : [[name, null] as const];
  });
  return { ...(takes_any && given), ...Object.fromEntries(taken) };
}

function completer({ completers }: Registered, call: Call): Complete {
  const keys = new Map(Object.entries(completers));
  return async (argument, value, context) => {
    const key = keys.get(argument);
    return key ? completions(await call(key, { argument, value, context })) : [];
  };
}

function resourceOf(fields: z.output<typeof resourceFields>, call: Call): Resource {
  const { key, uri, name, description, mime_type: mimeType } = fields;
  const params = paramsFor(fields, { __uri: uri });
  return {
    uri,
    name,
    description,
    mimeType,
    read: async (request) => scriptContents(uri, await call(key, params, request), mimeType),
  };
}

function templateOf(fields: z.output<typeof resourceFields>, call: Call): ResourceTemplate {
  const { key, uri: uriTemplate, name, description, mime_type: mimeType } = fields;
  return {
    uriTemplate,
    name,
    description,
    mimeType,
    async read(uri, variables, request) {
      refuseClimbing(uri, variables);
      const params = paramsFor(fields, { ...variables, __uri: uri });
      return scriptContents(uri, await call(key, params, request), mimeType);
    },
    complete: completer(fields, call),
  };
}

function promptOf(fields: z.output<typeof namedPrompt>, call: Call): Prompt {
  const { key, name, description } = fields;
  return {
    name,
    description,
    arguments: fields.arguments,
    get: async (args, request) => promptResult(await call(key, paramsFor(fields, args), request)),
    complete: completer(fields, call),
  };
}

export function decoratedContent(
  entries: DataRecord[],
  code: FileCode,
  runner: FileRunner,
): Source {
  const call: Call = (key, params, request) => runner.callFunction(code, key, params, request);
  const declared = <Schema extends z.ZodType>(kind: string, schema: Schema): z.output<Schema>[] =>
    entries
      .filter((entry) => entry.kind === kind)
      .map((entry) =>
        checkDeclared(`${code.content.file}: ${entry.key as string}`, schema, toPlain(entry)),
      );
  const resources = declared("resource", resourceFields);
  return {
    resources: resources.filter((it) => !it.template).map((it) => resourceOf(it, call)),
    resourceTemplates: resources.filter((it) => it.template).map((it) => templateOf(it, call)),
    prompts: declared("prompt", namedPrompt).map((it) => promptOf(it, call)),
  };
}
