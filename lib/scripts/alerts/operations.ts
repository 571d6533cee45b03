import { z } from "zod";
import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import type { Editable } from "@/lib/kernel/operations/editable";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import type { SettingsSection } from "@/lib/kernel/settings/settings-section";
import type { Connections } from "@/lib/platform/connections/connections";
import type { Channels } from "./channels";
import type { Outbox } from "./outbox";
import { type AlertSettings, alertSettings } from "./settings";
import { trialNotice } from "./wording";

const permission = "admin";

const settingsView = alertSettings.extend({
  mail_connection: z.string().nullable().describe("The SMTP connection that has `notices` set"),
  problems: z.array(z.string()).describe("What keeps notices from arriving"),
});

const ignored = z.unknown().optional().describe("Ignored, so that what GET gave can be sent back");

interface OperationParts {
  settings: SettingsSection<AlertSettings>;
  connections: Connections;
  channels: Channels;
  outbox: Outbox;
}

export function alertOperations({ settings, connections, channels, outbox }: OperationParts) {
  const editableSettings: Editable<unknown, AlertSettings> = {
    read: "GET /admin/settings/alerts",
    load: (tx) => settings.read(tx),
    edited: (value) => alertSettings.parse(value),
  };

  async function view(value: AlertSettings): Promise<z.output<typeof settingsView>> {
    const sender = (await connections.noticeSender()) ?? null;
    const missed = await outbox.latestProblem();
    const problems = missed ? [`The last notice did not reach ${missed}`] : [];
    if (!sender && value.emails.length > 0) {
      problems.push("No mail is sent, because no SMTP connection has notices switched on.");
    }
    return { ...value, mail_connection: sender, problems };
  }

  async function requireHttp(name: string): Promise<void> {
    const isKnown = (await connections.names()).includes(name);
    if (isKnown && (await connections.describe(name)).kind === "http") return;
    throw invalidField("connection", `There is no HTTP connection named "${name}"`);
  }

  return {
    "GET /admin/settings/alerts": operation({
      summary: "Read where alerts go, and what keeps them from arriving",
      permission,
      input: z.strictObject({}),
      output: settingsView,
      shows: editableSettings,
      run: async () => view(await settings.get()),
    }),
    "PUT /admin/settings/alerts": operation({
      summary: "Replace the settings of alerts",
      permission,
      input: z.strictObject({
        ...alertSettings.shape,
        mail_connection: ignored,
        problems: ignored,
      }),
      audited: ["emails", "connection"],
      output: settingsView,
      edits: editableSettings,
      shows: editableSettings,
      run: async ({ emails, connection }, _actor, { precondition }) => {
        if (connection) await requireHttp(connection);
        await settings.put({ emails, connection }, precondition);
        return view({ emails, connection });
      },
    }),
    "POST /admin/settings/alerts/test": operation({
      summary: "Send a test notice to yourself, to the list and to the HTTP connection",
      permission,
      input: z.strictObject({}),
      output: z.object({
        deliveries: z.array(
          z.object({
            to: z.string().describe("An e-mail address, or the connection's name"),
            error: z.string().nullable(),
          }),
        ),
      }),
      failureIn: ({ deliveries }) => deliveries.find(({ error }) => error)?.error ?? undefined,
      run: async (_input, actor) => {
        const deliveries = await channels.send(trialNotice(actor.userId));
        if (deliveries.length === 0) {
          const advice = "Switch notices on for an SMTP connection, or choose an HTTP connection.";
          throw new PorticoError("conflict", `Alerts have nowhere to go. ${advice}`);
        }
        if (deliveries.every(({ error }) => !error)) await outbox.forgetProblems();
        return { deliveries: deliveries.map(({ to, error }) => ({ to, error })) };
      },
    }),
  } satisfies OperationTable;
}
