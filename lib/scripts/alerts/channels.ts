import type { Users } from "@/lib/access/identity/users";
import { messageOf, PorticoError } from "@/lib/kernel/base/errors";
import type { Database } from "@/lib/kernel/db/database";
import type { SettingsSection } from "@/lib/kernel/settings/settings-section";
import type { Connections } from "@/lib/platform/connections/connections";
import type { Scripts } from "../types";
import { type Audience, mailText, type Notice, slackBody } from "./notice";
import type { AlertSettings } from "./settings";

const SEND_TIMEOUT_MS = 10_000;

interface ChannelParts {
  db: Database;
  settings: SettingsSection<AlertSettings>;
  connections: Connections;
  users: Users;
  scripts: Pick<Scripts, "get">;
  baseUrl(): string;
}

export interface Delivery {
  /** An e-mail address, or the name of the HTTP connection. */
  to: string;
  error: string | null;
  /** It failed in a way that may pass. */
  mayRetry: boolean;
}

async function attempt(to: string, send: () => Promise<unknown>): Promise<Delivery> {
  try {
    await send();
    return { to, error: null, mayRetry: false };
  } catch (error) {
    const isRefusal = error instanceof PorticoError && error.status < 500;
    return { to, error: messageOf(error), mayRetry: !isRefusal };
  }
}

/** Sends a notice by mail and to the HTTP connection. Await `revisions.fresh()` first. */
export class Channels {
  constructor(private readonly parts: ChannelParts) {}

  async anyIsSetUp(): Promise<boolean> {
    const { settings, connections } = this.parts;
    return Boolean((await settings.get()).connection ?? (await connections.noticeSender()));
  }

  /** Each person gets a mail of their own, so that one bad address holds up no other. */
  async send(notice: Notice, except: readonly string[] = []): Promise<Delivery[]> {
    const { emails, connection } = await this.parts.settings.get();
    const sender = await this.parts.connections.noticeSender();
    const sends = new Map<string, () => Promise<unknown>>();
    if (sender) {
      // The list is for those who look after scripts, and a question is not for them.
      const list = "roles" in notice.audience ? [] : emails;
      for (const address of [...(await this.addressesOf(notice.audience)), ...list]) {
        sends.set(address, () => this.mail(sender, address, notice));
      }
    }
    if (connection) sends.set(connection, () => this.post(connection, notice));
    for (const to of except) sends.delete(to);
    return Promise.all(Array.from(sends, ([to, send]) => attempt(to, send)));
  }

  private async addressesOf(audience: Audience): Promise<string[]> {
    const addresses = await ("roles" in audience
      ? this.holdersOf(audience.roles)
      : this.personOf(audience));
    return addresses.length > 0 ? addresses : this.holdersOf(["admin"]);
  }

  private async personOf(audience: { ownerOf: string } | { userId: string }): Promise<string[]> {
    const { scripts, users } = this.parts;
    const id =
      "userId" in audience ? audience.userId : (await scripts.get(audience.ownerOf))?.ownerId;
    const user = id ? await users.byId(id) : null;
    return user && !user.disabled ? [user.email] : [];
  }

  private async holdersOf(roles: readonly string[]): Promise<string[]> {
    const holders = await this.parts.db.prisma.user.findMany({
      where: { disabled: false, roles: { hasSome: [...roles] } },
      select: { email: true },
    });
    return holders.map(({ email }) => email);
  }

  private async mail(sender: string, address: string, notice: Notice): Promise<void> {
    const { connections, baseUrl } = this.parts;
    const mail = { to: [address], subject: notice.subject, text: mailText(notice, baseUrl()) };
    const connection = await connections.open(sender, "smtp", "portico");
    await connection.use(AbortSignal.timeout(SEND_TIMEOUT_MS), (driver, signal) =>
      driver.send(mail, signal),
    );
  }

  private async post(name: string, notice: Notice): Promise<void> {
    const { connections, baseUrl } = this.parts;
    const headers = { "content-type": "application/json" };
    const call = {
      method: "POST",
      path: "",
      query: [],
      headers,
      body: slackBody(notice, baseUrl()),
    };
    const connection = await connections.open(name, "http", "portico");
    const { status } = await connection.use(
      AbortSignal.timeout(SEND_TIMEOUT_MS),
      (driver, signal) => driver.request(call, signal),
    );
    if (status < 300) return;
    const mayPass = status >= 500 || status === 408 || status === 429;
    throw new PorticoError(mayPass ? "unavailable" : "invalid_input", `It answered ${status}.`);
  }
}
