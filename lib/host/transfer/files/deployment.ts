import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { Actor } from "@/lib/kernel/base/actor";
import { PorticoError, StartError } from "@/lib/kernel/base/errors";
import type { Database, Transaction } from "@/lib/kernel/db/database";
import type { Revisions } from "@/lib/kernel/db/revisions";
import type { Users } from "@/lib/access/identity/users";
import type { Caller, Invoker } from "@/lib/kernel/operations/invoker";
import type { OperationContext, RouteKey } from "@/lib/kernel/operations/operation";
import type { Recordings } from "@/lib/scripts/authoring/recordings";
import type { Rehearsal } from "@/lib/scripts/authoring/rehearsal";
import type { Saver } from "@/lib/scripts/authoring/saver";
import { pathOf } from "@/lib/scripts/store";
import type { Script, Scripts } from "@/lib/scripts/types";
import type { Trigger } from "@/lib/triggers/trigger";
import { entryFields, scriptFields } from "./fields";
import { type Manifest, withSettings } from "./manifest";
import type { ImportedIds } from "./matching";
import { type State, type Traces, tracesSchema } from "./seen";

/** Something that imports remember, and the section of the settings table that holds it. */
interface Memory<Value> {
  section: string;
  schema: z.ZodType<Value>;
}

export const TRACES: Memory<Traces> = { section: "imports", schema: tracesSchema };
export const IMPORTED_IDS: Memory<ImportedIds> = {
  section: "imported_ids",
  schema: z.record(z.string(), z.string()),
};

export interface Parts {
  db: Database;
  invoker: Invoker;
  users: Users;
  triggers: readonly Trigger[];
  scripts: Scripts;
  recordings: Recordings;
  rehearsal: Rehearsal;
  saver: Saver;
  revisions: Revisions;
  /** Runs `work` in one transaction, with parts of its own. */
  atomically<Result>(work: (parts: Parts) => Promise<Result>): Promise<Result>;
}

/** Portico as an export reads it and an import changes it: through its operations, which audit. */
export class Deployment {
  private constructor(
    readonly parts: Parts,
    readonly administrator: Actor,
    /** One session in the audit log for the whole command. */
    private readonly context: OperationContext = { requestId: randomUUID(), baseUrl: "" },
  ) {}

  /** For a request. Every change is authorized and audited as that of its caller. */
  static forCaller(
    parts: Parts,
    caller: Actor,
    { requestId, baseUrl }: OperationContext,
  ): Deployment {
    return new Deployment(parts, caller, { requestId, baseUrl });
  }

  /** For a command that has the database itself. */
  static async open(parts: Parts): Promise<Deployment> {
    const first = await parts.db.prisma.user.findFirst({
      where: { roles: { has: "admin" }, disabled: false },
      orderBy: { createdAt: "asc" },
    });
    const administrator = first && (await parts.users.actorFor(first.id, "system"));
    if (!administrator)
      throw new StartError("There is no administrator yet. Start Portico, and set one up.");
    return new Deployment(parts, administrator);
  }

  atomically<Result>(work: (inner: Deployment) => Promise<Result>): Promise<Result> {
    return this.parts.atomically((parts) =>
      work(new Deployment(parts, this.administrator, this.context)),
    );
  }

  async actorNamed(email: string): Promise<Actor> {
    const user = await this.parts.users.byEmail(email.toLowerCase());
    const actor = user && (await this.parts.users.actorFor(user.id, "system"));
    if (!actor)
      throw new PorticoError("invalid_input", `--as: ${email} is not a user, or is disabled.`);
    // The roles are theirs, but the audit log must name whoever really acted.
    const { principal, authType, key } = this.administrator;
    return { ...actor, principal, authType, key };
  }

  call(route: RouteKey, input: object, actor = this.administrator): Promise<unknown> {
    return this.parts.invoker.invoke(route, { ...input }, actor, this.context);
  }

  get asAdministrator(): Caller {
    return this.parts.invoker.callerFor(this.administrator, this.context);
  }

  async allScripts(): Promise<Script[]> {
    const rows = await this.parts.db.prisma.script.findMany({ select: { id: true } });
    const scripts: Script[] = [];
    for (const { id } of rows) {
      const script = await this.parts.scripts.get(id);
      if (script) scripts.push(script);
    }
    return scripts;
  }

  async manifestOf({
    id,
    description,
    status,
    shared,
    ownerId,
    version,
  }: Script): Promise<Manifest> {
    const row = await this.parts.db.prisma.script.findUnique({ where: { id } });
    const manifest: Manifest = {
      description,
      status,
      shared,
      max_concurrent_runs: row?.maxConcurrentRuns ?? undefined,
      owner: (await this.parts.users.byId(ownerId))?.email,
      saved_by: { email: version.actor.email, roles: [...version.actor.roles] },
    };
    for (const { kind, settings } of withSettings(this.parts.triggers)) {
      manifest[kind] = await settings.read(id);
    }
    return manifest;
  }

  /** Every script, and every entry of the triggers' own files. */
  async state(): Promise<State> {
    const state: State = new Map();
    for (const script of await this.allScripts()) {
      state.set(pathOf(script), scriptFields(script.version, await this.manifestOf(script)));
    }
    for (const { file } of this.parts.triggers) {
      for (const [name, entry] of file?.entriesOf(await file.read()) ?? []) {
        state.set(name, entryFields(entry));
      }
    }
    return state;
  }

  async recall<Value>(
    { section, schema }: Memory<Value>,
    client: Transaction = this.parts.db.prisma,
  ): Promise<Value> {
    const row = await client.setting.findUnique({ where: { section } });
    return schema.parse(JSON.parse(row?.value ?? "{}"));
  }

  remember<Value, Result>(memory: Memory<Value>, edit: (value: Value) => Result): Promise<Result> {
    // No cache has this topic. It only makes exports and imports take turns.
    return this.parts.revisions.write(["imports"], async (tx) => {
      const { section } = memory;
      const value = await this.recall(memory, tx);
      const result = edit(value);
      const row = { section, value: JSON.stringify(value) };
      await tx.setting.upsert({ where: { section }, create: row, update: row });
      return result;
    });
  }
}
