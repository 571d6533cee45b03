// A tool's JSON Schema, from what its .toml file or its decorator says.
import { z } from "zod";
import { PorticoError } from "@/lib/kernel/base/errors";
import { type Data, type DataRecord, WholeFloat } from "@/lib/kernel/data/data";
import { isDict, isList } from "@/lib/kernel/data/dict";
import type { JsonSchema } from "@/lib/triggers/mcp/core/entries";

const SCALARS = {
  string: "string",
  str: "string",
  int: "integer",
  integer: "integer",
  float: "number",
  number: "number",
  bool: "boolean",
  boolean: "boolean",
  object: "object",
  dict: "object",
};

const TYPES = new Map<string, JsonSchema>([
  ["array", { type: "array" }],
  ["list", { type: "array" }],
  ...Object.entries(SCALARS).flatMap(([name, type]): [string, JsonSchema][] => [
    [name, { type }],
    [`array:${name}`, { type: "array", items: { type } }],
  ]),
]);

export const parameterFields = z.object({
  type: z
    .string()
    .refine(
      (name) => TYPES.has(name),
      "Use string, int, float, bool, object, or array:<one of those>",
    )
    .optional(),
  description: z.string().optional(),
  required: z.boolean().optional(),
  enum: z.array(z.union([z.string(), z.number()])).optional(),
});

type Parameter = z.output<typeof parameterFields> & { name: string };

export function inputSchemaOf(parameters: readonly Parameter[], takesAny = false): JsonSchema {
  const properties = parameters.map(({ name, type = "string", description, enum: values }) => [
    name,
    { ...TYPES.get(type), ...(description && { description }), ...(values && { enum: values }) },
  ]);
  const required = parameters.filter((each) => each.required).map((each) => each.name);
  return {
    type: "object",
    properties: Object.fromEntries(properties) as JsonSchema,
    ...(required.length > 0 && { required }),
    additionalProperties: takesAny,
  };
}

/** Scriptling takes "" for a missing argument, so a tool written for it never expects one. */
export function refuseEmpty(
  tool: string,
  parameters: readonly Parameter[],
  args: DataRecord,
): void {
  const empty = parameters.find(({ name, required }) => required && args[name] === "");
  if (!empty) return;
  throw new PorticoError(
    "invalid_input",
    `Invalid arguments for ${tool}: ${empty.name} is required, and may not be empty.`,
  );
}

/** The type that an annotation such as `list[int] | None`, or else a default, implies. */
export function impliedType(annotation: string | null, value: Data): string | undefined {
  const annotated = annotation
    ?.replace(/\s|\|\s*None|^Optional\[(.*)\]$/g, "$1")
    .toLowerCase()
    .replace(/^list\[(\w+).*\]$/, "array:$1")
    .replace(/^dict\[.*/, "dict");
  if (annotated && TYPES.has(annotated)) return annotated;
  if (typeof value === "boolean") return "bool";
  // `amount = 0` is how people write a default for any number. Only `: int` rules out a fraction.
  if (typeof value === "bigint" || typeof value === "number" || value instanceof WholeFloat)
    return "float";
  if (isList(value)) return "array";
  return isDict(value) ? "object" : undefined;
}
