import type { z } from "zod";
import { type ErrorDetail, invalidField, PorticoError } from "@/lib/kernel/base/errors";
import type { Operation, RouteKey } from "./operation";
import { plainIssue } from "./plain-issue";

const MAX_NULLS = 32;

function detailsOf(issue: z.core.$ZodIssue): ErrorDetail[] {
  if (issue.code !== "unrecognized_keys") {
    return [{ field: issue.path.join("."), message: issue.message }];
  }
  return issue.keys.map((key) => ({
    field: [...issue.path, key].join("."),
    message: "There is no such field",
  }));
}

/** Parses an input, or refuses it and names each field that is wrong. */
export function parseInput<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
): z.output<Schema> {
  const result = schema.safeParse(input, { error: plainIssue });
  if (result.success) return result.data;
  const details = result.error.issues.flatMap(detailsOf);
  const lines = details.map(({ field, message }) => (field ? `${field}: ${message}` : message));
  throw new PorticoError("invalid_input", lines.join("; "), { details });
}

/** A copy of `value` without the field at `path`, if that field is null. */
function withoutNullAt(value: unknown, [key, ...rest]: readonly PropertyKey[]): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  if (typeof key !== "string" || !Object.hasOwn(value, key)) return value;
  const { [key]: field, ...others } = value as Record<string, unknown>;
  return field === null ? others : { ...value, [key]: withoutNullAt(field, rest) };
}

/**
 * As `parseInput`, but a null that the schema has no meaning for counts as a field left out, since
 * that is how clients in many languages write one.
 */
export function parseIgnoringNulls<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
): z.output<Schema> {
  const result = schema.safeParse(input, { reportInput: true });
  if (result.success) return result.data;
  // Each removal copies its object, so a body of thousands of nulls is not indulged.
  const nulls = result.error.issues.filter((issue) => issue.input === null).slice(0, MAX_NULLS);
  return parseInput(
    schema,
    nulls.reduce((rest, { path }) => withoutNullAt(rest, path), input),
  );
}

function pathToNul(value: unknown): string[] | undefined {
  if (typeof value === "string") return value.includes("\0") ? [] : undefined;
  if (typeof value !== "object" || value === null) return undefined;
  for (const [key, item] of Object.entries(value)) {
    const path = key.includes("\0") ? [] : pathToNul(item);
    if (path) return [key, ...path];
  }
  return undefined;
}

/** PostgreSQL cannot store a NUL in text. Script data may hold one, since it is stored encoded. */
export function parseOperationInput(
  route: RouteKey,
  { input: schema, exactFields = [] }: Pick<Operation, "input" | "exactFields">,
  input: Record<string, unknown>,
): unknown {
  const textFields = Object.entries(input).filter(([name]) => !exactFields.includes(name));
  const path = pathToNul(Object.fromEntries(textFields));
  if (path) throw invalidField(path.join("."), "Holds a NUL character (U+0000)");
  // In a PATCH, null may as well mean "clear it", and a guess would hide that nothing was cleared.
  return route.startsWith("PATCH ") ? parseInput(schema, input) : parseIgnoringNulls(schema, input);
}
