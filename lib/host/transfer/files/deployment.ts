import { randomUUID } from "node:crypto";
import type { Actor } from "@/lib/kernel/base/actor";
import { StartError } from "@/lib/kernel/base/errors";
import type { Database } from "@/lib/kernel/db/database";
import type { Users } from "@/lib/access/identity/users";
import type { Caller, Invoker } from "@/lib/kernel/operations/invoker";
import type { RouteKey } from "@/lib/kernel/operations/operation";
import type { Recordings } from "@/lib/scripts/authoring/recordings";
import type { Rehearsal } from "@/lib/scripts/authoring/rehearsal";
import type { Script, Scripts } from "@/lib/scripts/types";
import type { Trigger } from "@/lib/triggers/trigger";
import { type Manifest, withSettings } from "./manifest";

interface Parts {
  db: Database;
  invoker: Invoker;
  users: Users;
  triggers: readonly Trigger[];
  scripts: Scripts;
  recordings: Recordings;
  rehearsal: Rehearsal;
}

/** Portico as an export reads it and an import changes it: through its operations, which audit. */
export class Deployment {
  /** One session in the audit log for the whole command. */
  private readonly context = { requestId: randomUUID(), baseUrl: "" };

  private constructor(
    readonly parts: Parts,
    readonly administrator: Actor,
  ) {}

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

  async actorNamed(email: string): Promise<Actor> {
    const user = await this.parts.users.byEmail(email.toLowerCase());
    const actor = user && (await this.parts.users.actorFor(user.id, "system"));
    if (!actor) throw new StartError(`--as: ${email} is not a user, or is disabled.`);
    return actor;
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
    const manifest: Manifest = {
      description,
      status,
      shared,
      owner: (await this.parts.users.byId(ownerId))?.email,
      saved_by: { email: version.actor.email, roles: [...version.actor.roles] },
    };
    for (const { kind, settings } of withSettings(this.parts.triggers)) {
      manifest[kind] = await settings.read(id);
    }
    return manifest;
  }
}
