import type { Personas } from "@/lib/access/identity/personas";
import { messageOf, PorticoError } from "@/lib/kernel/base/errors";
import type { SecretStore } from "@/lib/access/secrets/secret-store";
import { type ConnectionStore, LOCAL, noSuchConnection } from "./connection-store";
import type { DriverOf, Family } from "./driver";
import { createDriver, type DriverParts } from "./drivers";
import { grantOf, parseOAuthSecret } from "./http/oauth-secret";
import { OpenConnection } from "./open-connection";
import {
  type ConnectionSettings,
  type ConnectionView,
  type TestOutcome,
  usesOAuth,
} from "./schemas";
import { SettingError } from "./setting-error";
import {
  failedTest,
  requireUsedSecret,
  tryConnection,
  whyNoPersonaMayUse,
} from "./test-connection";

const SIGNING_SECONDS = 60;

const FAMILY_NAMES: Record<Family, string> = {
  sql: "a SQL",
  http: "an HTTP",
  smtp: "an SMTP",
  signer: "a signer",
};

/** The caller's personas. `portico` is Portico itself, which no secret's list of personas names. */
type Caller = readonly string[] | "portico";

type Status = Pick<Extract<ConnectionView, { kind: "http" }>, "problems" | "grant">;

/** Turns connections' names into drivers, each kept for as long as its settings and secret hold. */
export class Connections {
  private readonly live = new Map<
    string,
    { settings: ConnectionSettings; secret: string | undefined; connection: OpenConnection }
  >();

  constructor(
    private readonly store: ConnectionStore,
    private readonly secrets: SecretStore,
    private readonly personas: Personas,
    private readonly parts: DriverParts,
    private readonly local: OpenConnection | undefined,
  ) {}

  /** Waits for the embedded `local` to start, which can take long. Any other is ready at once. */
  async ready(name: string): Promise<void> {
    if (name === LOCAL) await this.local?.ready();
  }

  async defaultName(): Promise<string> {
    return (await this.store.catalog()).defaultName;
  }

  /** Nothing is sent anywhere until the connection is used. */
  async open<Wanted extends Family>(
    name: string,
    family: Wanted,
    caller: Caller,
  ): Promise<OpenConnection<DriverOf<Wanted>>> {
    const connection = await this.openAny(name, caller);
    if (connection.family === family) return connection as OpenConnection<DriverOf<Wanted>>;
    throw new PorticoError("invalid_input", `"${name}" is not ${FAMILY_NAMES[family]} connection.`);
  }

  /** Why `caller` could not use the connection as it is set up, or undefined when they could. */
  async whyUnusable(name: string, caller: Caller): Promise<string | undefined> {
    try {
      if (name === LOCAL) this.requireLocal();
      else await this.readSecret(await this.settingsOf(name), caller);
      return undefined;
    } catch (error) {
      if (error instanceof PorticoError) return error.message;
      throw error;
    }
  }

  /** Uses a driver of its own, so that it signs in anew and does not queue behind scripts. */
  async test(name: string): Promise<TestOutcome> {
    const [problem] = (await this.describe(name)).problems;
    const settings = name === LOCAL ? undefined : await this.settingsOf(name);
    const startedAt = performance.now();
    const elapsed = (): number => Math.round(performance.now() - startedAt);
    let fresh: OpenConnection | undefined;
    try {
      if (problem) throw new SettingError("secret_name", problem);
      if (settings) {
        requireUsedSecret(settings);
        fresh = await this.create(settings, await this.readSecret(settings, "portico"));
      }
      const verdict = await tryConnection(fresh ?? this.requireLocal(), settings);
      return { ...verdict, duration_ms: elapsed() };
    } catch (error) {
      return { ...failedTest(error, settings), duration_ms: elapsed() };
    } finally {
      fresh?.retire();
    }
  }

  async names(): Promise<string[]> {
    const { byName } = await this.store.catalog();
    return [...(this.local ? [LOCAL] : []), ...byName.keys()].sort();
  }

  async describe(name: string): Promise<ConnectionView> {
    const { byName, defaultName } = await this.store.catalog();
    if (name === LOCAL && this.local) {
      const description = "A database for your own tables.";
      return { kind: "local", name, description, default: defaultName === LOCAL, problems: [] };
    }
    const stored = byName.get(name);
    if (!stored) throw noSuchConnection(name);
    const status = await this.statusOf(stored.settings);
    return { ...stored.settings, updated_at: stored.updatedAt.toISOString(), ...status };
  }

  /** The SMTP connection that is marked for notices. Of several, the first by name. */
  async noticeSender(): Promise<string | undefined> {
    const all = [...(await this.store.catalog()).byName.values()].map(({ settings }) => settings);
    return all.find((settings) => settings.kind === "smtp" && settings.notices)?.name;
  }

  /** Closes the pools of connections that have been deleted. */
  async prune(): Promise<void> {
    const { byName } = await this.store.catalog();
    for (const [name, { connection }] of this.live) {
      if (byName.has(name)) continue;
      this.live.delete(name);
      connection.retire();
    }
  }

  close(): void {
    this.local?.retire();
    for (const { connection } of this.live.values()) connection.retire();
  }

  private async statusOf(settings: ConnectionSettings): Promise<Status> {
    if (settings.secret_name === null) return { problems: [] };
    const secret = await this.secrets.read(settings.secret_name, settings.name);
    if (!secret.ok) return { problems: [secret.problem] };
    const barred = whyNoPersonaMayUse(await this.personas.policy(), settings, secret.allowPersonas);
    const problems = barred ? [barred] : [];
    if (!usesOAuth(settings)) return { problems };
    try {
      return { problems, grant: grantOf(parseOAuthSecret(secret.value)) };
    } catch (error) {
      return { problems: [...problems, messageOf(error)] };
    }
  }

  private async openAny(name: string, caller: Caller): Promise<OpenConnection> {
    if (name === LOCAL) return this.requireLocal();
    const settings = await this.settingsOf(name);
    const secret = await this.readSecret(settings, caller);
    return this.kept(settings, secret) ?? this.openAnew(settings, secret);
  }

  private kept(
    settings: ConnectionSettings,
    secret: string | undefined,
  ): OpenConnection | undefined {
    const known = this.live.get(settings.name);
    if (!known || known.secret !== secret || !isSame(known.settings, settings)) return undefined;
    known.settings = settings;
    return known.connection;
  }

  private async openAnew(
    settings: ConnectionSettings,
    secret: string | undefined,
  ): Promise<OpenConnection> {
    const connection = await this.create(settings, secret);
    // Calls that arrived while the driver was loading must share one pool.
    const first = this.kept(settings, secret);
    if (first) {
      connection.retire();
      return first;
    }
    this.live.get(settings.name)?.connection.retire();
    this.live.set(settings.name, { settings, secret, connection });
    return connection;
  }

  private async create(
    settings: ConnectionSettings,
    secret: string | undefined,
  ): Promise<OpenConnection> {
    const driver = await createDriver(settings, secret, this.parts);
    const seconds = settings.kind === "signer" ? SIGNING_SECONDS : settings.timeout_seconds;
    return new OpenConnection(settings.name, driver, seconds, secret);
  }

  private requireLocal(): OpenConnection {
    if (this.local) return this.local;
    const advice = "Set PORTICO_LOCAL_DATABASE_URL, or add a connection and make it the default.";
    throw new PorticoError("not_found", `There is no "${LOCAL}" connection. ${advice}`);
  }

  private async settingsOf(name: string): Promise<ConnectionSettings> {
    const stored = (await this.store.catalog()).byName.get(name);
    if (!stored) throw noSuchConnection(name);
    return stored.settings;
  }

  private async readSecret(
    { name, secret_name }: ConnectionSettings,
    caller: Caller,
  ): Promise<string | undefined> {
    if (secret_name === null) return undefined;
    const secret = await this.secrets.read(secret_name, name);
    if (!secret.ok) throw new PorticoError("forbidden", secret.problem);
    const { value, allowPersonas } = secret;
    if (caller === "portico" || allowPersonas.length === 0) return value;
    if (caller.some((persona) => allowPersonas.includes(persona))) return value;
    throw new PorticoError("forbidden", `The secret of "${name}" is limited to other personas.`);
  }
}

function isSame(one: ConnectionSettings, other: ConnectionSettings): boolean {
  return one === other || JSON.stringify(one) === JSON.stringify(other);
}
