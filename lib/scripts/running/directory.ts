import type { z } from "zod";
import { type Actor, isAdmin } from "@/lib/kernel/base/actor";
import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import type { Database, Transaction } from "@/lib/kernel/db/database";
import { containing } from "@/lib/kernel/db/like";
import type { Prisma, Script as ScriptRow } from "@/lib/kernel/db/generated/client";
import type { Precondition } from "@/lib/kernel/db/precondition";
import type { Revisions } from "@/lib/kernel/db/revisions";
import { type Page, toPage } from "@/lib/kernel/operations/schemas";
import { describeUse, type HookList } from "../hooks";
import type * as inputs from "../authoring/inputs";
import type { Checker } from "../authoring/checker";
import { checkName, renameScript } from "../authoring/rename";
import type {
  Loaders,
  PinnedLibrary,
  RenameEffects,
  ScriptDetail,
  ScriptKind,
  ScriptLanguage,
  ScriptStatus,
  ScriptSummary,
} from "../schemas";
import { principalOf, type ScriptStore } from "../store";
import type { Pin } from "../types";
import type { Authority } from "../projects/authority";
import { projectsEditedBy, requireVisibleRow, visibleTo } from "../projects/visibility";

const SCRIPTS_NAMED = 5;
const LOADERS_LISTED = 200;

interface Dependencies {
  db: Database;
  revisions: Revisions;
  store: ScriptStore;
  hooks: HookList;
  authority: Authority;
  checker: Checker;
}

interface LibraryUpdate {
  id: string;
  name: string;
  libraries: PinnedLibrary[];
}

function matching(text: string): Prisma.ScriptWhereInput {
  const part = containing(text);
  return { OR: [{ name: part }, { project: part }, { description: part }] };
}

/** A cursor is the last script's name and id. A name holds no slash. */
function after(cursor: string): Prisma.ScriptWhereInput {
  const [name = "", id = ""] = cursor.split("/");
  return { OR: [{ name: { gt: name } }, { name, id: { gt: id } }] };
}

async function userIdOf(db: Transaction, email: string): Promise<string | undefined> {
  return (await db.user.findUnique({ where: { email: email.trim().toLowerCase() } }))?.id;
}

/** Scripts as their owners, editors and administrators see and manage them, apart from their source. */
export class ScriptDirectory {
  constructor(private readonly parts: Dependencies) {}

  async list(
    actor: Actor,
    input: z.output<typeof inputs.listScripts>,
  ): Promise<Page<ScriptSummary>> {
    const { prisma } = this.parts.db;
    const { name, project, kind, status, q, cursor, limit, owner_email: email } = input;
    const filters = [await visibleTo(prisma, actor), { name, project, kind, status }];
    if (q) filters.push(matching(q));
    if (cursor) filters.push(after(cursor));
    if (email) filters.push({ ownerId: (await userIdOf(prisma, email)) ?? "" });
    const rows = await prisma.script.findMany({
      where: { AND: filters },
      orderBy: [{ name: "asc" }, { id: "asc" }],
      take: limit + 1,
    });
    const page = toPage(rows, limit, (last) => `${last.name}/${last.id}`);
    return { ...page, items: await this.summarize(page.items) };
  }

  /** `number` defaults to the current version. */
  async detail(actor: Actor, id: string, number?: number): Promise<ScriptDetail> {
    const { db, store, authority } = this.parts;
    const row = await requireVisibleRow(db.prisma, actor, id);
    const version = await store.requireVersion(row, number ?? row.version);
    const [summary] = (await this.summarize([row])) as [ScriptSummary];
    return {
      ...summary,
      former_names: row.formerNames,
      version: version.number,
      language: version.language,
      source: version.source,
      functions: [...version.functions],
      libraries: await this.describePins(version.pins),
      runs_as: { email: version.actor.email, roles: [...version.actor.roles] },
      saves_as: { email: actor.email, roles: [...actor.roles] },
      within_reach: await authority.mayUse(actor, id, version.number),
      written_by_another: version.actor.userId !== actor.userId,
    };
  }

  /** Refuses a name that is taken, as the rename would. */
  async renameEffects(actor: Actor, id: string, name: string): Promise<RenameEffects> {
    const { db, checker } = this.parts;
    const script = await this.detail(actor, id);
    if (name !== script.name) await checkName(db.prisma, script.project, name);
    const isLibrary = script.kind === "library";
    return {
      principal: { from: script.principal, to: principalOf({ ...script, name }) },
      uses: script.uses,
      loaders: await this.loaders(actor, id),
      warning: (isLibrary && (await checker.whyNotImportable(name, actor))) || null,
    };
  }

  async update(
    actor: Actor,
    input: z.output<typeof inputs.updateScript>,
    precondition?: Precondition,
  ): Promise<ScriptDetail> {
    const { id, name, description, status, shared, owner_email: email } = input;
    const script = await this.parts.store.requireVisible(actor, id);
    // It would start the script's schedule again.
    if (status === "active" && script.status !== "active") {
      await this.parts.authority.requireUsable(actor, script.version);
    }
    if (email !== undefined && !isAdmin(actor)) {
      throw new PorticoError("forbidden", "Only an administrator changes a script's owner.");
    }
    const isRename = name !== undefined && name !== script.name;
    await this.parts.revisions.write(
      isRename ? ["scripts", "settings"] : ["scripts"],
      async (tx) => {
        const row = await requireVisibleRow(tx, actor, id);
        await precondition?.(tx);
        if (isRename) await renameScript(tx, this.parts.hooks, row, name);
        const ownerId = email === undefined ? undefined : await userIdOf(tx, email);
        if (email !== undefined && !ownerId)
          throw invalidField("owner_email", "There is no such user");
        const maxConcurrentRuns = input.max_concurrent_runs;
        const data = { description, status, shared, ownerId, maxConcurrentRuns };
        await tx.script.update({ where: { id }, data });
      },
    );
    return this.detail(actor, id);
  }

  async delete(actor: Actor, id: string, precondition?: Precondition): Promise<void> {
    const { revisions, store, hooks } = this.parts;
    await store.requireVisible(actor, id);
    await revisions.write(["scripts"], async (tx) => {
      const { name } = await requireVisibleRow(tx, actor, id);
      await precondition?.(tx);
      const loadsIt = { libraryIds: { has: id } };
      const loaders = await tx.script.findMany({
        where: { ...loadsIt, ...(await visibleTo(tx, actor)) },
        orderBy: { name: "asc" },
        take: SCRIPTS_NAMED,
      });
      const users = [
        ...new Set((await hooks.uses([id], tx)).map(describeUse)),
        ...loaders.map((loader) => `the script "${loader.name}"`),
      ];
      // A shared library is loaded by scripts whose names its owner may not see.
      const unnamed = (await tx.script.count({ where: loadsIt })) - loaders.length;
      if (unnamed > 0) users.push(unnamed === 1 ? "another script" : `${unnamed} other scripts`);
      if (users.length > 0) {
        throw new PorticoError(
          "conflict",
          `${name} cannot be deleted: it is used by ${users.join(", ")}.`,
        );
      }
      await hooks.deleting(id, tx);
      await tx.script.delete({ where: { id } });
    });
  }

  /** For the transaction that deletes a user. */
  async refuseIfOwner(tx: Transaction, user: { id: string; email: string }): Promise<void> {
    const where = { ownerId: user.id };
    const owned = await tx.script.findMany({
      where,
      orderBy: { name: "asc" },
      take: SCRIPTS_NAMED,
    });
    if (owned.length === 0) return;
    const names = owned.map(({ name }) => name).join(", ");
    const message = `${user.email} owns scripts, such as ${names}. Transfer or delete them first, or disable the user.`;
    throw new PorticoError("conflict", message);
  }

  /** The scripts whose current version loads this one, directly or through another library. */
  async loaders(actor: Actor, id: string): Promise<Loaders> {
    const { db, store } = this.parts;
    await store.requireVisible(actor, id);
    const loadsIt = { libraryIds: { has: id } };
    const rows = await db.prisma.script.findMany({
      where: { AND: [loadsIt, await visibleTo(db.prisma, actor)] },
      orderBy: { name: "asc" },
      take: LOADERS_LISTED,
    });
    const versions = await db.prisma.scriptVersion.findMany({
      where: { OR: rows.map((row) => ({ scriptId: row.id, number: row.version })) },
      select: { scriptId: true, pins: true },
    });
    const pins = new Map(versions.map((each) => [each.scriptId, each.pins as Pin[]]));
    const items = rows.map((row) => ({
      id: row.id,
      name: row.name,
      loads_version: pins.get(row.id)?.find(({ scriptId }) => scriptId === id)?.version ?? null,
    }));
    const total = await db.prisma.script.count({ where: loadsIt });
    return { items, others: Math.max(0, total - items.length) };
  }

  async libraryUpdates(actor: Actor): Promise<LibraryUpdate[]> {
    const projects = await projectsEditedBy(this.parts.db.prisma, actor);
    const loaders = await this.parts.db.prisma.$queryRaw<
      { id: string; name: string; pins: Pin[] }[]
    >`
      SELECT script.id, script.name, version.pins
      FROM scripts script
      JOIN script_versions version ON version.script_id = script.id AND version.number = script.version
      WHERE cardinality(script.library_ids) > 0
        AND (${isAdmin(actor)} OR script.owner_id = ${actor.userId}
          OR script.project = ANY(${projects}::text[]))
      ORDER BY script.name`;
    const updates: LibraryUpdate[] = [];
    for (const { id, name, pins } of loaders) {
      const libraries = (await this.describePins(pins)).filter(
        (pin) => pin.latest_version > pin.version,
      );
      if (libraries.length > 0) updates.push({ id, name, libraries });
    }
    return updates;
  }

  private async describePins(pins: readonly Pin[]): Promise<PinnedLibrary[]> {
    const libraries = await Promise.all(pins.map(({ scriptId }) => this.parts.store.get(scriptId)));
    return pins.map(({ name, scriptId, version }, index) => ({
      name,
      script_id: scriptId,
      version,
      // One that has become a script has no newer version that a loader could take.
      latest_version:
        libraries[index]?.kind === "library" ? libraries[index].version.number : version,
      latest_author_email: libraries[index]?.version.actor.email ?? "",
    }));
  }

  private async summarize(rows: readonly ScriptRow[]): Promise<ScriptSummary[]> {
    const { prisma } = this.parts.db;
    const uses = await this.parts.hooks.uses(
      rows.map((row) => row.id),
      prisma,
    );
    const owners = await prisma.user.findMany({
      where: { id: { in: [...new Set(rows.map((row) => row.ownerId))] } },
      select: { id: true, email: true },
    });
    return rows.map((row) => ({
      id: row.id,
      name: row.name,
      project: row.project,
      description: row.description,
      kind: row.kind as ScriptKind,
      language: row.language as ScriptLanguage,
      status: row.status as ScriptStatus,
      shared: row.shared,
      max_concurrent_runs: row.maxConcurrentRuns,
      version: row.version,
      principal: principalOf(row),
      owner_id: row.ownerId,
      owner_email: owners.find((owner) => owner.id === row.ownerId)?.email ?? null,
      uses: uses
        .filter((use) => use.scriptId === row.id)
        .map(({ scriptId, noun, takesRequest, whyNotChanged, ...use }) => use),
      created_at: row.createdAt.toISOString(),
      updated_at: row.updatedAt.toISOString(),
    }));
  }
}
