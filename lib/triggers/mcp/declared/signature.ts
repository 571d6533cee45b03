import { isDeepStrictEqual } from "node:util";
import { PorticoError } from "@/lib/kernel/base/errors";
import { type Data, type DataRecord, WholeFloat } from "@/lib/kernel/data/data";
import { isDict, isList } from "@/lib/kernel/data/dict";
import { toPlain } from "@/lib/kernel/data/json";
import type { ScriptFunction } from "@/lib/scripts/schemas";
import { annotationSchema, type Schema } from "@/lib/triggers/json-schema/annotations";

type Parameter = ScriptFunction["parameters"][number];

function defaultSchema(value: Data | undefined): Schema {
  if (typeof value === "string" || typeof value === "boolean") return { type: typeof value };
  // `amount = 0` is how people write a default for any number. Only `: int` rules out a fraction.
  if (typeof value === "bigint" || typeof value === "number" || value instanceof WholeFloat)
    return { type: "number" };
  if (isList(value)) return { type: "array", items: {} };
  return isDict(value) ? { type: "object" } : {};
}

/** The docstring's line for a parameter, written as `name: text` or `:param name: text`. */
function describedIn(doc: string | null, name: string): string | undefined {
  for (const line of (doc ?? "").split("\n")) {
    const [, subject, text] = /^(?::param )?(\w+)(?: \([^)]*\))?: +(\S.*)$/.exec(line.trim()) ?? [];
    if (subject === name) return text;
  }
  return undefined;
}

export function namedParameters({ parameters }: ScriptFunction): Parameter[] {
  return parameters.filter(({ kind }) => kind === "normal" || kind === "keyword_only");
}

export function takesAny({ parameters }: ScriptFunction): boolean {
  return parameters.some(({ kind }) => kind === "kwargs");
}

/** An input schema from what a signature says: annotations, literal defaults and the docstring. */
export function schemaFromSignature(signature: ScriptFunction, { defaults = true } = {}): Schema {
  const parameters = namedParameters(signature);
  const properties = parameters.map(({ name, annotation, default: value }): [string, Schema] => {
    const description = describedIn(signature.doc, name);
    return [
      name,
      {
        ...(annotation ? annotationSchema(annotation) : defaultSchema(value)),
        ...(description && { description }),
        ...(defaults && value != null && typeof value !== "bigint" && { default: toPlain(value) }),
      },
    ];
  });
  const required = parameters.filter((each) => each.required).map(({ name }) => name);
  return {
    type: "object",
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
  };
}

/** Release 0.1.0 read `count = 1` as `count: int = 1`, and its readings are still stored. */
function withIntsAnnotated(signature: ScriptFunction): ScriptFunction {
  const parameters = signature.parameters.map((each) => {
    const isInt = typeof each.default === "bigint" || Number.isInteger(each.default);
    return isInt && !each.annotation ? { ...each, annotation: "int" } : each;
  });
  return { ...signature, parameters };
}

/** Whether a stored schema is just what this signature says, with nothing written by hand. */
export function wasReadFrom(schema: Schema, signature: ScriptFunction): boolean {
  const asStored = (value: Schema): unknown => JSON.parse(JSON.stringify(value));
  return [signature, withIntsAnnotated(signature)].some((each) =>
    isDeepStrictEqual(asStored(schema), asStored(schemaFromSignature(each))),
  );
}

/** What is advertised when a declaration has no schema. Nobody has reviewed it, so it quotes no code. */
export function impliedSchema(signature: ScriptFunction | undefined): Schema {
  if (!signature) return { type: "object", additionalProperties: true };
  const schema = schemaFromSignature(signature, { defaults: false });
  return { ...schema, additionalProperties: takesAny(signature) };
}

/** An argument that does not fit is the caller's mistake, to be named, and not the script's failure. */
export function checkAgainstSignature(
  tool: string,
  signature: ScriptFunction,
  args: DataRecord,
): void {
  const parameters = namedParameters(signature);
  const names = parameters.map(({ name }) => name);
  const stranger = takesAny(signature)
    ? undefined
    : Object.keys(args).find((name) => !names.includes(name));
  const missing = parameters.find(({ name, required }) => required && !Object.hasOwn(args, name));
  const problem =
    stranger === undefined
      ? missing && `${missing.name} is required`
      : `${stranger} is not an argument of this tool (it takes: ${names.join(", ") || "none"})`;
  if (problem)
    throw new PorticoError("invalid_input", `Invalid arguments for ${tool}: ${problem}.`);
}
