import { type ErrorDetail, PorticoError } from "@/lib/kernel/base/errors";
import { type Data, type DataRecord, WholeFloat } from "@/lib/kernel/data/data";
import { DictBuilder, isDict, isList } from "@/lib/kernel/data/dict";
import { makingPlain, parsingJson, stringifyJson } from "@/lib/kernel/data/json";
import { inSlices, type Work } from "@/lib/kernel/data/slices";
import type { JsonSchema, ToolDefinition } from "./entries";
import { Shape } from "@/lib/triggers/json-schema/schema-shape";
import { type Validator, validatorFor } from "@/lib/triggers/json-schema/validator";

const MAX_PROBLEMS_TOLD = 10;

const prepared = new WeakMap<JsonSchema, { shape: Shape; validate: Validator }>();

function hasDeclaredType(value: Data, { types }: Shape): boolean {
  if (typeof value === "boolean") return types.has("boolean");
  if (typeof value === "number" || typeof value === "bigint" || value instanceof WholeFloat) {
    return types.has("integer") || types.has("number");
  }
  if (isList(value)) return types.has("array");
  return isDict(value) && types.has("object");
}

/** Models often send a number, a list or an object as the JSON text of one. */
function* fromText(text: string, shape: Shape): Work<Data> {
  if (shape.types.size === 0 || shape.types.has("string")) return text;
  try {
    const value = yield* parsingJson(text);
    return hasDeclaredType(value, shape) ? value : text;
  } catch {
    // It stays text, and the validator names the field.
    return text;
  }
}

/** They also send text that looks like a number, such as a postcode, without its quotes. */
function meansText(value: Data, { types }: Shape): boolean {
  if (!types.has("string")) return false;
  if (typeof value === "boolean") return !types.has("boolean");
  if (types.has("number")) return false;
  if (typeof value === "bigint" || value instanceof WholeFloat || Number.isSafeInteger(value)) {
    return !types.has("integer");
  }
  return Number.isFinite(value);
}

function* decodeValue(sent: Data, shape: Shape | undefined): Work<Data> {
  if (!shape) return sent;
  if (meansText(sent, shape)) return stringifyJson(sent);
  const value = typeof sent === "string" ? yield* fromText(sent, shape) : sent;
  if (value instanceof WholeFloat) {
    const wantsInteger = shape.types.has("integer") && !shape.types.has("number");
    return wantsInteger && Number.isSafeInteger(value.value) ? value.value : value;
  }
  if (isList(value)) return yield* decodeItems(value, shape.items());
  if (!isDict(value)) return value;
  const decoded = new DictBuilder();
  const entries: Iterable<[Data, Data]> = value instanceof Map ? value : Object.entries(value);
  for (const [key, item] of entries) {
    decoded.set(key, yield* decodeValue(item, shape.property(key as string)));
    yield;
  }
  return decoded.dict;
}

function* decodeItems(items: readonly Data[], shape: Shape | undefined): Work<Data> {
  if (!shape) return items;
  const decoded: Data[] = [];
  for (const item of items) {
    decoded.push(yield* decodeValue(item, shape));
    yield;
  }
  return decoded;
}

function meansOmitted(name: string, value: Data, shape: Shape): boolean {
  if (value !== null || shape.requires(name)) return false;
  return shape.property(name)?.types.has("null") === false;
}

function unlisted(args: DataRecord, shape: Shape): ErrorDetail[] {
  const [field, ...others] = Object.keys(args).filter((name) => !shape.property(name));
  if (field === undefined) return [];
  const takes = shape.propertyNames().join(", ") || "none";
  return [
    { field, message: `is not an argument of this tool (it takes: ${takes})` },
    ...others.map((other) => ({ field: other, message: "is not an argument either" })),
  ];
}

function* decodeEach(sent: DataRecord, shape: Shape): Work<DataRecord> {
  const decoded: [string, Data][] = [];
  for (const [name, value] of Object.entries(sent)) {
    if (meansOmitted(name, value, shape)) continue;
    decoded.push([name, yield* decodeValue(value, shape.property(name))]);
  }
  return Object.fromEntries(decoded);
}

/**
 * `count = 3` says that the parameter is a number, and not whether it may have a fraction. If it is
 * used as an int, the `5.0` that some models send must arrive as one.
 */
export function withIntsLikeDefaults(
  args: DataRecord,
  parameters: readonly { name: string; annotation?: string | null; default?: Data }[],
): DataRecord {
  const ints = parameters.flatMap(({ name, annotation, default: usual }): [string, number][] => {
    const sent = args[name];
    const isWhole = sent instanceof WholeFloat && Number.isSafeInteger(sent.value);
    return isWhole && !annotation && Number.isSafeInteger(usual) ? [[name, sent.value]] : [];
  });
  return ints.length === 0 ? args : { ...args, ...Object.fromEntries(ints) };
}

/** Brings arguments to their declared types where that can be done, and refuses none. */
export function decodeLeniently(sent: DataRecord, shape: Shape): Promise<DataRecord> {
  return inSlices(decodeEach(sent, shape));
}

/** Brings arguments to their declared types and validates them, or refuses and names each field. */
export async function decodeArguments(tool: ToolDefinition, sent: DataRecord): Promise<DataRecord> {
  const { inputSchema } = tool;
  let ready = prepared.get(inputSchema);
  if (!ready) {
    ready = { validate: await validatorFor(inputSchema), shape: new Shape(inputSchema) };
    prepared.set(inputSchema, ready);
  }
  const { shape, validate } = ready;
  const args = await decodeLeniently(sent, shape);
  const strangers = tool.acceptsUnlisted ? [] : unlisted(args, shape);
  const problems = strangers.length > 0 ? strangers : validate(await inSlices(makingPlain(args)));
  if (problems.length === 0) return args;
  const details = problems.slice(0, MAX_PROBLEMS_TOLD);
  const told = details.map(({ field, message }) => `${field} ${message}`).join("; ");
  throw new PorticoError("invalid_input", `Invalid arguments for ${tool.name}: ${told}.`, {
    details,
  });
}
