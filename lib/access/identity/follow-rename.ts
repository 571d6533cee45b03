// Keys, grants and personas know endpoints and tools by name, so a rename has to rewrite them.
import type { Reach } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Transaction } from "@/lib/kernel/db/database";
import { matchesTool, type ToolIdentity } from "./patterns";

/** The new spelling of each entry that changes. */
export type Respellings = ReadonlyMap<string, string>;

export interface ToolRename {
  from: ToolIdentity;
  to: ToolIdentity;
}

/** Gives the very same list when nothing in it changes. */
export function respell<List extends readonly string[] | null>(
  list: List,
  spellings: Respellings,
): List | string[] {
  if (!list?.some((entry) => spellings.has(entry))) return list;
  return [...new Set(list.map((entry) => spellings.get(entry) ?? entry))];
}

/**
 * A write takes its locks before it can know that it renames. It looks beforehand, since locking
 * keys and personas at every write would empty their caches. This is for when that look was stale.
 */
export function renamedMeanwhile(): PorticoError {
  return new PorticoError("conflict", "Someone else changed this in the meantime. Try again.");
}

/** Gives the names of the keys that changed. The write's topics must include `identity`. */
export async function respellKeys(
  tx: Transaction,
  spellings: Partial<Record<keyof Reach, Respellings>>,
): Promise<string[]> {
  const changed: string[] = [];
  for (const key of await tx.apiKey.findMany({ where: { revokedAt: null } })) {
    const before = key.reach as Reach | null;
    if (!before) continue;
    const reach = { ...before };
    const lists = Object.entries(spellings) as [keyof Reach, Respellings][];
    for (const [list, each] of lists) reach[list] = respell(before[list], each);
    if (lists.every(([list]) => reach[list] === before[list])) continue;
    await tx.apiKey.update({ where: { id: key.id }, data: { reach } });
    changed.push(key.name);
  }
  return changed;
}

/** A wildcard that allows is left behind by a new name. One that denies must not be. */
function stillDenying(deny: string[], renames: readonly ToolRename[]): string[] {
  const denies = (tool: ToolIdentity): boolean => deny.some((each) => matchesTool(each, tool));
  return renames
    .filter(({ from, to }) => from.name !== to.name && denies(from) && !denies(to))
    .map(({ to }) => to.name);
}

/** Gives the names of the personas that changed. The write's topics must include `identity`. */
export async function respellPersonas(
  tx: Transaction,
  spellings: Respellings,
  renames: readonly ToolRename[],
): Promise<string[]> {
  const changed: string[] = [];
  for (const { name, allowTools, denyTools } of await tx.persona.findMany()) {
    const allow = respell(allowTools, spellings);
    const deny = respell(denyTools, spellings);
    const added = stillDenying(deny, renames);
    if (allow === allowTools && deny === denyTools && added.length === 0) continue;
    const data = { allowTools: allow, denyTools: [...deny, ...added] };
    await tx.persona.update({ where: { name }, data });
    changed.push(name);
  }
  return changed;
}
