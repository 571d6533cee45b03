import type { GatedTool } from "./tool";

/** What an allowlist knows a tool by. */
export type Listable = Pick<GatedTool, "name" | "providerId" | "target" | "legacyTarget">;

/** An entry is a target, a prefix that ends in `/`, or `<providerId>:<tool>`. `null` is no limit. */
export function allowlistAdmits(
  entries: readonly string[] | null | undefined,
  tool: Listable,
): boolean {
  if (!entries) return true;
  return entries.some(
    (entry) =>
      entry === tool.target ||
      entry === `${tool.providerId}:${tool.name}` ||
      (entry.endsWith("/") && tool.target.startsWith(entry)),
  );
}

/** The server's own list also takes a tool's older spelling. */
export function serverListAdmits(
  entries: readonly string[] | null | undefined,
  tool: Listable,
): boolean {
  const byOldName = tool.legacyTarget !== undefined && entries?.includes(tool.legacyTarget);
  return byOldName || allowlistAdmits(entries, tool);
}
