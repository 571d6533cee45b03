import { Refusal } from "@/lib/scripts/activity/refusal";
import type { Actor } from "@/lib/kernel/base/actor";
import { holdsOneOf } from "../binding";
import type { PathTemplate } from "../path-template";
import type { Route } from "../router";

export const MOUNT = "/endpoints";

export type PathParameters = [name: string, value: string][];

/** Splits `/endpoints/orders/42` into `orders` and `/42`. */
export function splitPath(path: string): { name: string; rest: string } {
  const start = MOUNT.length + 1;
  const slash = path.indexOf("/", start);
  if (slash < 0) return { name: path.slice(start), rest: "" };
  return { name: path.slice(start, slash), rest: path.slice(slash) };
}

export function wrongMethod(allowed: readonly string[], method: string): Refusal {
  return new Refusal("method_not_allowed", `It answers ${allowed.join(", ")}, and not ${method}.`);
}

export function checkMethod(allowed: readonly string[], method: string): void {
  if (!allowed.includes(method)) throw wrongMethod(allowed, method);
}

export function checkRouteRoles({ name, allowedRoles }: Route, actor: Actor | undefined): void {
  if (actor && holdsOneOf(allowedRoles, actor)) return;
  const detail = `${actor?.email ?? "The caller"} holds none of the roles allowed for ${name}.`;
  throw new Refusal("role_not_allowed", detail);
}

/** Undefined when the path does not fit. */
export function tryPath(template: PathTemplate, rest: string): PathParameters | undefined {
  try {
    return template.match(rest);
  } catch {
    throw new Refusal("malformed_path", "The path has a % escape that is not valid UTF-8.");
  }
}

export function matchPath(template: PathTemplate, rest: string): PathParameters {
  const parameters = tryPath(template, rest);
  if (parameters) return parameters;
  const expected = template.text ? `fit ${template.text}` : "end at the endpoint's name";
  throw new Refusal("path_mismatch", `The path does not ${expected}.`);
}
