import { PorticoError } from "@/lib/kernel/base/errors";
import type { Database } from "@/lib/kernel/db/database";
import { CONNECTION_POSITIONS } from "@/lib/platform/declarations";
import { describeUse, type HookList } from "../hooks";
import { closureOf } from "../running/program";
import type { ReachCheck } from "./reach";
import type { ScriptStore } from "../store";
import type { ScriptVersion } from "../types";

const USES_NAMED = 5;

interface Dependencies {
  db: Database;
  store: ScriptStore;
  hooks: HookList;
  reach: ReachCheck;
}

/** An outline misses a name that a call takes from a variable, but the source still spells it. */
export function mayUseThroughVariable(version: ScriptVersion, connection: string): boolean {
  const modules = [version, ...closureOf(version.libraries)];
  const hasUnknown = modules
    .flatMap(({ outline }) => outline.calls)
    .some((call) => CONNECTION_POSITIONS.has(call.tool) && call.connection === undefined);
  const spellings = [`"${connection}"`, `'${connection}'`];
  return hasUnknown && modules.some(({ source }) => spellings.some((it) => source.includes(it)));
}

/** Finds the endpoints, schedules and declared tools whose scripts use a connection. */
export class ConnectionUses {
  constructor(private readonly parts: Dependencies) {}

  async refuseIfUsed(connection: string): Promise<void> {
    const { db, store, hooks } = this.parts;
    const scripts = await db.prisma.script.findMany({ select: { id: true } });
    const ids = scripts.map(({ id }) => id);
    const users: string[] = [];
    for (const use of await hooks.uses(ids, db.prisma)) {
      const script = await store.get(use.scriptId);
      if (!script || !(await this.isUsedBy(script.version, connection))) continue;
      const user = `${describeUse(use)} of ${script.name}`;
      if (!users.includes(user) && users.push(user) === USES_NAMED) break;
    }
    if (users.length === 0) return;
    const message = `The connection "${connection}" cannot be deleted: it is used by ${users.join(", ")}.`;
    throw new PorticoError("conflict", message);
  }

  private async isUsedBy(version: ScriptVersion, connection: string): Promise<boolean> {
    const needs = await this.parts.reach.needs(version);
    const isNamed = needs.some(({ kind, name }) => kind === "connection" && name === connection);
    return isNamed || mayUseThroughVariable(version, connection);
  }
}
