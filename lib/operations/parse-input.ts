import type { z } from "zod";
import { type ErrorDetail, PorticoError } from "@/lib/base/errors";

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
