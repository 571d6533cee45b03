/*
 * A schema that was read from a function's signature follows that signature.
 *
 * No flag says where a schema came from, since stored settings and exported folders have none. A
 * schema counts as read from the signature when it is exactly what that reading gives. The save
 * that changes the signature rewrites it, so the settings and an export always hold what is served.
 *
 * A schema that equals the reading of an *earlier* version is less clear. It may have been left
 * behind, or an administrator may have taken out an optional parameter to keep it from callers.
 * So it catches up only when it no longer fits the function, or when the server's copy follows.
 */
import { decodeData } from "@/lib/kernel/data/encoding";
import type { Database, Transaction } from "@/lib/kernel/db/database";
import type { Revisions } from "@/lib/kernel/db/revisions";
import type { Outline } from "@/lib/scripts/sandbox/contract";
import type { ScriptFunction } from "@/lib/scripts/schemas";
import type { Script, Scripts } from "@/lib/scripts/types";
import type { SettingsStore } from "../settings-store";
import { functionOf, nameOf } from "./declaration";
import { calledIn, scriptIdOf } from "./registration";
import { misfits, schemaOf } from "./schema-fit";
import { schemaFromSignature, wasReadFrom } from "./signature";

/** The functions of a script's versions, newest first. */
export async function functionHistory(
  client: Transaction,
  scriptId: string,
  take?: number,
): Promise<ScriptFunction[][]> {
  const versions = await client.scriptVersion.findMany({
    where: { scriptId },
    orderBy: { number: "desc" },
    select: { outline: true },
    take,
  });
  return versions.map(({ outline }) => decodeData<Outline>(outline).functions);
}

function follows(entry: unknown, functions: readonly ScriptFunction[] = []): boolean {
  const [schema, signature] = [schemaOf(entry), calledIn(entry, functions)];
  return schema !== undefined && signature !== undefined && wasReadFrom(schema, signature);
}

function fits(entry: unknown, functions: readonly ScriptFunction[]): boolean {
  const [schema, signature] = [schemaOf(entry), calledIn(entry, functions)];
  return !schema || !signature || misfits(schema, signature).length === 0;
}

function readAgain(entry: unknown, functions: readonly ScriptFunction[] = []): unknown {
  const signature = calledIn(entry, functions);
  if (!signature || follows(entry, functions)) return entry;
  return { ...(entry as object), inputSchema: schemaFromSignature(signature) };
}

interface ImportedTools {
  tools: unknown[];
  /** Those of `tools` whose schemas follow their functions. */
  following: ReadonlySet<unknown>;
  /** The names of those that the folder has as an earlier version gave them. */
  behind: string[];
  /** Reads the schemas that follow once more, when the import has saved its scripts. */
  afterSaves(entries: readonly unknown[]): Promise<unknown[]>;
}

export class SchemaFollower {
  constructor(
    private readonly db: Database,
    private readonly revisions: Revisions,
    private readonly store: SettingsStore,
    private readonly scripts: Scripts,
  ) {}

  /** Runs in the transaction that has just added a version. */
  async afterSave(scriptId: string, tx: Transaction): Promise<void> {
    let versions: ScriptFunction[][] | undefined;
    await this.store.rewrite(tx, async (entry, ownId) => {
      if (ownId !== scriptId || !schemaOf(entry)) return entry;
      const [after, before] = (versions ??= await functionHistory(tx, scriptId, 2));
      return follows(entry, before) ? readAgain(entry, after) : entry;
    });
  }

  /** Mends the schemas that saves under an earlier release left behind. */
  async catchUp(): Promise<void> {
    const stored = await this.store.get();
    const broken = new Set<string | undefined>();
    for (const entry of stored.settings.scripting.endpoints.filter(schemaOf)) {
      const scriptId = scriptIdOf(entry, stored);
      const script = scriptId === undefined ? null : await this.scripts.get(scriptId);
      if (script && !fits(entry, script.version.functions)) broken.add(scriptId);
    }
    if (broken.size === 0) return;
    await this.revisions.write(["settings", "scripts"], (tx) =>
      this.store.rewrite(tx, async (entry, scriptId) => {
        if (scriptId === undefined || !broken.has(scriptId)) return entry;
        const [current = [], ...earlier] = await functionHistory(tx, scriptId);
        const isBehind = !fits(entry, current) && earlier.some((each) => follows(entry, each));
        return isBehind ? readAgain(entry, current) : entry;
      }),
    );
  }

  /**
   * A folder's declarations as an import should take them: editing a script there does not update
   * `tools.json`.
   */
  async forImport(
    wanted: readonly unknown[],
    declared: readonly unknown[],
  ): Promise<ImportedTools> {
    const following = new Set<unknown>();
    const behind: string[] = [];
    const tools: unknown[] = [];
    for (const entry of wanted) {
      const current = await this.scriptOf(entry);
      const functions = current?.version.functions ?? [];
      const isBehind =
        current &&
        !follows(entry, functions) &&
        (!fits(entry, functions) ||
          declared.some((own) => nameOf(own) === nameOf(entry) && follows(own, functions))) &&
        (await functionHistory(this.db.prisma, current.id)).some((each) => follows(entry, each));
      const tool = isBehind ? readAgain(entry, functions) : entry;
      if (isBehind) behind.push(nameOf(entry));
      if (follows(tool, functions)) following.add(tool);
      tools.push(tool);
    }
    const afterSaves = async (entries: readonly unknown[]): Promise<unknown[]> => {
      const read: unknown[] = [];
      for (const entry of entries) {
        const script = following.has(entry) ? await this.scriptOf(entry) : null;
        read.push(readAgain(entry, script?.version.functions));
      }
      return read;
    };
    return { tools, following, behind, afterSaves };
  }

  private async scriptOf(entry: unknown): Promise<Script | null> {
    const reference = schemaOf(entry) && functionOf(entry);
    return reference ? this.scripts.find(reference.project, reference.script) : null;
  }
}
