import type { Actor } from "@/lib/kernel/base/actor";
import { matchesTool, type ToolIdentity } from "./patterns";

/** A narrow credential reaches only the endpoints that it lists. */
export function reachesEndpoint({ reach }: Pick<Actor, "reach">, endpoint: string): boolean {
  return !reach || (reach.endpoints?.includes(endpoint) ?? false);
}

/** A narrow credential reaches the tools that it lists, or with only an allowlist, its user's. */
export function reachesTool({ reach }: Pick<Actor, "reach">, tool: ToolIdentity): boolean {
  if (!reach) return true;
  if (reach.tools) return reach.tools.some((pattern) => matchesTool(pattern, tool));
  return reach.endpoints === null;
}
