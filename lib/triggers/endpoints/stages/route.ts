import { Refusal } from "@/lib/scripts/activity/refusal";
import type { PathTemplate } from "../path-template";

export const MOUNT = "/endpoints";

export type PathParameters = [name: string, value: string][];

/** Splits `/endpoints/orders/42` into `orders` and `/42`. */
export function splitPath(path: string): { name: string; rest: string } {
  const start = MOUNT.length + 1;
  const slash = path.indexOf("/", start);
  if (slash < 0) return { name: path.slice(start), rest: "" };
  return { name: path.slice(start, slash), rest: path.slice(slash) };
}

export function checkMethod(allowed: readonly string[], method: string): void {
  if (allowed.includes(method)) return;
  throw new Refusal("method_not_allowed", `It answers ${allowed.join(", ")}, and not ${method}.`);
}

export function matchPath(template: PathTemplate, rest: string): PathParameters {
  let parameters: PathParameters | undefined;
  try {
    parameters = template.match(rest);
  } catch {
    throw new Refusal("malformed_path", "The path has a % escape that is not valid UTF-8.");
  }
  if (parameters) return parameters;
  const expected = template.text ? `fit ${template.text}` : "end at the endpoint's name";
  throw new Refusal("path_mismatch", `The path does not ${expected}.`);
}
