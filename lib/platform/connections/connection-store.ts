import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import type { Database, Transaction } from "@/lib/kernel/db/database";
import type { Precondition } from "@/lib/kernel/db/precondition";
import type { ConfigCache, Revisions } from "@/lib/kernel/db/revisions";
import { CALLERLESS_USES, type SecretStore } from "@/lib/access/secrets/secret-store";
import { mergeOAuthSecret } from "./http/oauth-secret";
import { connectionInput, type ConnectionSettings, usesOAuth } from "./schemas";

export const LOCAL = "local";

interface StoredConnection {
  settings: ConnectionSettings;
  updatedAt: Date;
}

interface Catalog {
  /** In the order of their names. `local` is not among them. */
  byName: ReadonlyMap<string, StoredConnection>;
  /** The SQL connection of a script that names none. */
  defaultName: string;
}

export function noSuchConnection(name: string): PorticoError {
  return new PorticoError("not_found", `There is no connection named "${name}".`);
}

/** The connections' settings, as administrators saved them. */
export class ConnectionStore {
  private readonly cache: ConfigCache<Catalog>;
  private readonly deleteChecks: ((name: string) => Promise<void>)[] = [];

  constructor(
    db: Database,
    private readonly revisions: Revisions,
    private readonly secrets: SecretStore,
  ) {
    this.cache = revisions.cache(["connections"], () => this.read(db.prisma), 1);
  }

  catalog(): Promise<Catalog> {
    return this.cache.get("all");
  }

  /** For a transaction, inside which `catalog` must not be used. */
  async read(tx: Transaction): Promise<Catalog> {
    const rows = await tx.connection.findMany({ orderBy: { name: "asc" } });
    const byName = new Map<string, StoredConnection>();
    for (const { name, isDefault, updatedAt, ...row } of rows) {
      const settings = connectionInput.parse(JSON.parse(row.settings));
      if ("default" in settings) settings.default = isDefault;
      byName.set(name, { settings, updatedAt });
    }
    return { byName, defaultName: rows.find((row) => row.isDefault)?.name ?? LOCAL };
  }

  /** A `secret` is stored in the same transaction, so a refused save leaves the old one in place. */
  async put(
    settings: ConnectionSettings,
    secret: { value: string; updatedBy: string } | undefined,
    precondition?: Precondition,
  ): Promise<void> {
    const { name } = settings;
    if (name === LOCAL || CALLERLESS_USES.includes(name)) {
      throw invalidField("name", `"${name}" is reserved`);
    }
    const isDefault = "default" in settings && settings.default;
    await this.revisions.write(["connections", "secrets"], async (tx) => {
      await precondition?.(tx);
      if (isDefault) await clearDefault(tx);
      const secret_name = secret
        ? await this.secrets.putFor(tx, name, settings.secret_name, secret.updatedBy, (stored) =>
            usesOAuth(settings) ? mergeOAuthSecret(secret.value, stored) : secret.value,
          )
        : settings.secret_name;
      const data = { settings: JSON.stringify({ ...settings, secret_name }), isDefault };
      await tx.connection.upsert({ where: { name }, create: { name, ...data }, update: data });
    });
  }

  makeDefault(name: string, precondition?: Precondition): Promise<void> {
    return this.revisions.write(["connections"], async (tx) => {
      await precondition?.(tx);
      await clearDefault(tx);
      if (name === LOCAL) return;
      const stored = (await this.read(tx)).byName.get(name);
      if (!stored) throw noSuchConnection(name);
      if (!("default" in stored.settings)) {
        throw invalidField("name", "Only a SQL connection can be the default");
      }
      await tx.connection.update({ where: { name }, data: { isDefault: true } });
    });
  }

  /** `check` throws to refuse. It holds no lock, since a save may name a missing connection anyway. */
  beforeDelete(check: (name: string) => Promise<void>): void {
    this.deleteChecks.push(check);
  }

  async delete(name: string, precondition?: Precondition): Promise<void> {
    if (name === LOCAL) throw invalidField("name", `"${LOCAL}" is built in`);
    if (!(await this.catalog()).byName.has(name)) throw noSuchConnection(name);
    for (const check of this.deleteChecks) await check(name);
    await this.revisions.write(["connections"], async (tx) => {
      await precondition?.(tx);
      await tx.connection.deleteMany({ where: { name } });
    });
  }
}

async function clearDefault(tx: Transaction): Promise<void> {
  await tx.connection.updateMany({ where: { isDefault: true }, data: { isDefault: false } });
}
