import type { Actor } from "@/lib/kernel/base/actor";
import { sameData } from "@/lib/kernel/data/equal";
import { defines, signatureOf } from "@/lib/scripts/running/entry-points";
import { describeUse } from "@/lib/scripts/hooks";
import type { Rehearsed, Wanted } from "@/lib/scripts/authoring/rehearsal";
import { pathOf } from "@/lib/scripts/store";
import type { FunctionsOf, SharedFilePlan } from "@/lib/triggers/trigger";
import type { Data } from "@/lib/kernel/data/data";
import type { Script } from "@/lib/scripts/types";
import { type Deployment, IMPORTED_IDS } from "./deployment";
import {
  handlersIn,
  type Manifest,
  manifestSchema,
  nameIn,
  publicationsIn,
  type ScriptTrigger,
  settingsIn,
  withSettings,
} from "./manifest";
import { matchScripts } from "./matching";
import type { Folder, Problems, ScriptFiles } from "./parse-files";
import { planRemovals, refuseLostLibraries, refuseToPruneAll, type Removal } from "./removals";

interface Entry extends ScriptFiles, Wanted {
  /** The script as it is named now, if the import renames it. */
  renamed?: Script;
  before: Manifest;
  after: Manifest;
}

export type ScriptPlan = Rehearsed<Entry>;

type FilePlan = SharedFilePlan & { noun: string; name: string };

export interface Plan {
  /** Libraries come before what loads them. */
  scripts: ScriptPlan[];
  removals: Removal[];
  files: FilePlan[];
  notes: string[];
}

export function differs({ before, after }: Entry, field: keyof Manifest): boolean {
  return !sameData(before[field] as Data, after[field] as Data);
}

/** A folder decides the entries of its own scripts. With `prune`, it decides all. */
export async function planFiles(
  deployment: Deployment,
  { scripts, shared }: Folder,
  prune: boolean,
  formerPaths: readonly string[] = [],
): Promise<FilePlan[]> {
  const call = deployment.asAdministrator;
  const own = prune ? "all" : [...scripts.map(pathOf), ...formerPaths];
  const plans: FilePlan[] = [];
  for (const { noun, file } of deployment.parts.triggers) {
    if (!file) continue;
    plans.push({ ...(await file.plan(shared.get(file.name), own, call)), noun, name: file.name });
  }
  return plans;
}

/** Works out what an import would change, and finds everything that would stop it halfway. */
export class Planner {
  private readonly notes: string[] = [];

  constructor(
    private readonly deployment: Deployment,
    private readonly saver: Actor,
    private readonly problems: Problems,
  ) {}

  async plan(folder: Folder, prune: boolean): Promise<Plan> {
    const { deployment, problems } = this;
    const { triggers, rehearsal } = deployment.parts;
    const importedIds = await deployment.recall(IMPORTED_IDS);
    const all = await deployment.allScripts();
    const matching = matchScripts(folder, all, { importedIds, prune }, problems);
    if (prune) refuseToPruneAll(folder, matching, problems);
    // Whatever else was found would follow from these.
    if (problems.lines.length > 0) return { scripts: [], removals: [], files: [], notes: [] };

    const removals = await planRemovals(deployment, prune ? matching.lacking : []);
    const files = await planFiles(
      deployment,
      folder,
      prune,
      [...matching.scriptOf.values()].map(pathOf),
    );
    const entries: Entry[] = [];
    for (const script of folder.scripts) {
      entries.push(await this.entryFor(script, matching.scriptOf.get(script), files));
    }
    const scripts = await rehearsal.run(this.saver, entries);
    for (const script of scripts) {
      this.checkSource(script);
      refuseLostLibraries(script.entry.sourceFile, script.libraries, removals, problems);
      for (const trigger of withSettings(triggers)) {
        await this.checkSettings(trigger, script.entry, entries, removals);
      }
    }
    for (const file of files) {
      this.checkLeftBehind(file, folder.shared.has(file.name), entries, removals);
      this.notes.push(...(await file.notes(this.functionsAfter(scripts))));
    }
    return { scripts, removals, files, notes: this.notes };
  }

  private async entryFor(
    script: ScriptFiles,
    matched: Script | undefined,
    files: readonly FilePlan[],
  ): Promise<Entry> {
    const { users, triggers } = this.deployment.parts;
    const before = matched
      ? await this.deployment.manifestOf(matched)
      : manifestSchema(triggers).parse({ owner: this.saver.email });
    const after = { ...(script.manifest ?? before) };
    if (after.owner && !(await users.byEmail(after.owner))) {
      this.notes.push(
        `${script.manifestFile}: ${after.owner} is not a user here, so ${before.owner} is the owner.`,
      );
      after.owner = undefined;
    }
    after.owner ??= before.owner;
    // A declaration whose function is already missing is refused on its own, and stops no save.
    const working = files
      .flatMap(({ usesOf, noun }) =>
        usesOf(pathOf(matched ?? script)).map((use) => ({ ...use, noun })),
      )
      .filter((use) => defines(matched?.version.functions ?? [], use.function));
    const renamed = matched?.name === script.name ? undefined : matched;
    return {
      ...script,
      current: matched ? { ...matched, name: script.name } : null,
      renamed,
      formerNames: matched ? [...matched.formerNames, matched.name] : after.former_names,
      before,
      after,
      handlers: handlersIn(after, triggers),
      uses: [...publicationsIn(after, triggers), ...working],
    };
  }

  /** Refuses an entry of a shared file that would name a script which is no longer there. */
  private checkLeftBehind(
    { name, noun, usesOf }: FilePlan,
    isInFolder: boolean,
    entries: readonly Entry[],
    removals: readonly Removal[],
  ): void {
    const refuse = (script: Script, fate: string): void => {
      if (isInFolder && entries.some((entry) => pathOf(entry) === pathOf(script))) return;
      for (const use of usesOf(pathOf(script))) {
        this.problems.add(
          name,
          `${describeUse({ ...use, noun })} calls ${pathOf(script)}, ${fate}`,
        );
      }
    };
    const remedy = isInFolder ? "Remove it from this file." : "Add this file, and leave it out.";
    for (const { script } of removals) refuse(script, `which --prune would delete. ${remedy}`);
    // With no such file, the rename carries the server's entries along.
    for (const entry of isInFolder ? entries : []) {
      if (entry.renamed) refuse(entry.renamed, `which is renamed. Write ${entry.name} there.`);
    }
  }

  private checkSource({ entry, change, findings, functions }: ScriptPlan): void {
    for (const { severity, line, column, message } of findings) {
      const place = `${entry.sourceFile}:${line}:${column}`;
      if (severity === "error") this.problems.add(place, message);
      else this.notes.push(`${place}: ${message}`);
    }
    // The rehearsal of a save has checked this already.
    if (change) return;
    for (const use of publicationsIn(entry.after, this.deployment.parts.triggers).filter(
      (each) => !defines(functions, each.function, each.takesRequest),
    )) {
      this.problems.add(
        entry.sourceFile,
        `It must define ${signatureOf(use.function, use.takesRequest)}, which ${describeUse(use)} calls.`,
      );
    }
  }

  private async checkSettings(
    trigger: ScriptTrigger,
    entry: Entry,
    all: readonly Entry[],
    removals: readonly Removal[],
  ): Promise<void> {
    const wanted = settingsIn(entry.after, trigger);
    if (!wanted || !differs(entry, trigger.kind)) return;
    const { settings } = trigger;
    const name = nameIn(entry.after, trigger);
    if (settings.uniqueNames && name !== undefined) {
      const wantedTwice = all.some(
        (other) => other !== entry && nameIn(other.after, trigger) === name,
      );
      const heldOutside =
        ![...all, ...removals].some((other) => nameIn(other.before, trigger) === name) &&
        (await settings.uniqueNames.isTaken(name));
      if (wantedTwice || heldOutside) {
        this.problems.add(entry.manifestFile, settings.uniqueNames.refusal(name));
      }
    }
    await this.problems.attempt(entry.manifestFile, () => settings.check?.(wanted));
  }

  private functionsAfter(plans: readonly ScriptPlan[]): FunctionsOf {
    return async (project, name) => {
      const planned = plans.find(({ entry }) => entry.project === project && entry.name === name);
      if (planned) return planned.functions;
      return (await this.deployment.parts.scripts.find(project, name))?.version.functions ?? [];
    };
  }
}
