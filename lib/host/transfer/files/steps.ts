import type { Actor } from "@/lib/kernel/base/actor";
import { defines } from "@/lib/scripts/running/entry-points";
import { encodeData } from "@/lib/kernel/data/encoding";
import type { RouteKey } from "@/lib/kernel/operations/operation";
import { pathOf } from "@/lib/scripts/store";
import type { Script } from "@/lib/scripts/types";
import type { ImportStep } from "@/lib/triggers/trigger";
import type { Deployment } from "./deployment";
import { differs, type Plan, type ScriptPlan } from "./plan";
import { nameIn, settingsIn, usesIn, withSettings } from "./manifest";
import type { Removal } from "./removals";

type Authority = Pick<Actor, "email" | "roles">;

export function describeRoles({ email, roles }: Authority): string {
  return `${email} (${roles.join(", ")})`;
}

/** Whom a script ran as, if this save would give it more. The files count only for a new script. */
export function rolesOutgrown({ entry, change }: ScriptPlan, saver: Actor): Authority | undefined {
  const formerly = entry.before.saved_by ?? entry.after.saved_by;
  if (!change || !formerly || formerly.roles.includes("admin")) return undefined;
  return saver.roles.some((role) => !formerly.roles.includes(role)) ? formerly : undefined;
}

/** Turns a plan into operations, in an order in which none is refused because of a later one. */
export class StepWriter {
  constructor(
    private readonly deployment: Deployment,
    private readonly saver: Actor,
  ) {}

  /** Taken before the other steps, which find each script by its new name. */
  renames({ scripts, removals }: Plan): ImportStep[] {
    const rename = ({ id }: Script, name: string, ...lines: string[]): ImportStep => ({
      lines,
      run: () => this.deployment.call("PATCH /portal/scripts/{id}", { id, name }),
    });
    const entries = scripts.map(({ entry }) => entry);
    const leaving = [
      ...entries.flatMap(({ renamed }) => renamed ?? []),
      ...removals.map(({ script }) => script),
    ];
    const wanted = new Set(entries.filter(({ renamed }) => renamed).map(pathOf));
    return [
      // Whatever holds a wanted name steps aside first, which also lets two scripts swap names.
      ...leaving
        .filter((script) => wanted.has(pathOf(script)))
        .map((script) => rename(script, `_${script.id.replaceAll("-", "_")}`)),
      ...entries.flatMap(({ renamed, name }) =>
        renamed ? rename(renamed, name, `${pathOf(renamed)}: rename to ${name}`) : [],
      ),
    ];
  }

  steps({ scripts, removals, files }: Plan): ImportStep[] {
    return [
      ...files.flatMap((file) => file.before),
      ...removals.flatMap((removal) => this.withdraw(removal)),
      ...scripts.flatMap((script) => this.unpublish(script, scripts)),
      ...scripts.flatMap((script) => this.save(script)),
      // Before publishing, so that a script which the files disable never answers.
      ...scripts.flatMap((script) => this.describe(script)),
      ...scripts.flatMap((script) => this.publish(script)),
      ...files.flatMap((file) => file.after),
      // Last, when no script that stays loads them any more.
      ...removals.map(({ script }) =>
        this.stepOn(
          script,
          "DELETE, with its versions, runs and state",
          "DELETE /portal/scripts/{id}",
        ),
      ),
    ];
  }

  private withdraw({ script, before }: Removal): ImportStep[] {
    return withSettings(this.deployment.parts.triggers).flatMap((trigger) => {
      const current = settingsIn(before, trigger);
      if (!current) return [];
      const { settings } = trigger;
      return this.stepOn(script, settings.describe(current).remove, `DELETE ${settings.path}`);
    });
  }

  private stepOn(script: Script, action: string, route: RouteKey): ImportStep {
    const run = (): Promise<unknown> => this.deployment.call(route, { id: script.id });
    return { lines: [`${pathOf(script)}: ${action}`], run };
  }

  private unpublish(script: ScriptPlan, all: readonly ScriptPlan[]): ImportStep[] {
    const { before, after } = script.entry;
    return withSettings(this.deployment.parts.triggers).flatMap((trigger) => {
      const current = settingsIn(before, trigger);
      if (!current) return [];
      const { settings } = trigger;
      const name = nameIn(before, trigger);
      const isHandedOver =
        settings.uniqueNames &&
        all.some((other) => other !== script && nameIn(other.entry.after, trigger) === name);
      if (settingsIn(after, trigger) && !isHandedOver) {
        const losesFunction = usesIn(before, trigger).some(
          (use) => !defines(script.functions, use.function, use.takesRequest),
        );
        if (!losesFunction) return [];
        // The old settings would refuse the save. The new ones follow it, in the same transaction.
        return { ...this.step(script, "", `DELETE ${settings.path}`), lines: [] };
      }
      return this.step(script, settings.describe(current).remove, `DELETE ${settings.path}`);
    });
  }

  private save(script: ScriptPlan): ImportStep[] {
    const { entry, current, change } = script;
    if (!change) return [];
    const { project, name, language, source } = entry;
    const recordings: unknown = JSON.parse(encodeData(Object.fromEntries(entry.recordings)));
    const content = { language, source, recordings };
    const formerly = rolesOutgrown(script, this.saver);
    const warning = formerly ? `. IT GAINS ROLES: it ran as ${describeRoles(formerly)}` : "";
    const line = `${pathOf(entry)}: save (${change}), to run as ${describeRoles(this.saver)}${warning}`;
    const run = current
      ? () =>
          this.deployment.call(
            "PUT /portal/scripts/{id}/source",
            { ...content, id: current.id, base_version: current.version.number },
            this.saver,
          )
      : () =>
          this.deployment.call(
            "POST /portal/scripts",
            { ...content, project, name, former_names: entry.formerNames },
            this.saver,
          );
    return [{ lines: [line], run }];
  }

  private describe(script: ScriptPlan): ImportStep[] {
    const { entry } = script;
    const fields = ["description", "status", "shared", "owner", "max_concurrent_runs"] as const;
    const changed = fields.filter((field) => differs(entry, field));
    if (changed.length === 0) return [];
    const { description, status, shared, owner: owner_email } = entry.after;
    const max_concurrent_runs = entry.after.max_concurrent_runs ?? null;
    const input = { description, status, shared, owner_email, max_concurrent_runs };
    return [this.step(script, `set ${changed.join(", ")}`, "PATCH /portal/scripts/{id}", input)];
  }

  private publish(script: ScriptPlan): ImportStep[] {
    return withSettings(this.deployment.parts.triggers).flatMap((trigger) => {
      const wanted = settingsIn(script.entry.after, trigger);
      if (!wanted || !differs(script.entry, trigger.kind)) return [];
      const { settings } = trigger;
      return this.step(script, settings.describe(wanted).set, `PUT ${settings.path}`, wanted);
    });
  }

  private step({ entry }: ScriptPlan, action: string, route: RouteKey, input = {}): ImportStep {
    const run = async (): Promise<unknown> => {
      // A new script has no id until an earlier step has made it.
      const script = await this.deployment.parts.scripts.find(entry.project, entry.name);
      return this.deployment.call(route, { ...input, id: script?.id });
    };
    return { lines: [`${pathOf(entry)}: ${action}`], run };
  }
}
