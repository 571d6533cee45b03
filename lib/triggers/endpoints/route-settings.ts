import { z } from "zod";
import { PathTemplate, templateProblem } from "./path-template";

/** What a request calls, unless its route names another function. */
export const HANDLER = "handle";

const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"] as const;
const MAX_ROUTES = 100;

export const SCHEMA_FIELDS = ["query_schema", "body_schema", "response_schema"] as const;

export const httpMethod = z.string().toUpperCase().pipe(z.enum(METHODS));

export const pathTemplate = z
  .string()
  .max(500)
  .superRefine((template, context) => {
    const message = templateProblem(template);
    if (message) context.addIssue({ code: "custom", message });
  });

export const roleNames = z.array(z.string().min(1).max(100)).max(100);

const jsonSchema = z.record(z.string(), z.unknown(), "Give a JSON Schema, as an object").nullish();

const route = z.strictObject({
  method: httpMethod,
  path: pathTemplate.default(""),
  function: z
    .string()
    .max(200)
    .regex(/^[\p{ID_Start}_]\p{ID_Continue}*$/u, "Give a function's name, such as get_order")
    .default(HANDLER)
    .describe("It takes `req`"),
  allowed_roles: roleNames
    .nullish()
    .describe("The caller needs one of these, as well as one of the binding's"),
  query_schema: jsonSchema.describe("A JSON Schema of the query's parameters, as one object"),
  body_schema: jsonSchema.describe("A JSON Schema of the request's JSON body"),
  response_schema: jsonSchema.describe("A JSON Schema of 2xx answers, for drafts and tests"),
});

export type RouteSettings = z.output<typeof route>;

/** What charts, failures and audit rows call a route, such as `GET /{id}`. */
export function routeName({ method, path }: Pick<RouteSettings, "method" | "path">): string {
  return `${method} ${path.replace(/\/$/, "") || "/"}`;
}

function isRead({ method }: RouteSettings): boolean {
  return method === "GET" || method === "HEAD";
}

/** A request that fits both, when nothing says which should answer it. */
function ambiguityOf(one: RouteSettings, other: RouteSettings): string | undefined {
  const isSameMethod = one.method === other.method;
  if (!isSameMethod && !(isRead(one) && isRead(other))) return undefined;
  const [first, second] = [new PathTemplate(one.path), new PathTemplate(other.path)];
  const shared = first.overlap(second);
  if (shared === undefined) return undefined;
  const [firstWins, secondWins] = [first.isWithin(second), second.isWithin(first)];
  // A HEAD route may have the very path of a GET route, and then takes its HEAD requests.
  const isSettled = isSameMethod ? firstWins !== secondWins : firstWins || secondWins;
  return isSettled ? undefined : shared;
}

export const routeList = z
  .array(route)
  .min(1, "Give at least one route")
  .max(MAX_ROUTES)
  .superRefine((routes, context) => {
    if (routes.length > MAX_ROUTES) return;
    routes.forEach((each, index) => {
      const refuse = (field: string, message: string): void =>
        context.addIssue({ code: "custom", path: [index, field], message });
      if (each.body_schema && isRead(each)) refuse("body_schema", `A ${each.method} has no body`);
      for (const earlier of routes.slice(0, index)) {
        const shared = ambiguityOf(earlier, each);
        if (shared === undefined) continue;
        const pair = `${routeName(earlier)} and ${routeName(each)}`;
        return refuse("path", `${pair} are ambiguous: both fit ${shared}, and neither fits better`);
      }
    });
  });
