import type { z } from "zod";
import { randomBytes } from "node:crypto";
import { type Actor, isAdmin } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Caller } from "@/lib/kernel/operations/invoker";
import { languageOf, readExample, type Table, type Template } from "./catalog";
import type { Installed } from "./schemas";
import type { InstallerOperations } from "./used-operations";

type Connection = z.output<
  InstallerOperations["GET /admin/connections"]["output"]
>["items"][number];

/** The installer's own address when the connection may mail it, or else one that it lists. */
function recipientFor(
  { allowed_recipients: allowed }: Extract<Connection, { kind: "smtp" }>,
  own: string,
): string | undefined {
  const allows = (entry: string): boolean =>
    entry.startsWith("@") ? own.endsWith(entry.toLowerCase()) : own === entry.toLowerCase();
  if (!allowed || allowed.some(allows)) return own;
  return allowed.find((entry) => !entry.startsWith("@"));
}

/** One installation of a template. If a step fails, the script and its secret are taken back. */
export class Installer {
  private readonly notes: string[] = [];
  private readonly undo: (() => Promise<unknown>)[] = [];
  private name: string;
  /** Whether its endpoint or tool is named after the script, and not as the template has it. */
  private isRenamed: boolean;

  constructor(
    private readonly template: Template,
    private readonly choice: { name?: string; project: string },
    private readonly actor: Actor,
    /** Calls an operation as the person who installs, with all of its checks and its audit row. */
    private readonly call: Caller<InstallerOperations>,
  ) {
    this.name = choice.name ?? template.scriptName;
    this.isRenamed = this.name !== template.scriptName;
  }

  async install(): Promise<Installed> {
    try {
      const made = await (isAdmin(this.actor) ? this.installWhole() : this.installScriptOnly());
      const sample_request = this.template.sampleRequest ?? null;
      return { ...made, script_name: this.name, sample_request, notes: this.notes };
    } catch (error) {
      for (const takeBack of this.undo.reverse()) await takeBack();
      throw error;
    }
  }

  private async installScriptOnly(): Promise<Pick<Installed, "script_id" | "endpoint" | "tool">> {
    this.notes.push("The script is saved. Ask an administrator to make its table and publish it.");
    const id = await this.createScript(readExample(this.template.sourceFile));
    return { script_id: id, endpoint: null, tool: null };
  }

  private async installWhole(): Promise<Pick<Installed, "script_id" | "endpoint" | "tool">> {
    const { sourceFile, table, sourceTable, mails, binding, tool, schedule } = this.template;
    const { items } = await this.call("GET /admin/connections", {});
    if (!items.some(({ kind }) => kind === "local")) {
      const message = "The examples need the `local` connection: set PORTICO_LOCAL_DATABASE_URL.";
      throw new PorticoError("conflict", message);
    }
    const source = readExample(sourceFile);
    const id = await this.createScript(mails ? this.withMail(source, items) : source);
    if (sourceTable) await this.ensureTable(sourceTable);
    await this.ensureTable(table);
    if (schedule) await this.call("PUT /portal/scripts/{id}/schedule", { id, ...schedule });
    return {
      script_id: id,
      endpoint: binding ? await this.bind(id, binding) : null,
      tool: tool ? await this.declare(id, tool) : null,
    };
  }

  /** Someone else's copy, which the installer may not even see, must not be in the way. */
  private async createScript(source: string): Promise<string> {
    const { scriptName } = this.template;
    const { email, userId } = this.actor;
    const suffixes = [email.replace(/@.*|[^a-z0-9]/g, "").slice(0, 32), userId.slice(0, 8)];
    const spareNames = this.choice.name ? [] : suffixes.map((each) => `${scriptName}-${each}`);
    for (const spareName of spareNames) {
      try {
        return await this.createNamed(source);
      } catch (error) {
        if (!(error instanceof PorticoError && error.code === "conflict")) throw error;
        const taken = { name: this.name, project: this.choice.project };
        const [other] = (await this.call("GET /portal/scripts", taken)).items;
        if (other?.owner_id === userId) throw error;
        this.isRenamed ||= Boolean(other?.uses.length);
        this.name = spareName;
      }
    }
    return this.createNamed(source);
  }

  private async createNamed(source: string): Promise<string> {
    const { id } = await this.call("POST /portal/scripts", {
      name: this.name,
      project: this.choice.project,
      description: this.template.description,
      language: languageOf(this.template),
      source,
    });
    this.undo.push(() => this.call("DELETE /portal/scripts/{id}", { id }));
    return id;
  }

  private async ensureTable(table: Table): Promise<void> {
    const run = (sql: string, write: boolean): Promise<unknown> =>
      this.call("POST /admin/connections/{name}/sql", { name: "local", sql, write });
    await run(readExample(table.file), true);
    try {
      await run(table.check, false);
    } catch (error) {
      if (!(error instanceof PorticoError && error.code === "invalid_input")) throw error;
      const problem = `The table "${table.name}" in \`local\` has another shape than this example needs`;
      throw new PorticoError("conflict", `${problem}: rename or drop it. ${error.message}`);
    }
  }

  private withMail(source: string, connections: Connection[]): string {
    for (const connection of connections.filter((each) => each.kind === "smtp")) {
      const recipient = recipientFor(connection, this.actor.email);
      if (!recipient) continue;
      this.notes.push(`Messages are mailed to ${recipient} through "${connection.name}".`);
      const values: Record<string, string> = { CONNECTION: connection.name, TO: recipient };
      return source.replace(
        /^MAIL_(CONNECTION|TO) = None/gm,
        (_line, key: string) => `MAIL_${key} = ${JSON.stringify(values[key])}`,
      );
    }
    this.notes.push("To have messages mailed, add an SMTP connection and name it in the script.");
    return source;
  }

  private async bind(id: string, binding: NonNullable<Template["binding"]>): Promise<string> {
    const endpoint = this.isRenamed ? this.name.toLowerCase().replaceAll(".", "-") : undefined;
    if (binding.signature) await this.ensureSecret(binding.signature.secret_name);
    if (binding.auth_mode === "public") {
      this.notes.push("Add the origin of the page that holds the form to the allowed origins.");
    }
    const fields = { ...binding, endpoint: endpoint ?? binding.endpoint };
    await this.call("PUT /portal/scripts/{id}/endpoint", { id, ...fields });
    return fields.endpoint;
  }

  private async ensureSecret(name: string): Promise<void> {
    try {
      await this.call("GET /admin/secrets/{name}", { name });
      return;
    } catch (error) {
      if (!(error instanceof PorticoError && error.code === "not_found")) throw error;
    }
    const value = `whsec_${randomBytes(24).toString("base64")}`;
    await this.call("PUT /admin/secrets/{name}", { name, value, allow_connections: ["webhook"] });
    this.undo.push(() => this.call("DELETE /admin/secrets/{name}", { name }));
    this.notes.push(`Put the sender's signing secret in "${name}", which holds a random one now.`);
  }

  private async declare(id: string, tool: NonNullable<Template["tool"]>): Promise<string> {
    const name = this.isRenamed ? this.name.replace(/\W/g, "_").replace(/^\d/, "_") : tool.name;
    const { providers, scripting } = await this.call("GET /admin/settings/mcp", {});
    // Turning the provider on would also publish whatever else has been declared and left off.
    const enable_provider = providers.scripting || scripting.endpoints.length === 0;
    if (!enable_provider) this.notes.push("Declared tools are off: turn them on in the settings.");
    await this.call("POST /portal/scripts/{id}/tools", { id, ...tool, name, enable_provider });
    return name;
  }
}
