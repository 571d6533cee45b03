import type { Actor } from "@/lib/kernel/base/actor";
import { encodeData } from "@/lib/kernel/data/encoding";
import type { RouteKey } from "@/lib/kernel/operations/operation";
import { pathOf } from "@/lib/scripts/store";
import type { Deployment } from "./deployment";
import { differs, type Plan, type ScriptPlan } from "./plan";

export interface Step {
  /** For the report. Empty for a step that only makes way for another. */
  lines: string[];
  run(): Promise<unknown>;
}

function describeRoles({ email, roles }: Pick<Actor, "email" | "roles">): string {
  return `${email} (${roles.join(", ")})`;
}

/** Turns a plan into operations, in an order in which none is refused because of a later one. */
export class StepWriter {
  constructor(
    private readonly deployment: Deployment,
    private readonly saver: Actor,
  ) {}

  steps({ scripts, tools, mcp }: Plan): Step[] {
    const declare = (endpoints: unknown[], lines: string[]): Step => ({
      lines,
      run: () =>
        this.deployment.call("PUT /admin/settings/mcp", { ...mcp, scripting: { endpoints } }),
    });
    return [
      ...(tools.meanwhile.length < mcp.scripting.endpoints.length
        ? [declare(tools.meanwhile, [])]
        : []),
      ...scripts.flatMap((script) => this.unpublish(script, scripts)),
      ...scripts.flatMap((script) => this.save(script)),
      // Before publishing, so that a script which the files disable never answers.
      ...scripts.flatMap((script) => this.describe(script)),
      ...scripts.flatMap((script) => this.publish(script)),
      ...(tools.changes.length > 0 ? [declare(tools.afterwards, tools.changes)] : []),
    ];
  }

  private unpublish(script: ScriptPlan, all: readonly ScriptPlan[]): Step[] {
    const { before, after } = script.entry;
    const name = before.endpoint?.endpoint;
    const isHandedOver = all.some(
      (other) => other !== script && other.entry.after.endpoint?.endpoint === name,
    );
    const steps: Step[] = [];
    if (name && (!after.endpoint || isHandedOver)) {
      steps.push(
        this.step(script, `unbind /endpoints/${name}`, "DELETE /portal/scripts/{id}/endpoint"),
      );
    }
    if (before.schedule && !after.schedule) {
      steps.push(this.step(script, "remove its schedule", "DELETE /portal/scripts/{id}/schedule"));
    }
    return steps;
  }

  private save(script: ScriptPlan): Step[] {
    const { entry, current, change } = script;
    if (!change) return [];
    const { project, name, language, source } = entry;
    const recordings: unknown = JSON.parse(encodeData(Object.fromEntries(entry.recordings)));
    const content = { language, source, recordings };
    const formerly = entry.before.saved_by ?? entry.after.saved_by;
    const gainsRoles =
      formerly &&
      !formerly.roles.includes("admin") &&
      this.saver.roles.some((role) => !formerly.roles.includes(role));
    const warning = gainsRoles ? `. IT GAINS ROLES: it ran as ${describeRoles(formerly)}` : "";
    const line = `${pathOf(entry)}: save (${change}), to run as ${describeRoles(this.saver)}${warning}`;
    const run = current
      ? () =>
          this.deployment.call(
            "PUT /portal/scripts/{id}/source",
            { ...content, id: current.id, base_version: current.version.number },
            this.saver,
          )
      : () =>
          this.deployment.call("POST /portal/scripts", { ...content, project, name }, this.saver);
    return [{ lines: [line], run }];
  }

  private describe(script: ScriptPlan): Step[] {
    const { entry } = script;
    const changed = (["description", "status", "shared", "owner"] as const).filter((field) =>
      differs(entry, field),
    );
    if (changed.length === 0) return [];
    const { description, status, shared, owner: owner_email } = entry.after;
    const input = { description, status, shared, owner_email };
    return [this.step(script, `set ${changed.join(", ")}`, "PATCH /portal/scripts/{id}", input)];
  }

  private publish(script: ScriptPlan): Step[] {
    const { endpoint, schedule } = script.entry.after;
    const steps: Step[] = [];
    if (endpoint && differs(script.entry, "endpoint")) {
      const action = `bind /endpoints/${endpoint.endpoint} (${endpoint.auth_mode})`;
      steps.push(this.step(script, action, "PUT /portal/scripts/{id}/endpoint", endpoint));
    }
    if (schedule && differs(script.entry, "schedule")) {
      steps.push(
        this.step(
          script,
          `schedule ${schedule.cron}`,
          "PUT /portal/scripts/{id}/schedule",
          schedule,
        ),
      );
    }
    return steps;
  }

  private step({ entry }: ScriptPlan, action: string, route: RouteKey, input = {}): Step {
    const run = async (): Promise<unknown> => {
      // A new script has no id until an earlier step has made it.
      const script = await this.deployment.parts.scripts.find(entry.project, entry.name);
      return this.deployment.call(route, { ...input, id: script?.id });
    };
    return { lines: [`${pathOf(entry)}: ${action}`], run };
  }
}
