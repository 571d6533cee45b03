import type { z } from "zod";
import { type ErrorDetail, invalidField, PorticoError } from "@/lib/base/errors";
import type { Operation } from "./operation";

function detailsOf(issue: z.core.$ZodIssue): ErrorDetail[] {
  if (issue.code !== "unrecognized_keys") {
    return [{ field: issue.path.join("."), message: issue.message }];
  }
  return issue.keys.map((key) => ({
    field: [...issue.path, key].join("."),
    message: "There is no such field",
  }));
}

function nameMissingField(issue: z.core.$ZodRawIssue): string | undefined {
  return issue.input === undefined ? "This field is required" : undefined;
}

/** Parses an input, or refuses it and names each field that is wrong. */
export function parseInput<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
): z.output<Schema> {
  const result = schema.safeParse(input, { error: nameMissingField });
  if (result.success) return result.data;
  const details = result.error.issues.flatMap(detailsOf);
  const lines = details.map(({ field, message }) => (field ? `${field}: ${message}` : message));
  throw new PorticoError("invalid_input", lines.join("; "), { details });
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
  { input: schema, exactFields = [] }: Pick<Operation, "input" | "exactFields">,
  input: Record<string, unknown>,
): unknown {
  const textFields = Object.entries(input).filter(([name]) => !exactFields.includes(name));
  const path = pathToNul(Object.fromEntries(textFields));
  if (path) throw invalidField(path.join("."), "Holds a NUL character (U+0000)");
  return parseInput(schema, input);
}
