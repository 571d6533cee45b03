import type { Policy } from "@/lib/access/identity/policy";
import type { Gate } from "@/lib/platform/gate";
import { closureOf } from "../running/program";
import type { CallSite, Position } from "../sandbox/contract";
import type { Finding } from "../schemas";
import type { ScriptVersion } from "../types";

/** A tool or connection that a source names, and where it first does. */
export interface Need extends Position {
  kind: "tool" | "connection";
  name: string;
}

type Named = Pick<Need, "kind" | "name">;

type Outlined = Pick<ScriptVersion, "outline" | "libraries">;

/** A library's calls count as made where it is loaded. */
function callsOf({ outline, libraries }: Outlined): CallSite[] {
  const inLibraries = outline.imports.flatMap(({ name, line, column }) =>
    closureOf(libraries.filter((library) => library.name === name))
      .flatMap((library) => library.outline.calls)
      .map((call) => ({ ...call, line, column })),
  );
  return [...outline.calls, ...inLibraries];
}

/** Compares what a source names with what a set of roles may use. */
export class ReachCheck {
  constructor(
    private readonly gate: Gate,
    private readonly defaultConnection: () => Promise<string | undefined>,
  ) {}

  async needs(source: Outlined): Promise<Need[]> {
    const defaultName = (await this.defaultConnection()) ?? "local";
    const needs = new Map<string, Need>();
    for (const { tool, connection, line, column } of callsOf(source)) {
      const add = (kind: Need["kind"], name: string): void => {
        if (!needs.has(`${kind} ${name}`))
          needs.set(`${kind} ${name}`, { kind, name, line, column });
      };
      add("tool", tool);
      if (connection !== undefined) add("connection", connection ?? defaultName);
    }
    return [...needs.values()];
  }

  async warnings(needs: readonly Need[], roles: readonly string[]): Promise<Finding[]> {
    const findings: Finding[] = [];
    for (const need of needs) {
      const message = await this.whyUnreachable(need, roles);
      if (message)
        findings.push({ severity: "warning", line: need.line, column: need.column, message });
    }
    return findings;
  }

  /** What `current` uses and reaches, and a source with `needs` would no longer reach with `roles`. */
  async lost(
    current: ScriptVersion,
    needs: readonly Need[],
    roles: readonly string[],
  ): Promise<Need[]> {
    const before = new Set((await this.needs(current)).map(({ kind, name }) => `${kind} ${name}`));
    const lost: Need[] = [];
    for (const need of needs.filter(({ kind, name }) => before.has(`${kind} ${name}`))) {
      const reachedBefore = !(await this.whyUnreachable(need, current.actor.roles));
      if (reachedBefore && (await this.whyUnreachable(need, roles))) lost.push(need);
    }
    return lost;
  }

  /** What these roles reach now, and would not under `proposed` personas. */
  async lostUnder(
    proposed: Policy,
    needs: readonly Named[],
    roles: readonly string[],
  ): Promise<Named[]> {
    const lost: Named[] = [];
    for (const need of needs) {
      if (await this.whyUnreachable(need, roles)) continue;
      if (await this.whyUnreachable(need, roles, proposed)) lost.push(need);
    }
    return lost;
  }

  private whyUnreachable(
    need: Named,
    roles: readonly string[],
    proposed?: Policy,
  ): Promise<string | undefined> {
    return need.kind === "tool"
      ? this.gate.whyToolUnreachable(roles, need.name, proposed)
      : this.gate.whyConnectionUnreachable(roles, need.name, proposed);
  }
}
