import { randomUUID } from "node:crypto";
import type { Actor } from "@/lib/kernel/base/actor";
import { StartError } from "@/lib/kernel/base/errors";
import type { DataDict } from "@/lib/kernel/data/dict";
import { decodeData } from "@/lib/kernel/data/encoding";
import type { Database } from "@/lib/kernel/db/database";
import type { BindingStore } from "@/lib/triggers/endpoints/binding-store";
import type { Users } from "@/lib/access/identity/users";
import type { McpSettings } from "@/lib/triggers/mcp/settings";
import type { Invoker } from "@/lib/kernel/operations/invoker";
import type { RouteKey } from "@/lib/kernel/operations/operation";
import type { Recordings } from "@/lib/scripts/authoring/recordings";
import type { Rehearsal } from "@/lib/scripts/authoring/rehearsal";
import type { Script, Scripts } from "@/lib/scripts/types";
import type { Manifest } from "./manifest";

interface Parts {
  db: Database;
  invoker: Invoker;
  users: Users;
  bindings: BindingStore;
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

  call<Answer>(route: RouteKey, input: object, actor = this.administrator): Promise<Answer> {
    return this.parts.invoker.invoke(route, { ...input }, actor, this.context) as Promise<Answer>;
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

  mcpSettings(): Promise<McpSettings> {
    return this.call("GET /admin/settings/mcp", {});
  }

  async manifestOf({
    id,
    description,
    status,
    shared,
    ownerId,
    version,
  }: Script): Promise<Manifest> {
    return {
      description,
      status,
      shared,
      owner: (await this.parts.users.byId(ownerId))?.email,
      saved_by: { email: version.actor.email, roles: [...version.actor.roles] },
      endpoint: await this.endpointOf(id),
      schedule: await this.scheduleOf(id),
    };
  }

  private async endpointOf(id: string): Promise<Manifest["endpoint"]> {
    const binding = await this.parts.bindings.ofScript(id);
    if (!binding) return undefined;
    const { scriptId, updatedAt, ...settings } = binding;
    return settings;
  }

  private async scheduleOf(scriptId: string): Promise<Manifest["schedule"]> {
    const row = await this.parts.db.prisma.schedule.findUnique({ where: { scriptId } });
    if (!row) return undefined;
    const { cron, timezone, timeoutSeconds: timeout_seconds, enabled } = row;
    return { cron, timezone, args: decodeData<DataDict>(row.args), timeout_seconds, enabled };
  }
}
