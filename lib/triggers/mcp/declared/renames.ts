// What follows a declared tool, or its script, to a new name.
import {
  respell,
  respellKeys,
  type Respellings,
  respellPersonas,
  type ToolRename,
} from "@/lib/access/identity/follow-rename";
import type { ToolIdentity } from "@/lib/access/identity/patterns";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Transaction } from "@/lib/kernel/db/database";
import type { ScriptRename } from "@/lib/scripts/types";
import type { McpSettings, StoredSettings } from "../settings";
import { declarationSchema, functionKey, functionOf, nameOf } from "./declaration";
import type { NameOwner } from "./registration";
import { targetOf } from "./status";

interface Declared extends ToolIdentity {
  project: string;
  function: string;
}

export interface DeclaredRename extends ToolRename {
  from: Declared;
  to: Declared;
}

/** Tells the audit row what a rename rewrote. */
export type Note = (facts: Record<string, unknown>) => void;

/** Loose, so that a mistake elsewhere in a declaration does not lose its keys. */
const identity = declarationSchema
  .pick({ name: true, project: true, function: true, providerId: true })
  .loose();

/** A later entry with the same name is refused, and so is one that has a built-in tool's. */
function holdersOf({ scripting }: McpSettings, ownerOf: NameOwner): Map<string, Declared> {
  const holders = new Map<string, Declared>();
  for (const entry of scripting.endpoints) {
    const { data } = identity.safeParse(entry);
    if (!data || holders.has(data.name) || ownerOf(data.name)) continue;
    holders.set(data.name, { ...data, providerId: data.providerId ?? data.project });
  }
  return holders;
}

/**
 * A tool is renamed when its name goes and one new name comes for the same function, or when
 * `replacements` says so. A new provider counts too, since `provider:tool` is one of its names.
 */
export function renamesBetween(
  before: McpSettings,
  after: McpSettings,
  ownerOf: NameOwner,
  replacements: Respellings = new Map(),
): DeclaredRename[] {
  const [old, now] = [holdersOf(before, ownerOf), holdersOf(after, ownerOf)];
  const onlyIn = (holders: Map<string, Declared>, other: McpSettings): Declared[] => {
    const names = new Set(other.scripting.endpoints.map(nameOf));
    return [...holders.values()].filter(({ name }) => !names.has(name));
  };
  const [gone, come] = [onlyIn(old, after), onlyIn(now, before)];
  const renamed = gone.flatMap((from) => {
    const alike = (it: Declared): boolean =>
      it.project === from.project && it.function === from.function;
    const told = come.find(({ name }) => name === replacements.get(from.name));
    const isClear = gone.filter(alike).length === 1 && come.filter(alike).length === 1;
    const to = told ?? (isClear ? come.find(alike) : undefined);
    return to ? [{ from, to }] : [];
  });
  const moved = [...old.values()].flatMap((from) => {
    const to = now.get(from.name);
    return to?.project === from.project && to.providerId !== from.providerId ? [{ from, to }] : [];
  });
  return [...renamed, ...moved];
}

type Spelling = (tool: Declared) => string;

const bare: Spelling = ({ name }) => name;
const withProvider: Spelling = ({ providerId, name }) => `${providerId}:${name}`;
const legacyTarget: Spelling = ({ name }) => `scripting/${name}`;

/** Gives the settings to store. The write's topics must include `identity` and `oauth`. */
export async function followRenames(
  tx: Transaction,
  settings: McpSettings,
  renames: readonly DeclaredRename[],
  note?: Note,
): Promise<McpSettings> {
  const spelt = (...ways: Spelling[]): Respellings =>
    new Map(
      renames
        .flatMap(({ from, to }) => ways.map((way) => [way(from), way(to)] as const))
        .filter(([from, to]) => from !== to),
    );
  const tools = spelt(bare, withProvider);
  const keys = await respellKeys(tx, { tools, mutationAllowlist: spelt(targetOf, withProvider) });
  const personas = await respellPersonas(tx, tools, renames);
  const where = { tools: { hasSome: [...tools.keys()] } };
  const grants = await tx.oauthGrant.findMany({ where });
  for (const { id, tools: granted } of grants) {
    await tx.oauthGrant.updateMany({ where: { id }, data: { tools: respell(granted, tools) } });
  }
  const renamed = Object.fromEntries(spelt(withProvider));
  note?.({ renamed, followed_by: { keys, personas, grants: grants.length } });
  const targets = spelt(targetOf, withProvider, legacyTarget);
  return { ...settings, mutationAllowlist: respell(settings.mutationAllowlist, targets) };
}

/** The settings with every function of a script under the script's new name. */
export function withScriptRenamed(
  { settings, scriptIds }: StoredSettings,
  { scriptId, project, from, to }: ScriptRename,
): StoredSettings {
  const newKeys = new Map<string, string>();
  const follow = (entry: unknown): unknown => {
    const reference = functionOf(entry);
    if (reference?.project !== project || reference.script !== from) return entry;
    const key = functionKey(reference);
    if (scriptIds[key] === scriptId) newKeys.set(key, functionKey({ ...reference, script: to }));
    return { ...(entry as object), function: `${to}.${reference.function}` };
  };
  const endpoints = settings.scripting.endpoints.map(follow);

  // Only an administrator's save may bring a declaration to life.
  const taken = new Set(newKeys.values());
  for (const entry of settings.scripting.endpoints) {
    const reference = functionOf(entry);
    if (!reference || !taken.has(functionKey(reference))) continue;
    const message = `The MCP settings already declare ${to}.${reference.function}, which does not exist. An administrator must remove that declaration first.`;
    throw new PorticoError("conflict", message, { details: [{ field: "name", message }] });
  }
  const ids = Object.entries(scriptIds).map(([key, id]) => [newKeys.get(key) ?? key, id] as const);
  return {
    settings: { ...settings, scripting: { ...settings.scripting, endpoints } },
    scriptIds: Object.fromEntries(ids),
  };
}
