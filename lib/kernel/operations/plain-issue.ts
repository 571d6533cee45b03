import type { z } from "zod";

type Issue = z.core.$ZodRawIssue;

const TYPES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  tuple: "a list",
  object: "an object",
  record: "an object",
};

const FORMATS: Record<string, string> = {
  email: "an email address, such as name@example.com",
  url: "a whole address, such as https://example.com",
  datetime: "a time with its zone, such as 2030-01-31T09:00:00Z",
  date: "a date, such as 2030-01-31",
  uuid: "an id in the form of a UUID",
};

function counted(origin: string, limit: number | bigint): string | undefined {
  const [one, many] = origin === "string" ? ["character", "characters"] : ["entry", "entries"];
  if (origin !== "string" && origin !== "array") return undefined;
  return `${limit.toLocaleString("en-US")} ${Number(limit) === 1 ? one : many}`;
}

function oneOf(values: readonly unknown[]): string {
  const listed = values.map((value) => JSON.stringify(value)).join(", ");
  return values.length === 1 ? `Must be ${listed}` : `Must be one of ${listed}`;
}

/** What a person reads when a schema has no message of its own. Zod's are written for programmers. */
export function plainIssue(issue: Issue): string | undefined {
  if (issue.input === undefined) return "This field is required";
  switch (issue.code) {
    case "invalid_type":
      return `Must be ${TYPES[issue.expected] ?? issue.expected}`;
    case "too_small": {
      const { origin, minimum, inclusive, exact } = issue;
      const size = counted(origin, minimum);
      if (size && exact) return `Must have exactly ${size}`;
      if (size) return Number(minimum) === 1 ? "Must not be empty" : `Must have at least ${size}`;
      return `Must be ${inclusive ? "at least" : "more than"} ${minimum.toLocaleString("en-US")}`;
    }
    case "too_big": {
      const { origin, maximum, inclusive, exact } = issue;
      const size = counted(origin, maximum);
      if (size) return `Must have ${exact ? "exactly" : "at most"} ${size}`;
      return `Must be ${inclusive ? "at most" : "less than"} ${maximum.toLocaleString("en-US")}`;
    }
    case "invalid_value":
      return oneOf(issue.values);
    case "invalid_format":
      return FORMATS[issue.format]
        ? `Must be ${FORMATS[issue.format]}`
        : "Holds a character that is not allowed here, or lacks a part";
    case "invalid_union":
      return Array.isArray(issue.options) && issue.options.length > 0
        ? oneOf(issue.options)
        : "Is in none of the forms that this field takes";
    case "invalid_key":
      return issue.issues[0]?.message;
    default:
      return "This value is not allowed here";
  }
}
