import { z } from "zod";
import { personaSchema } from "@/lib/access/identity/operations/personas";
import { readPolicy } from "@/lib/access/identity/personas";
import { type Persona, Policy } from "@/lib/access/identity/policy";
import type { Database } from "@/lib/kernel/db/database";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { pageOf } from "@/lib/kernel/operations/schemas";
import { describeUse, type HookList } from "../hooks";
import type { ScriptStore } from "../store";
import type { ScriptVersion } from "../types";
import { mayUseThroughVariable } from "./connection-uses";
import type { Need, ReachCheck } from "./reach";

const stoppedScript = z.object({
  script_id: z.string(),
  name: z.string(),
  project: z.string(),
  uses: z.array(z.string()).describe('What publishes it, such as `the endpoint "orders"`'),
  loses: z.array(z.string()).describe("Such as `the tool sql_query`"),
});
type StoppedScript = z.infer<typeof stoppedScript>;

interface Dependencies {
  db: Database;
  store: ScriptStore;
  hooks: HookList;
  reach: ReachCheck;
}

/** Finds the live scripts that a change to a persona would cut off from something that they use. */
export class PersonaImpact {
  constructor(private readonly parts: Dependencies) {}

  async of(changed: Persona): Promise<StoppedScript[]> {
    const { db, store, hooks, reach } = this.parts;
    const others = (await readPolicy(db.prisma)).personas.filter((it) => it.name !== changed.name);
    const proposed = new Policy([...others, changed]);
    const active = await db.prisma.script.findMany({
      where: { status: "active" },
      select: { id: true },
    });
    const stored = await db.prisma.connection.findMany({ select: { name: true } });
    const connections = ["local", ...stored.map(({ name }) => name)];
    const ids = active.map(({ id }) => id);
    const live = (await hooks.uses(ids, db.prisma)).filter(({ enabled }) => enabled);

    const stopped: StoppedScript[] = [];
    for (const id of new Set(live.map(({ scriptId }) => scriptId))) {
      const script = await store.get(id);
      if (!script) continue;
      const needs = await this.needsOf(script.version, connections);
      const lost = await reach.lostUnder(proposed, needs, script.version.actor.roles);
      if (lost.length === 0) continue;
      stopped.push({
        script_id: id,
        name: script.name,
        project: script.project,
        uses: [...new Set(live.filter(({ scriptId }) => scriptId === id).map(describeUse))],
        loses: [...new Set(lost.map(({ kind, name }) => `the ${kind} ${name}`))],
      });
    }
    return stopped.sort((one, other) => one.name.localeCompare(other.name));
  }

  private async needsOf(
    version: ScriptVersion,
    connections: readonly string[],
  ): Promise<Pick<Need, "kind" | "name">[]> {
    const throughVariables = connections
      .filter((name) => mayUseThroughVariable(version, name))
      .map((name) => ({ kind: "connection" as const, name }));
    return [...(await this.parts.reach.needs(version)), ...throughVariables];
  }
}

export function personaImpactOperations(impact: PersonaImpact) {
  return {
    "POST /admin/personas/{name}/impact": operation({
      summary: "List the live scripts that this persona would stop. For a deletion, send no roles",
      permission: "admin",
      mutates: false,
      input: personaSchema,
      output: pageOf(stoppedScript),
      run: async (persona) => ({ items: await impact.of(persona), next_cursor: null }),
    }),
  } satisfies OperationTable;
}
