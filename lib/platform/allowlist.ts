import type { GatedTool } from "./tool";

/** An entry is a target, a prefix that ends in `/`, or `<providerId>:<tool>`. `null` is no limit. */
export function allowlistAdmits(
  entries: readonly string[] | null | undefined,
  tool: GatedTool,
): boolean {
  if (!entries) return true;
  return entries.some(
    (entry) =>
      entry === tool.target ||
      entry === `${tool.providerId}:${tool.name}` ||
      (entry.endsWith("/") && tool.target.startsWith(entry)),
  );
}
