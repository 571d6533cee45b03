import path from "node:path";
import { z } from "zod";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import { toPlain } from "@/lib/kernel/data/json";
import { withIntsLikeDefaults } from "@/lib/triggers/mcp/core/arguments";
import type { Source, Tool } from "@/lib/triggers/mcp/core/entries";
import { decoratedContent } from "./decorated-content";
import type { Loadable } from "./loading";
import { checkDeclared, readToml } from "./metadata";
import { impliedType, inputSchemaOf, parameterFields, refuseEmpty } from "./parameters";
import { listFiles, readTextWithin } from "./read-files";
import { toolResult } from "./results";
import type { FileCode, FileRunner } from "./runner";

const toolName = z
  .string()
  .regex(/^[\w.-]{1,128}$/, "A tool's name has letters, digits, _, . and -");

/** Left out, the client assumes what the protocol says. */
const hint = z.boolean().nullish();

const toolFields = z.object({
  title: z.string().nullish(),
  description: z.string().trim().min(1, "A tool needs a description"),
  keywords: z.array(z.string()).default([]),
  discoverable: z.boolean().default(false),
  read_only: z.boolean().default(false),
  destructive: hint,
  idempotent: hint,
  open_world: hint,
});

const pairedTool = toolFields.extend({
  parameters: z.array(parameterFields.extend({ name: z.string() })).default([]),
});

const decoratedTool = toolFields.extend({
  name: toolName,
  params: z.record(
    z.string(),
    z.preprocess(
      (value) => (typeof value === "string" ? { description: value } : value),
      parameterFields,
    ),
  ),
  input_schema: z.looseObject({ type: z.literal("object") }).nullable(),
  takes_any: z.boolean(),
});

interface SignatureParameter extends DataRecord {
  name: string;
  optional: boolean;
  default: Data;
  annotation: string | null;
}

function described(
  fields: z.output<typeof toolFields>,
): Omit<Tool, "name" | "inputSchema" | "run"> {
  const { title, description, keywords, discoverable } = fields;
  const hints = Object.entries({
    readOnlyHint: fields.read_only || undefined,
    destructiveHint: fields.destructive,
    idempotentHint: fields.idempotent,
    openWorldHint: fields.open_world,
  }).filter(([, value]) => typeof value === "boolean");
  return {
    title: title || undefined,
    description,
    keywords,
    discoverable,
    annotations: hints.length > 0 ? Object.fromEntries(hints) : undefined,
  };
}

async function loadPair(folder: string, name: string, runner: FileRunner): Promise<Source> {
  const stem = path.join(folder, name);
  const fields = readToml(folder, `${stem}.toml`, pairedTool);
  const code = runner.prepare(`${stem}.py`, readTextWithin(folder, `${stem}.py`));
  await runner.inspect(code, { task: "check" });
  const tool: Tool = {
    ...described(fields),
    name: checkDeclared(`${stem}.toml`, toolName, name),
    inputSchema: inputSchemaOf(fields.parameters),
    async run(params, request) {
      refuseEmpty(name, fields.parameters, params);
      return toolResult(await runner.call(code, { task: "script", params }, request));
    },
  };
  return { tools: [tool] };
}

function fromDecorator(entry: DataRecord, code: FileCode, runner: FileRunner): Tool {
  const fields = checkDeclared(
    `${code.content.file}: ${entry.name as string}`,
    decoratedTool,
    toPlain(entry),
  );
  const { name, params: declared } = fields;
  const parameters = (entry.parameters as SignatureParameter[]).map((parameter) => ({
    name: parameter.name,
    type: impliedType(parameter.annotation, parameter.default),
    required: !parameter.optional,
    ...(Object.hasOwn(declared, parameter.name) && declared[parameter.name]),
  }));
  // A parameter that is declared optional and has no default gets None.
  const absent = (entry.parameters as SignatureParameter[]).filter((each) => !each.optional);
  const nones = Object.fromEntries(absent.map((each) => [each.name, null]));
  return {
    ...described(fields),
    name,
    inputSchema: fields.input_schema ?? inputSchemaOf(parameters, fields.takes_any),
    acceptsUnlisted: fields.takes_any,
    async run(args, request) {
      if (!fields.input_schema) refuseEmpty(name, parameters, args);
      const params = {
        ...nones,
        ...withIntsLikeDefaults(args, entry.parameters as SignatureParameter[]),
      };
      return toolResult(await runner.callFunction(code, name, params, request));
    },
  };
}

/** The file is evaluated, so a decorator counts only if it runs. */
async function loadDecorated(folder: string, file: string, runner: FileRunner): Promise<Source> {
  const code = runner.prepare(file, readTextWithin(folder, file));
  const registered = (await runner.inspect(code, { task: "scan" })) as DataRecord[];
  const tools = registered.filter((entry) => entry.kind === "tool");
  return {
    tools: tools.map((entry) => fromDecorator(entry, code, runner)),
    ...decoratedContent(registered, code, runner),
  };
}

/** The files at a folder's top level. One that starts with `_` is only for importing. */
export function findTools(folder: string, runner: FileRunner): Loadable[] {
  const names = listFiles(folder).filter((name) => !name.startsWith("_"));
  return names.flatMap((name): Loadable[] => {
    const file = path.join(folder, name);
    const { name: stem, ext } = path.parse(name);
    if (ext === ".toml") return [{ file, load: () => loadPair(folder, stem, runner) }];
    if (ext !== ".py" || names.includes(`${stem}.toml`)) return [];
    return [{ file, load: () => loadDecorated(folder, file, runner) }];
  });
}
