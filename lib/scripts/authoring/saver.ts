import type { z } from "zod";
import { type Actor, isAdmin } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import { encodeData } from "@/lib/kernel/data/encoding";
import type { Database, Transaction } from "@/lib/kernel/db/database";
import type { Prisma } from "@/lib/kernel/db/generated/client";
import type { Precondition } from "@/lib/kernel/db/precondition";
import type { Revisions } from "@/lib/kernel/db/revisions";
import {
  breakages,
  type Checked,
  type Checker,
  type Proposal,
  proposalFor,
  refuseErrors,
} from "./checker";
import type { ScriptDirectory } from "../running/directory";
import { kindOf } from "../running/entry-points";
import type { HookList } from "../hooks";
import type * as inputs from "./inputs";
import { loadedVersions, pinsOf } from "./libraries";
import { closureOf } from "../running/program";
import type { Recordings } from "./recordings";
import { checkName } from "./rename";
import type { Finding, SavedScript } from "../schemas";
import { pathOf, type ScriptStore } from "../store";
import { type Tester, testFailures, type TestRun } from "./tester";
import type { Script, ScriptVersion } from "../types";
import { describeLibraryChange, droppedTests, libraryMoves } from "../version-changes";
import type { Authority } from "../projects/authority";
import { requireVisibleRow } from "../projects/visibility";

interface Dependencies {
  db: Database;
  revisions: Revisions;
  store: ScriptStore;
  hooks: HookList;
  checker: Checker;
  tester: Tester;
  recordings: Recordings;
  directory: ScriptDirectory;
  authority: Authority;
}

interface Approved extends Checked {
  tests: TestRun;
}

/** What a version records beside its source. */
interface Remarks {
  message?: string;
  restoredFrom?: number;
  adoptedFrom?: Actor;
}

function refuseStale(baseVersion: number | undefined, current: number): void {
  if (baseVersion === undefined || baseVersion === current) return;
  throw new PorticoError(
    "conflict",
    `The script is at version ${current}, and this edit was made from version ${baseVersion}. Read the newer source and apply the edit to it.`,
  );
}

/** What a restore takes back, beyond the code that it was asked for. */
function undone(current: ScriptVersion, restored: ScriptVersion): Finding[] {
  return [
    ...droppedTests(current.functions, restored.functions).map((name) => `${name} is dropped`),
    ...libraryMoves(loadedVersions(current.pins), loadedVersions(restored.pins)).map(
      describeLibraryChange,
    ),
  ].map((change) => ({ severity: "warning", line: 1, column: 1, message: `${change}.` }));
}

function versionRow(
  actor: Actor,
  approved: Approved,
  number: number,
  message: string | undefined,
): Prisma.ScriptVersionCreateWithoutScriptInput {
  return {
    number,
    message: message || null,
    language: approved.language,
    source: approved.source,
    outline: encodeData(approved.outline),
    pins: pinsOf(approved.libraries),
    authorId: actor.userId,
    authorEmail: actor.email,
    authorRoles: [...actor.roles],
    usesRecorded: true,
  };
}

/** What a script's row repeats of its current version. Its libraries must all still exist. */
async function currentFields(
  tx: Transaction,
  { outline, language, libraries }: Approved,
  version: number,
): Promise<Pick<Prisma.ScriptCreateInput, "version" | "kind" | "language" | "libraryIds">> {
  const libraryIds = [...new Set(closureOf(libraries).map(({ scriptId }) => scriptId))];
  const found = libraryIds.length && (await tx.script.count({ where: { id: { in: libraryIds } } }));
  if (found < libraryIds.length) {
    throw new PorticoError("conflict", "A library that this source loads has been deleted.");
  }
  return { version, language, libraryIds, kind: kindOf(outline.functions) };
}

/**
 * Makes versions. Compiling and testing happen first, with no lock held. Whatever another writer
 * could have changed meanwhile is checked inside the transaction.
 */
export class Saver {
  private readonly trusted = new Map<string, TestRun>();

  constructor(private readonly parts: Dependencies) {}

  /**
   * The next save of this script takes a rehearsal's test run as its own. It is for an import,
   * which has a saver to itself, and must not run tests again while it holds the database.
   */
  trustTests(script: Pick<Script, "project" | "name">, tests: TestRun): void {
    this.trusted.set(pathOf(script), tests);
  }

  async create(actor: Actor, input: z.output<typeof inputs.createScript>): Promise<SavedScript> {
    const { name, project, description, former_names: formerNames } = input;
    const approved = await this.approve({ ...input, actor, pins: [], take: "all" });
    const { id } = await this.parts.revisions.write(["scripts"], async (tx) => {
      await checkName(tx, project, name);
      const current = await currentFields(tx, approved, 1);
      const versions = { create: versionRow(actor, approved, 1, input.message) };
      const created = await tx.script.create({
        data: {
          name,
          formerNames,
          project,
          description,
          ownerId: actor.userId,
          ...current,
          versions,
        },
      });
      await this.parts.recordings.keep(tx, actor, created.id, approved.tests.replayed);
      return created;
    });
    return this.describe(actor, id, 1, approved);
  }

  async save(
    actor: Actor,
    input: z.output<typeof inputs.saveSource>,
    precondition?: Precondition,
  ): Promise<SavedScript> {
    const script = await this.parts.store.requireVisible(actor, input.id);
    return this.addVersion(
      script,
      proposalFor(actor, script, input),
      input.base_version,
      precondition,
      { message: input.message },
    );
  }

  /** It brings back the source and its library versions. The roles are those of whoever restores. */
  async restore(
    actor: Actor,
    input: z.output<typeof inputs.restoreVersion>,
    precondition?: Precondition,
  ): Promise<SavedScript> {
    const script = await this.parts.store.requireVisible(actor, input.id);
    const version = await this.parts.store.requireVersion(script, input.n);
    const proposal: Proposal = { ...proposalFor(actor, { ...script, version }, {}), take: "none" };
    const saved = await this.addVersion(script, proposal, input.base_version, precondition, {
      message: input.message,
      restoredFrom: version.number,
    });
    return { ...saved, findings: [...saved.findings, ...undone(script.version, version)] };
  }

  /**
   * Puts an administrator in the place of the current version's author. The roles stay as they are,
   * so that one click gives nobody's code an administrator's.
   */
  async adopt(actor: Actor, id: string): Promise<SavedScript> {
    const script = await this.parts.store.requireVisible(actor, id);
    const { number, actor: author } = script.version;
    if (author.userId === actor.userId) {
      throw new PorticoError("conflict", `You are the author of ${script.name} already.`);
    }
    const proposal: Proposal = { ...proposalFor(actor, script, {}), take: "none" };
    return this.addVersion(script, proposal, number, undefined, { adoptedFrom: author });
  }

  private async addVersion(
    script: Script,
    proposal: Proposal,
    baseVersion: number | undefined,
    precondition: Precondition | undefined,
    { message, restoredFrom, adoptedFrom }: Remarks,
  ): Promise<SavedScript> {
    const { revisions, hooks, recordings } = this.parts;
    const { actor } = proposal;
    const where = { id: script.id };
    await precondition?.(this.parts.db.prisma);
    refuseStale(baseVersion, script.version.number);
    await this.parts.authority.requireStateInReach(actor, script);
    const approved = await this.approve(proposal, script);
    const { version } = await revisions.write(["scripts"], async (tx) => {
      const row = await requireVisibleRow(tx, actor, script.id);
      await precondition?.(tx);
      refuseStale(baseVersion, row.version);
      refuseErrors(breakages(approved, await hooks.uses([script.id], tx)));
      await recordings.keep(tx, actor, script.id, approved.tests.replayed);
      const current = await currentFields(tx, approved, row.version + 1);
      const author = { ...actor, roles: (adoptedFrom ?? actor).roles };
      const byEditor = adoptedFrom
        ? script.version.byEditor
        : !isAdmin(actor) && row.ownerId !== actor.userId;
      const create = {
        ...versionRow(author, approved, current.version, message),
        restoredFrom,
        byEditor,
      };
      // An owner may run any version that someone else saved, which would give the roles back.
      const ownerId = row.ownerId === adoptedFrom?.userId ? actor.userId : undefined;
      const saved = await tx.script.update({
        where,
        data: { ...current, ownerId, versions: { create } },
      });
      await hooks.saved(script.id, tx);
      return saved;
    });
    return this.describe(actor, script.id, version, approved);
  }

  private async approve(proposal: Proposal, script?: Script): Promise<Approved> {
    const { db, hooks, checker, tester } = this.parts;
    const checked = await checker.check(proposal, script);
    refuseErrors(checked.findings);
    // A dropped function also fails its tests, and this names the cause.
    if (script) refuseErrors(breakages(checked, await hooks.uses([script.id], db.prisma)));
    const tests = this.trusted.get(pathOf(proposal)) ?? (await tester.run(proposal, checked));
    this.trusted.delete(pathOf(proposal));
    refuseErrors(testFailures(tests.results));
    return { ...checked, tests };
  }

  /** Describes the version just saved, even if another has followed it already. */
  private async describe(
    actor: Actor,
    id: string,
    number: number,
    approved: Approved,
  ): Promise<SavedScript> {
    const detail = await this.parts.directory.detail(actor, id, number);
    return { ...detail, findings: approved.findings, tests: approved.tests.results };
  }
}
