// Whether the calls that a declaration's schema admits are calls that its function takes.
import { isObject } from "@/lib/kernel/data/objects";
import type { ScriptFunction } from "@/lib/scripts/schemas";
import type { ScriptUse } from "@/lib/scripts/types";
import { Shape } from "@/lib/triggers/json-schema/schema-shape";
import type { JsonSchema } from "../core/entries";
import { kindOf, whyUriCannotCall } from "./content-fields";
import { namedParameters, takesAny, wasReadFrom } from "./signature";

export const DRY_RUN = "dryRun";

interface Misfit {
  /** Follows "the schema". */
  problem: string;
  /** No call at all can succeed. Otherwise only those with one optional argument fail. */
  isFatal: boolean;
}

export function schemaOf(entry: unknown): JsonSchema | undefined {
  return isObject(entry) && isObject(entry.inputSchema) ? entry.inputSchema : undefined;
}

function listedIn(schema: JsonSchema): string[] | undefined {
  try {
    return new Shape(schema).propertyNames();
  } catch (error) {
    // A `$ref` that cannot be decoded, for which the declaration is refused on its own.
    if (error instanceof URIError) return undefined;
    throw error;
  }
}

export function misfits(schema: JsonSchema, signature: ScriptFunction): Misfit[] {
  const listed = listedIn(schema);
  if (!listed) return [];
  const parameters = namedParameters(signature);
  const missing = parameters.filter(({ name, required }) => required && !listed.includes(name));
  const strangers = takesAny(signature)
    ? []
    : listed.filter((name) => !parameters.some((parameter) => parameter.name === name));
  return [
    ...missing.map(({ name }) => ({
      problem: `does not list ${name}, which ${signature.name}() requires`,
      isFatal: true,
    })),
    ...strangers.map((name) => ({
      problem: `lists ${name}, which ${signature.name}() does not take`,
      isFatal: [schema.required].flat().includes(name),
    })),
  ];
}

/** Why no call can satisfy both the schema and the function, if none can. */
export function whyUncallable(schema: JsonSchema, signature: ScriptFunction): string | undefined {
  const fatal = misfits(schema, signature).find(({ isFatal }) => isFatal);
  return fatal && `No call could succeed, because the schema ${fatal.problem}`;
}

export function guardOf(entry: unknown): ScriptUse["whyNotChanged"] {
  return (before, after) => whyNotChanged(entry, before, after);
}

/** What a save would break in a tool. What was broken before stops no save. */
function whyNotChanged(
  entry: unknown,
  before: ScriptFunction,
  after: ScriptFunction,
): string | undefined {
  if (kindOf(entry) !== "tool") {
    return whyUriCannotCall(entry, before) ? undefined : whyUriCannotCall(entry, after);
  }
  const schema = schemaOf(entry);
  if (!schema || wasReadFrom(schema, before)) {
    // With no schema, an optional one is only never passed. A schema that listed it would be refused.
    const clashes = (signature: ScriptFunction): boolean =>
      namedParameters(signature).some((each) => each.name === DRY_RUN && (schema || each.required));
    return clashes(after) && !clashes(before)
      ? `Portico keeps the argument ${DRY_RUN} for itself, so give that parameter another name.`
      : undefined;
  }
  const known = misfits(schema, before).map(({ problem }) => problem);
  const added = misfits(schema, after).find(({ problem }) => !known.includes(problem));
  return (
    added &&
    `Its hand-written schema ${added.problem}. Keep the parameters that the schema lists and ` +
      "give new ones a default, or have an administrator change or empty the schema."
  );
}
