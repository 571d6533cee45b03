import { LRUCache } from "lru-cache";
import type { Actor } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import { decodeData } from "@/lib/kernel/data/encoding";
import type { Database, Transaction } from "@/lib/kernel/db/database";
import type { Script as ScriptRow } from "@/lib/kernel/db/generated/client";
import type { ConfigCache, Revisions } from "@/lib/kernel/db/revisions";
import { defines, signatureOf } from "./running/entry-points";
import { isLarge, programOf, versionKey } from "./running/program";
import type { Outline } from "./sandbox/contract";
import {
  DEFAULT_PROJECT,
  type ScriptKind,
  type ScriptLanguage,
  type ScriptStatus,
} from "./schemas";
import type { Editors, Pin, Script, ScriptVersion } from "./types";
import { assertVisible, editorsOf } from "./projects/visibility";

const CACHED_SOURCE_CHARACTERS = 64 * 1024 * 1024;
const VERSION_OVERHEAD = 2_000;

type Named = Pick<Script, "id" | "name" | "project">;

/** Names a script among all projects. */
export function pathOf({ project, name }: Pick<Script, "project" | "name">): string {
  return `${project}/${name}`;
}

export function principalOf({ project, name }: Pick<Script, "project" | "name">): string {
  return project === DEFAULT_PROJECT ? `script:${name}` : `script:${project}/${name}`;
}

/** Reads scripts and their versions, from memory whenever that is exact. */
export class ScriptStore {
  private readonly byId: ConfigCache<Script | null>;
  private readonly byName: ConfigCache<Script | null>;
  private readonly byFormerName: ConfigCache<Script | null>;
  private readonly editors: ConfigCache<Editors>;
  /** A version never changes, but restoring a backup can give its number to another. */
  private readonly versions = new LRUCache<string, ScriptVersion>({
    maxSize: CACHED_SOURCE_CHARACTERS,
    sizeCalculation: (version) => version.source.length + VERSION_OVERHEAD,
  });

  constructor(
    private readonly db: Database,
    revisions: Revisions,
  ) {
    const { script } = db.prisma;
    revisions.subscribe(["scripts"], () => this.versions.clear());
    this.editors = revisions.cache(["scripts"], (project) => editorsOf(db.prisma, project));
    this.byId = revisions.cache(["scripts"], async (id) =>
      this.withVersion(await script.findUnique({ where: { id } })),
    );
    this.byName = revisions.cache(["scripts"], async (key) => {
      const [project, name] = JSON.parse(key) as [string, string];
      const where = { project_name: { project, name } };
      return this.withVersion(await script.findUnique({ where }));
    });
    this.byFormerName = revisions.cache(["scripts"], async (key) => {
      const [project, name] = JSON.parse(key) as [string, string];
      const where = { project, kind: "library", formerNames: { has: name } };
      return this.withVersion(await script.findFirst({ where, orderBy: { createdAt: "asc" } }));
    });
  }

  get(scriptId: string): Promise<Script | null> {
    return this.byId.get(scriptId);
  }

  find(project: string, name: string): Promise<Script | null> {
    return this.byName.get(JSON.stringify([project, name]));
  }

  /** The library that had this name before it was renamed. */
  findFormer(project: string, name: string): Promise<Script | null> {
    return this.byFormerName.get(JSON.stringify([project, name]));
  }

  async requireVisible(actor: Actor, scriptId: string): Promise<Script> {
    return assertVisible(actor, await this.get(scriptId));
  }

  async version(scriptId: string, number: number): Promise<ScriptVersion | null> {
    const script = await this.get(scriptId);
    return script && this.versionOf(script, number);
  }

  async requireVersion(script: Named, number: number): Promise<ScriptVersion> {
    const version = await this.versionOf(script, number);
    if (!version) throw new PorticoError("not_found", `${script.name} has no version ${number}.`);
    return version;
  }

  async requireFunction(
    tx: Transaction,
    scriptId: string,
    name: string,
    { takesRequest = false } = {},
  ): Promise<void> {
    const current = await tx.scriptVersion.findFirst({
      where: { scriptId },
      orderBy: { number: "desc" },
      select: { outline: true, script: { select: { name: true, kind: true } } },
    });
    if (!current) throw new PorticoError("not_found", "There is no such script.");
    if (defines(decodeData<Outline>(current.outline).functions, name, takesRequest)) return;
    const { script } = current;
    const problem =
      script.kind === "library" && (!takesRequest || name === "handle")
        ? "is a library: it does not define"
        : "does not define";
    throw new PorticoError(
      "invalid_input",
      `${script.name} ${problem} ${signatureOf(name, takesRequest)}.`,
    );
  }

  private async withVersion(row: ScriptRow | null): Promise<Script | null> {
    const version = row && (await this.versionOf(row, row.version));
    if (!version) return null;
    const { id, name, formerNames, project, description, ownerId, shared } = row;
    const status = row.status as ScriptStatus;
    const kind = row.kind as ScriptKind;
    const editors = await this.editors.get(project);
    return {
      id,
      name,
      formerNames,
      project,
      description,
      status,
      kind,
      ownerId,
      editors,
      shared,
      version,
    };
  }

  private async versionOf(script: Named, number: number): Promise<ScriptVersion | null> {
    const { id: scriptId, name } = script;
    // The name is part of the program, and a renamed library is loaded under several.
    const key = `${versionKey(scriptId, number)}:${name}`;
    const known = this.versions.get(key);
    if (known) return known;
    const row = await this.db.prisma.scriptVersion.findUnique({
      where: { scriptId_number: { scriptId, number } },
    });
    if (!row) return null;

    const pins = row.pins as Pin[];
    const outline = decodeData<Outline>(row.outline);
    const language = row.language as ScriptLanguage;
    const libraries = await this.pinnedVersions(script.project, pins);
    const linked = { name, language, source: row.source, libraries };
    const content = programOf(linked);
    const version: ScriptVersion = {
      ...linked,
      scriptId,
      number,
      outline,
      pins,
      byEditor: row.byEditor,
      functions: outline.functions,
      program: { key: `${key}:${row.createdAt.getTime()}`, content, large: isLarge(content) },
      actor: {
        principal: principalOf(script),
        authType: "script",
        userId: row.authorId,
        email: row.authorEmail,
        roles: row.authorRoles,
      },
    };
    this.versions.set(key, version);
    return version;
  }

  /** One at a time, so that a library which several of them load is read once. */
  private async pinnedVersions(project: string, pins: readonly Pin[]): Promise<ScriptVersion[]> {
    const versions: ScriptVersion[] = [];
    for (const { scriptId, name, version } of pins) {
      const library = await this.versionOf({ id: scriptId, name, project }, version);
      if (library) versions.push(library);
    }
    return versions;
  }
}
