import type { Actor } from "@/lib/kernel/base/actor";
import { sameData } from "@/lib/kernel/data/equal";
import { defines, signatureOf } from "@/lib/scripts/running/entry-points";
import { describeUse, type Publication } from "@/lib/scripts/hooks";
import type { Rehearsed, Wanted } from "@/lib/scripts/authoring/rehearsal";
import { pathOf } from "@/lib/scripts/store";
import type { FunctionsOf, SharedFilePlan } from "@/lib/triggers/trigger";
import type { Data } from "@/lib/kernel/data/data";
import type { Deployment } from "./deployment";
import {
  type Manifest,
  manifestSchema,
  type ScriptTrigger,
  settingsIn,
  withSettings,
} from "./manifest";
import type { Folder, Problems, ScriptFiles } from "./parse-files";

interface Entry extends ScriptFiles, Wanted {
  before: Manifest;
  after: Manifest;
}

export type ScriptPlan = Rehearsed<Entry>;

type FilePlan = SharedFilePlan & { noun: string };

export interface Plan {
  /** Libraries come before what loads them. */
  scripts: ScriptPlan[];
  files: FilePlan[];
  notes: string[];
}

export function differs({ before, after }: Entry, field: keyof Manifest): boolean {
  return !sameData(before[field] as Data, after[field] as Data);
}

/** The functions that a manifest publishes through `trigger`. */
export function usesIn(manifest: Manifest, trigger: ScriptTrigger): Publication[] {
  const settings = settingsIn(manifest, trigger);
  const uses = settings ? [trigger.settings.use(settings)].flat() : [];
  return uses.map((use) => ({ ...use, noun: trigger.noun }));
}

/** The name under which a manifest publishes its script through `trigger`, if it does. */
export function nameIn(manifest: Manifest, trigger: ScriptTrigger): string | undefined {
  return usesIn(manifest, trigger)[0]?.name;
}

export async function planFiles(
  deployment: Deployment,
  { scripts, shared }: Folder,
): Promise<FilePlan[]> {
  const call = deployment.asAdministrator;
  const plans: FilePlan[] = [];
  for (const { noun, file } of deployment.parts.triggers) {
    if (!file) continue;
    plans.push({ ...(await file.plan(shared.get(file.name), scripts.map(pathOf), call)), noun });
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

  async plan(folder: Folder): Promise<Plan> {
    const { triggers, rehearsal } = this.deployment.parts;
    const files = await planFiles(this.deployment, folder);
    const entries: Entry[] = [];
    for (const script of folder.scripts) entries.push(await this.entryFor(script, files));
    const scripts = await rehearsal.run(this.saver, entries);
    for (const script of scripts) {
      this.checkSource(script);
      for (const trigger of withSettings(triggers)) {
        await this.checkSettings(trigger, script.entry, entries);
      }
    }
    for (const file of files) this.notes.push(...(await file.notes(this.functionsAfter(scripts))));
    return { scripts, files, notes: this.notes };
  }

  private publications(manifest: Manifest): Publication[] {
    return withSettings(this.deployment.parts.triggers).flatMap((trigger) =>
      usesIn(manifest, trigger),
    );
  }

  private async entryFor(script: ScriptFiles, files: readonly FilePlan[]): Promise<Entry> {
    const { scripts, users, triggers } = this.deployment.parts;
    const current = await scripts.find(script.project, script.name);
    const before = current
      ? await this.deployment.manifestOf(current)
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
      .flatMap(({ usesOf, noun }) => usesOf(pathOf(script)).map((use) => ({ ...use, noun })))
      .filter((use) => defines(current?.version.functions ?? [], use.function));
    const [handlers = null] = withSettings(triggers).flatMap((trigger) => {
      const settings = settingsIn(after, trigger);
      return (settings && trigger.settings.handlers?.(settings)) ?? [];
    });
    return { ...script, before, after, handlers, uses: [...this.publications(after), ...working] };
  }

  private checkSource({ entry, change, findings, functions }: ScriptPlan): void {
    for (const { severity, line, column, message } of findings) {
      const place = `${entry.sourceFile}:${line}:${column}`;
      if (severity === "error") this.problems.add(place, message);
      else this.notes.push(`${place}: ${message}`);
    }
    // The rehearsal of a save has checked this already.
    if (change) return;
    for (const use of this.publications(entry.after).filter(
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
        !all.some((other) => nameIn(other.before, trigger) === name) &&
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
