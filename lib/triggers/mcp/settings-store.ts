import { renamedMeanwhile, type Respellings } from "@/lib/access/identity/follow-rename";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Database, Transaction } from "@/lib/kernel/db/database";
import type { Precondition } from "@/lib/kernel/db/precondition";
import type { ConfigCache, Revisions } from "@/lib/kernel/db/revisions";
import type { ScriptRename, Scripts } from "@/lib/scripts/types";
import { SettingsSection } from "@/lib/kernel/settings/settings-section";
import type { TriggerUse } from "@/lib/triggers/trigger";
import { isLive } from "./declared/liveness";
import { kindOf } from "./declared/content-fields";
import { functionKey, functionOf, type FunctionRef, nameOf } from "./declared/declaration";
import { type NameOwner, scriptIdOf } from "./declared/registration";
import { followRenames, type Note, renamesBetween, withScriptRenamed } from "./declared/renames";
import { guardOf } from "./declared/schema-fit";
import { type McpSettings, type StoredSettings, storedSettings } from "./settings";

interface Renaming {
  /** The tools that the caller knows to be renamed. Others are recognised by their function. */
  replacements?: Respellings;
  note?: Note;
}

/** Keeps the MCP settings, and ties each declared function to its script. */
export class SettingsStore {
  private readonly section: SettingsSection<StoredSettings>;
  private readonly cache: ConfigCache<StoredSettings>;

  constructor(
    db: Database,
    private readonly revisions: Revisions,
    private readonly scripts: Scripts,
    private readonly nameOwners: () => NameOwner,
  ) {
    this.section = new SettingsSection("mcp", storedSettings, db.prisma, revisions);
    // Saving a script can rewrite the schemas of its tools.
    this.cache = revisions.cache(["settings", "scripts"], () => this.read(db.prisma), 1);
  }

  get(): Promise<StoredSettings> {
    return this.cache.get("mcp");
  }

  /** For a transaction, inside which `get` must not be used. */
  read(tx: Transaction): Promise<StoredSettings> {
    return this.section.read(tx);
  }

  /** Replaces the whole, and looks for every function that has not been found yet. */
  replace(settings: McpSettings, precondition?: Precondition, note?: Note): Promise<McpSettings> {
    return this.change(() => settings, settings.scripting.endpoints, precondition, { note });
  }

  /**
   * Changes the current settings with no race. Only the functions of `added` are looked for.
   * Whatever names a tool follows it to a new name. `edit` is called twice.
   */
  async change(
    edit: (current: McpSettings) => McpSettings,
    added: unknown[] = [],
    precondition?: Precondition,
    { replacements, note }: Renaming = {},
  ): Promise<McpSettings> {
    const ownerOf = this.nameOwners();
    const mayRename = await this.get()
      .then(({ settings }) => renamesBetween(settings, edit(settings), ownerOf, replacements))
      // A refusal counts only under the lock, after the precondition.
      .then(
        (renames) => renames.length > 0,
        () => true,
      );
    const forRenames = mayRename ? (["identity", "oauth"] as const) : [];
    // The `scripts` topic keeps a save that drops a function from passing this one on the way.
    return this.revisions.write(["settings", "scripts", ...forRenames], async (tx) => {
      await precondition?.(tx);
      const current = await this.section.read(tx);
      let settings = edit(current.settings);
      const renames = renamesBetween(current.settings, settings, ownerOf, replacements);
      if (renames.length > 0) {
        if (!mayRename) throw renamedMeanwhile();
        settings = await followRenames(tx, settings, renames, note);
      }
      const wanted = referencesIn(added);
      const scriptIds: Record<string, string> = {};
      for (const [key, reference] of referencesIn(settings.scripting.endpoints)) {
        // One that was found before is still there: a declared function cannot be dropped.
        const id =
          current.scriptIds[key] ?? (wanted.has(key) ? await this.find(tx, reference) : undefined);
        if (id !== undefined) scriptIds[key] = id;
      }
      await this.section.write(tx, { settings, scriptIds });
      return settings;
    });
  }

  /** For the transaction that renames a script. */
  async followScript(rename: ScriptRename, tx: Transaction): Promise<void> {
    await this.section.write(tx, withScriptRenamed(await this.section.read(tx), rename));
  }

  /** For a write of the caller's own, whose topics include `scripts`. No entry may change its function. */
  async rewrite(
    tx: Transaction,
    edit: (entry: unknown, scriptId: string | undefined) => Promise<unknown>,
  ): Promise<void> {
    const stored = await this.section.read(tx);
    const { scripting } = stored.settings;
    const endpoints: unknown[] = [];
    for (const entry of scripting.endpoints)
      endpoints.push(await edit(entry, scriptIdOf(entry, stored)));
    if (endpoints.every((entry, at) => entry === scripting.endpoints[at])) return;
    const settings = { ...stored.settings, scripting: { ...scripting, endpoints } };
    await this.section.write(tx, { ...stored, settings });
  }

  private async find(tx: Transaction, reference: FunctionRef): Promise<string | undefined> {
    const where = { project: reference.project, name: reference.script };
    const script = await tx.script.findFirst({ where, select: { id: true } });
    try {
      if (script) await this.scripts.requireFunction(tx, script.id, reference.function);
      return script?.id;
    } catch (error) {
      if (error instanceof PorticoError && error.code === "invalid_input") return undefined;
      throw error;
    }
  }

  async uses(scriptIds: readonly string[], client: Transaction): Promise<TriggerUse[]> {
    const stored = await this.section.read(client);
    return stored.settings.scripting.endpoints.flatMap((entry, place): TriggerUse[] => {
      const scriptId = scriptIdOf(entry, stored);
      if (scriptId === undefined || !scriptIds.includes(scriptId)) return [];
      const called = (functionOf(entry) as FunctionRef).function;
      const noun = `MCP ${kindOf(entry)}`;
      return [
        {
          scriptId,
          noun,
          name: nameOf(entry),
          function: called,
          enabled: isLive(stored.settings, place),
          whyNotChanged: guardOf(entry),
        },
      ];
    });
  }
}

function referencesIn(entries: unknown[]): Map<string, FunctionRef> {
  const references = entries.flatMap((entry) => functionOf(entry) ?? []);
  return new Map(references.map((reference) => [functionKey(reference), reference]));
}
