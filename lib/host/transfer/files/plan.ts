import type { Actor } from "@/lib/kernel/base/actor";
import { sameData } from "@/lib/kernel/data/equal";
import { declarationSchema, functionOf, nameOf } from "@/lib/triggers/mcp/declared/declaration";
import type { McpSettings } from "@/lib/triggers/mcp/settings";
import { defines, signatureOf } from "@/lib/scripts/running/entry-points";
import { describeUse, type Publication } from "@/lib/scripts/hooks";
import type { Rehearsed, Wanted } from "@/lib/scripts/authoring/rehearsal";
import { pathOf } from "@/lib/scripts/store";
import type { Deployment } from "./deployment";
import { TOOLS_FILE } from "./layout";
import { type Manifest, manifest } from "./manifest";
import type { Folder, Problems, ScriptFiles } from "./parse-files";
import { includes, planTools, type ToolPlan, toolUses } from "./plan-tools";

interface Entry extends ScriptFiles, Wanted {
  before: Manifest;
  after: Manifest;
}

export type ScriptPlan = Rehearsed<Entry>;

export interface Plan {
  /** Libraries come before what loads them. */
  scripts: ScriptPlan[];
  tools: ToolPlan;
  mcp: McpSettings;
  notes: string[];
}

export function differs({ before, after }: Entry, field: keyof Manifest): boolean {
  return !sameData(before[field], after[field]);
}

function publications({ endpoint, schedule }: Manifest): Publication[] {
  return [
    ...(endpoint
      ? [{ kind: "endpoint", name: endpoint.endpoint, function: "handle" } as const]
      : []),
    ...(schedule ? [{ kind: "schedule", name: schedule.cron, function: "main" } as const] : []),
  ];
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
    const mcp = await this.deployment.mcpSettings();
    const declared = mcp.scripting.endpoints;
    const tools = planTools(declared, folder);
    const entries: Entry[] = [];
    for (const script of folder.scripts) entries.push(await this.entryFor(script, tools));
    const scripts = await this.deployment.parts.rehearsal.run(this.saver, entries);
    for (const script of scripts) {
      this.checkSource(script);
      await this.checkEndpoint(script.entry, entries);
      await this.checkSchedule(script.entry);
    }
    await this.noteRefusedTools(
      tools.afterwards.filter((each) => !includes(declared, each)),
      scripts,
    );
    if (tools.changes.length > 0 && !mcp.providers.scripting) {
      this.notes.push("Declared tools are switched off here: see Admin > Settings > MCP.");
    }
    return { scripts, tools, mcp, notes: this.notes };
  }

  private async entryFor(script: ScriptFiles, tools: ToolPlan): Promise<Entry> {
    const { scripts, users } = this.deployment.parts;
    const current = await scripts.find(script.project, script.name);
    const before = current
      ? await this.deployment.manifestOf(current)
      : manifest.parse({ owner: this.saver.email });
    const after = { ...(script.manifest ?? before) };
    if (after.owner && !(await users.byEmail(after.owner))) {
      this.notes.push(
        `${script.manifestFile}: ${after.owner} is not a user here, so ${before.owner} is the owner.`,
      );
      after.owner = undefined;
    }
    after.owner ??= before.owner;
    // A declaration whose function is already missing is refused on its own, and stops no save.
    const working = toolUses(pathOf(script), tools.meanwhile).filter((use) =>
      defines(current?.version.functions ?? [], use.function),
    );
    return { ...script, before, after, uses: [...publications(after), ...working] };
  }

  private checkSource({ entry, change, findings, functions }: ScriptPlan): void {
    for (const { severity, line, column, message } of findings) {
      const place = `${entry.sourceFile}:${line}:${column}`;
      if (severity === "error") this.problems.add(place, message);
      else this.notes.push(`${place}: ${message}`);
    }
    // The rehearsal of a save has checked this already.
    if (change) return;
    for (const use of publications(entry.after).filter(
      (each) => !defines(functions, each.function),
    )) {
      this.problems.add(
        entry.sourceFile,
        `It must define ${signatureOf(use.function)}, which ${describeUse(use)} calls.`,
      );
    }
  }

  private async checkEndpoint(entry: Entry, all: readonly Entry[]): Promise<void> {
    const { endpoint } = entry.after;
    if (!endpoint || !differs(entry, "endpoint")) return;
    const { bindings } = this.deployment.parts;
    const name = endpoint.endpoint;
    const wantedTwice = all.some(
      (other) => other !== entry && other.after.endpoint?.endpoint === name,
    );
    const heldOutside =
      !all.some((other) => other.before.endpoint?.endpoint === name) &&
      (await bindings.named(name));
    if (wantedTwice || heldOutside)
      this.problems.add(entry.manifestFile, `Another script is bound to /endpoints/${name}.`);
    await this.problems.attempt(entry.manifestFile, () => bindings.check(endpoint));
  }

  private async checkSchedule(entry: Entry): Promise<void> {
    if (!entry.after.schedule || !differs(entry, "schedule")) return;
    const { cron, timezone } = entry.after.schedule;
    await this.problems.attempt(entry.manifestFile, () =>
      this.deployment.call("GET /portal/schedules/preview", { cron, timezone }),
    );
  }

  /** A bad declaration is stored and refused on its own, so an export may hold one. */
  private async noteRefusedTools(
    added: readonly unknown[],
    plans: readonly ScriptPlan[],
  ): Promise<void> {
    for (const declaration of added) {
      const reason = declarationSchema.safeParse(declaration).error?.issues[0];
      const why = reason
        ? `${reason.path.join(".")}: ${reason.message}`
        : await this.whyNoFunction(declaration, plans);
      if (why)
        this.notes.push(
          `${TOOLS_FILE}: the tool ${nameOf(declaration)} will not be served. ${why}.`,
        );
    }
  }

  private async whyNoFunction(
    declaration: unknown,
    plans: readonly ScriptPlan[],
  ): Promise<string | undefined> {
    const { project = "", script = "", function: name = "" } = functionOf(declaration) ?? {};
    const planned = plans.find(({ entry }) => entry.project === project && entry.name === script);
    const functions =
      planned?.functions ??
      (await this.deployment.parts.scripts.find(project, script))?.version.functions;
    return defines(functions ?? [], name)
      ? undefined
      : `There is no ${script}.${name} in ${project}`;
  }
}
