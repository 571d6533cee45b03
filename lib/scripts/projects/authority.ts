/*
 * Keeps the people who share a script from gaining each other's roles.
 *
 * A version runs with the roles of whoever saved it. So to start it is to borrow those roles, and
 * to read what it left behind (a log, an error, a result, an output, state) is to read with them.
 * An editor may do both when their own personas reach every tool and connection that the version
 * can use, or has used. They could then have written and run the same code themselves.
 *
 * An owner is trusted further, but only with versions that no editor saved. An administrator who
 * saves or transfers a script has chosen to give it to that owner. An editor has made no such choice.
 *
 * Every caller has already checked that the actor may see the script.
 */
import { type Actor, isAdmin } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import { dictGet, isDict } from "@/lib/kernel/data/dict";
import type { Database } from "@/lib/kernel/db/database";
import type { ConfigCache, Revisions } from "@/lib/kernel/db/revisions";
import { CONNECTION_POSITIONS } from "@/lib/platform/declarations";
import { SIGNAL } from "@/lib/platform/declarations/runs";
import { endsTransaction, SQL_BEGIN, SQL_EXECUTE } from "@/lib/platform/declarations/sql";
import type { Gate } from "@/lib/platform/gate";
import { forbidIf } from "@/lib/platform/rules";
import { lostRoles, whyRolesAreLost } from "../running/lost-roles";
import type { ScriptStore } from "../store";
import type { Recording, Script, ScriptVersion } from "../types";
import { footprintOf, isStateTool } from "./footprint";
import { type Used, UsedStore } from "./used";
import { isEditor } from "./visibility";

/** Its answers depend on who asks, so holding the same tool is not reaching the same things. */
const MANAGE_SCRIPT = "manage_script";

/** Stands in for a message that the reader may not see. */
export const HIDDEN = "Hidden, since this version can use more than your personas allow.";

type Person = Pick<Actor, "userId" | "roles">;

interface Save {
  number: number;
  authorId: string;
  byEditor: boolean;
}

interface Parts {
  db: Database;
  revisions: Revisions;
  store: ScriptStore;
  gate: Gate;
  connectionNames(): Promise<string[]>;
}

/** Whether one person may use a version, and read what it left. It remembers its answers. */
export type Viewer = (scriptId: string, version: number) => Promise<boolean>;

function isOwn(actor: Person, version: ScriptVersion): boolean {
  return (
    version.actor.userId === actor.userId && lostRoles(version.actor.roles, actor).length === 0
  );
}

function isEntrusted(actor: Person, script: Script, { byEditor }: Pick<Save, "byEditor">): boolean {
  return isAdmin(actor) || (script.ownerId === actor.userId && !byEditor);
}

function beyondReach(number: number): string {
  return `Version ${number} has the roles of whoever saved it, and can use more than your personas allow. You cannot run it, or read what it made.`;
}

function stateRefusal({ name, number, actor }: ScriptVersion): PorticoError {
  return new PorticoError(
    "forbidden",
    `The state of ${name} may hold what version ${number} read with the roles of ${actor.email}, which reach more than yours. Have someone with that reach make this change, or copy the source to a new script.`,
  );
}

export class Authority {
  readonly used: UsedStore;
  private readonly saves: ConfigCache<Save[]>;

  constructor(private readonly parts: Parts) {
    this.used = new UsedStore(parts.db);
    this.saves = parts.revisions.cache(["scripts"], (scriptId) =>
      parts.db.prisma.scriptVersion.findMany({
        where: { scriptId },
        select: { number: true, authorId: true, byEditor: true },
        orderBy: { number: "desc" },
      }),
    );
  }

  /** Whether the actor may start or steer a version, and read its logs, errors and outputs. */
  async mayUse(actor: Person, scriptId: string, number: number): Promise<boolean> {
    if (isAdmin(actor)) return true;
    const [script, version] = await this.find(scriptId, number);
    if (!script || !version) return false;
    if (isEntrusted(actor, script, version) || isOwn(actor, version)) return true;
    return this.covers(actor, version);
  }

  /** For a list, which asks about the same few versions many times. */
  viewer(actor: Person): Viewer {
    const verdicts = new Map<string, Promise<boolean>>();
    return (scriptId, number) => {
      const key = `${scriptId} ${number}`;
      const verdict = verdicts.get(key) ?? this.mayUse(actor, scriptId, number);
      verdicts.set(key, verdict);
      return verdict;
    };
  }

  /** Why the actor may not start, schedule or try a version, if they may not. */
  async whyNotUsable(actor: Actor, version: ScriptVersion): Promise<string | undefined> {
    const { scriptId, number } = version;
    const lost = whyRolesAreLost(actor, version);
    if (lost) return lost;
    if (!(await this.mayUse(actor, scriptId, number))) return beyondReach(number);
    // An administrator's script can signal every run, and its arguments may choose which.
    const signalsAll = isAdmin(version.actor) && footprintOf(version).tools.includes(SIGNAL.name);
    const script = signalsAll && (await this.parts.store.get(scriptId));
    return script && !isEntrusted(actor, script, version) ? beyondReach(number) : undefined;
  }

  async requireUsable(actor: Actor, version: ScriptVersion): Promise<void> {
    forbidIf(await this.whyNotUsable(actor, version));
  }

  async requireWithinReach(actor: Person, scriptId: string, number: number): Promise<void> {
    if (!(await this.mayUse(actor, scriptId, number))) forbidIf(beyondReach(number));
  }

  /** The results of a version's platform calls, which an owner is not given for being the owner. */
  async mayReadResults(actor: Person, scriptId: string, number: number): Promise<boolean> {
    if (isAdmin(actor)) return true;
    const [script, version] = await this.find(scriptId, number);
    if (!script || !version) return false;
    if (version.actor.userId === actor.userId) return isOwn(actor, version);
    return (version.byEditor || isEditor(actor, script.editors)) && this.covers(actor, version);
  }

  /** Throws unless the code of `to` may be given what version `number` left, such as a journal. */
  async requireHandover(number: number, to: ScriptVersion): Promise<void> {
    const from = await this.parts.store.version(to.scriptId, number);
    if (!from || (await this.mayFeed(from, to))) return;
    throw new PorticoError(
      "forbidden",
      `Version ${to.number} may not have what version ${number} read, since ${to.actor.email} saved it with roles that reach less. Have someone with that reach save the script first.`,
    );
  }

  /** State outlasts the version that wrote it. Any draft or new version can print all of it. */
  async requireStateInReach(actor: Person, script: Script): Promise<void> {
    const writer = await this.writerBeyond(actor, script, "state");
    if (writer) throw stateRefusal(writer);
  }

  /** A run can wait for weeks, while versions that reach more are saved and write state. */
  async requireStateForRun(running: ScriptVersion): Promise<void> {
    for (const { number, byEditor } of await this.saves.get(running.scriptId)) {
      if (number <= running.number) return;
      if (!byEditor && !running.byEditor) continue;
      const later = await this.parts.store.version(running.scriptId, number);
      if (later && footprintOf(later).state.writes && !(await this.mayFeed(later, running)))
        throw stateRefusal(later);
    }
  }

  /** A test's recording lists its calls, so it is judged by those and not by its maker's roles. */
  async mayReplay(
    actor: Person,
    scriptId: string,
    makerId: string,
    { calls }: Recording,
  ): Promise<boolean> {
    if (isAdmin(actor) || makerId === actor.userId) return true;
    const script = await this.parts.store.get(scriptId);
    if (!script) return false;
    const saves = await this.saves.get(scriptId);
    const byEditor = saves.some((save) => save.byEditor && save.authorId === makerId);
    if (isEntrusted(actor, script, { byEditor })) return true;

    const tools = new Set<string>();
    const connections = new Set<string | null>();
    let isInTransaction = false;
    for (const { tool, args } of calls) {
      const named = isDict(args) ? dictGet(args, "connection") : undefined;
      const takesDefault = CONNECTION_POSITIONS.has(tool) || tool === SQL_BEGIN.name;
      if (typeof named === "string") connections.add(named);
      else if (takesDefault && !isInTransaction) connections.add(null);
      if (tool === SQL_BEGIN.name || endsTransaction(tool))
        isInTransaction = !endsTransaction(tool);
      else tools.add(tool);
      if (tool === SQL_BEGIN.name) tools.add(SQL_EXECUTE.name);
    }
    if (tools.has(MANAGE_SCRIPT)) return false;
    for (const tool of tools) if (!(await this.mayCall(actor, tool))) return false;
    for (const name of connections) if (!(await this.mayConnect(actor, name))) return false;
    return ![...tools].some(isStateTool) || !(await this.writerBeyond(actor, script, "state"));
  }

  private find(scriptId: string, number: number): Promise<[Script | null, ScriptVersion | null]> {
    const { store } = this.parts;
    return Promise.all([store.get(scriptId), store.version(scriptId, number)]);
  }

  private async mayFeed(from: ScriptVersion, to: ScriptVersion): Promise<boolean> {
    if (from.number === to.number || (!from.byEditor && !to.byEditor)) return true;
    return isAdmin(to.actor) || this.covers(to.actor, from);
  }

  /** What a version can use includes what other versions left for it to read. */
  private async covers(actor: Person, version: ScriptVersion): Promise<boolean> {
    if (!(await this.reachesAllOf(actor, version))) return false;
    const script = await this.parts.store.get(version.scriptId);
    if (!script) return false;
    for (const kind of ["state", "pages"] as const) {
      if (footprintOf(version)[kind].reads && (await this.writerBeyond(actor, script, kind)))
        return false;
    }
    return true;
  }

  private async writerBeyond(
    actor: Person,
    script: Script,
    kind: "state" | "pages",
  ): Promise<ScriptVersion | undefined> {
    for (const save of await this.saves.get(script.id)) {
      if (isEntrusted(actor, script, save)) continue;
      const version = await this.parts.store.requireVersion(script, save.number);
      if (footprintOf(version)[kind].writes && !(await this.reachesAllOf(actor, version)))
        return version;
    }
    return undefined;
  }

  private async reachesAllOf(actor: Person, version: ScriptVersion): Promise<boolean> {
    if (isOwn(actor, version)) return true;
    const { gate, connectionNames } = this.parts;
    const { tools, connections, hasOtherTools, choosesTools, hasOtherConnections } =
      footprintOf(version);
    const author = version.actor;
    if (tools.includes(MANAGE_SCRIPT)) return false;
    if (choosesTools && (await this.mayCall(author, MANAGE_SCRIPT))) return false;
    // An administrator's script can read every script.
    if (isAdmin(author) && hasOtherTools) return false;

    const isPeer = lostRoles(author.roles, actor).length === 0;
    const used = await this.used.read(version);
    if (!(await this.reachesUsed(actor, used, isPeer))) return false;

    // A name in the source counts even if the version cannot reach it now, since it once may have.
    // With no record of its calls, so does any name that a variable could hold. Neither counts
    // against someone who holds the same roles.
    const anyCounts = !isPeer && !used.isComplete;
    if (anyCounts && hasOtherTools) return false;
    const otherTools = hasOtherTools ? gate.allTools().map(({ name }) => name) : [];
    for (const tool of new Set([...tools, ...otherTools])) {
      const counts = (!isPeer && tools.includes(tool)) || (await this.mayCall(author, tool));
      if (counts && !(await this.mayCall(actor, tool))) return false;
    }
    const otherConnections = hasOtherConnections ? await connectionNames() : [];
    for (const name of new Set([...connections, ...otherConnections])) {
      const counts =
        anyCounts ||
        (!isPeer && connections.includes(name)) ||
        (await this.mayConnect(author, name));
      if (counts && !(await this.mayConnect(actor, name))) return false;
    }
    return true;
  }

  private async reachesUsed(actor: Person, used: Used, isPeer: boolean): Promise<boolean> {
    const { gate, connectionNames } = this.parts;
    if (used.tools.includes(MANAGE_SCRIPT)) return false;
    for (const tool of used.tools) if (!(await this.mayCall(actor, tool))) return false;
    const existing = await connectionNames();
    for (const name of used.connections) {
      // Nobody can use a deleted connection. Its secret's limits admitted the author's roles.
      const isReached =
        isPeer && !existing.includes(name)
          ? await gate.personasAllowConnection(actor.roles, name)
          : await this.mayConnect(actor, name);
      if (!isReached) return false;
    }
    return true;
  }

  private async mayCall({ roles }: Person, tool: string): Promise<boolean> {
    return (await this.parts.gate.whyToolUnreachable(roles, tool)) === undefined;
  }

  private async mayConnect({ roles }: Person, name: string | null): Promise<boolean> {
    return (await this.parts.gate.whyConnectionUnreachable(roles, name)) === undefined;
  }
}
