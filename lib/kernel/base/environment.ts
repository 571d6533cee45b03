import { z } from "zod";
import { StartError } from "./errors";

export type Environment = Readonly<Record<string, string | undefined>>;

/** Reads the variables that `shape` names. An empty one counts as unset, as in a Compose file. */
export function readEnvironment<Shape extends z.ZodRawShape>(
  env: Environment,
  shape: Shape,
): z.output<z.ZodObject<Shape>> {
  const values = Object.keys(shape).map((name) => [name, env[name] || undefined]);
  const result = z.object(shape).safeParse(Object.fromEntries(values));
  if (result.success) return result.data;
  const problems = result.error.issues.map((issue) => `${issue.path.join(".")}: ${issue.message}`);
  throw new StartError(problems.join("; "));
}

export const positiveInteger = z.coerce
  .number({ error: "must be a whole number above zero" })
  .int()
  .positive();
