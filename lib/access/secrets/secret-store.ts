import type { Clock } from "@/lib/kernel/base/clock";
import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import { labelled } from "@/lib/kernel/base/field-labels";
import type { RootKey } from "@/lib/kernel/base/root-key";
import type { Database, Transaction } from "@/lib/kernel/db/database";
import type { Secret } from "@/lib/kernel/db/generated/client";
import type { Precondition } from "@/lib/kernel/db/precondition";
import type { ConfigCache, Revisions } from "@/lib/kernel/db/revisions";
import type { Editable } from "@/lib/kernel/operations/editable";
import { previousAfter, previousValidUntil } from "./rotation";
import type { SecretInput, SecretUse, SecretView } from "./schemas";
import { seal, unseal } from "./sealing";

/** The uses in `allow_connections` that are not connections. They have no caller, so no persona. */
export const CALLERLESS_USES: readonly string[] = ["bot_check", "webhook"];

/** A `problem` is a sentence for an administrator, and never holds the value. */
type SecretReading =
  | { ok: true; value: string; previous?: string; allowPersonas: readonly string[] }
  | { ok: false; problem: string };

/** Lists what one feature uses secrets for. It may run in a transaction: use `tx` alone. */
export type SecretUseFinder = (tx: Transaction) => Promise<(SecretUse & { secret: string })[]>;

type OpenedSecret = Secret & { value: string; previous: string | undefined };

/** Holds credentials encrypted. A value leaves it only for a use that the secret names. */
export class SecretStore {
  private readonly opened: ConfigCache<OpenedSecret | null>;
  private readonly finders: SecretUseFinder[] = [];

  constructor(
    private readonly db: Database,
    private readonly revisions: Revisions,
    private readonly rootKey: RootKey,
    private readonly clock: Clock,
  ) {
    this.opened = revisions.cache(["secrets"], async (name) => {
      const row = await db.prisma.secret.findUnique({ where: { name } });
      if (!row) return null;
      const previous = row.sealedPrevious ? unseal(rootKey, name, row.sealedPrevious) : undefined;
      return { ...row, value: unseal(rootKey, name, row.sealedValue), previous };
    });
  }

  /** `use` is a connection's name, `bot_check` or `webhook`. Cached; not for use in a transaction. */
  async read(name: string, use: string): Promise<SecretReading> {
    const secret = await this.opened.get(name);
    if (!secret) return { ok: false, problem: `There is no secret named "${name}".` };
    if (!secret.allowConnections.includes(use)) {
      const problem = `The secret "${name}" does not list "${use}" in ${labelled("allow_connections")}.`;
      return { ok: false, problem };
    }
    const { value, allowPersonas } = secret;
    const overlaps = use === "webhook" && previousValidUntil(secret, this.clock.now());
    return { ok: true, value, previous: overlaps ? secret.previous : undefined, allowPersonas };
  }

  /** A secret shows what uses it, and cannot be deleted while anything does. */
  registerUses(finder: SecretUseFinder): void {
    this.finders.push(finder);
  }

  async list(after: string | undefined, take: number): Promise<SecretView[]> {
    const where = { name: { gt: after } };
    const rows = await this.db.prisma.secret.findMany({ where, take, orderBy: { name: "asc" } });
    const usesOf = await this.findUses(this.db.prisma);
    return rows.map((row) => toView(row, usesOf(row.name), this.clock.now()));
  }

  async describe(name: string): Promise<SecretView> {
    const row = await this.db.prisma.secret.findUnique({ where: { name } });
    if (!row) throw noSuchSecret(name);
    return toView(row, (await this.findUses(this.db.prisma))(name), this.clock.now());
  }

  async put(
    input: SecretInput,
    updatedBy: string,
    precondition?: Precondition,
  ): Promise<SecretView> {
    const { name, value } = input;
    const callerless = input.allow_connections.find((use) => CALLERLESS_USES.includes(use));
    if (callerless && input.allow_personas.length > 0) {
      const reason = `A secret for ${callerless} is used with no caller, so it can list no personas`;
      throw invalidField("allow_personas", reason);
    }
    await this.revisions.write(["secrets"], async (tx) => {
      await precondition?.(tx);
      const stored = await tx.secret.findUnique({ where: { name } });
      const sealedValue =
        value === undefined ? stored?.sealedValue : seal(this.rootKey, name, value);
      if (!sealedValue) throw invalidField("value", "A new secret needs a value");
      // A request that is sent twice must not push the real previous value out.
      const replaces =
        stored !== null &&
        value !== undefined &&
        value !== unseal(this.rootKey, name, stored.sealedValue);
      const data = {
        sealedValue,
        ...previousAfter(input, stored, replaces, this.clock.now()),
        allowConnections: input.allow_connections,
        allowPersonas: input.allow_personas,
        updatedBy,
      };
      await tx.secret.upsert({ where: { name }, create: { name, ...data }, update: data });
    });
    return this.describe(name);
  }

  /**
   * Stores a connection's own credential, inside a write to the `secrets` topic, and gives its name.
   * It never replaces a secret that does not list the connection.
   */
  async putFor(
    tx: Transaction,
    connection: string,
    chosenName: string | null,
    updatedBy: string,
    valueFrom: (stored: string | undefined) => string,
  ): Promise<string> {
    for (let serial = 1; ; serial++) {
      const name =
        chosenName ?? (serial === 1 ? connection : `${connection.slice(0, 58)}-${serial}`);
      const row = await tx.secret.findUnique({ where: { name } });
      if (row && !chosenName && row.allowConnections.join() !== connection) continue;
      if (row && !row.allowConnections.includes(connection)) {
        throw invalidField(
          "secret_name",
          `The secret "${name}" is not allowed for this connection`,
        );
      }
      const value = valueFrom(row ? unseal(this.rootKey, name, row.sealedValue) : undefined);
      const data = { sealedValue: seal(this.rootKey, name, value), updatedBy };
      const create = { name, allowConnections: [connection], allowPersonas: [], ...data };
      await tx.secret.upsert({ where: { name }, create, update: data });
      return name;
    }
  }

  delete(name: string, precondition?: Precondition): Promise<void> {
    return this.revisions.write(["secrets"], async (tx) => {
      await precondition?.(tx);
      const { count } = await tx.secret.deleteMany({ where: { name } });
      if (count === 0) throw noSuchSecret(name);
      const uses = (await this.findUses(tx))(name);
      if (uses.length === 0) return;
      const users = uses.map((use) => `${use.kind.replace("_", " ")} "${use.name}"`).join(", ");
      throw new PorticoError("conflict", `The secret "${name}" is used by: ${users}.`);
    });
  }

  /** Erases the previous values that no longer work. It is no edit, so `updated_at` stays. */
  async sweep(now: Date): Promise<void> {
    await this.db.prisma.$executeRaw`
      UPDATE secrets SET sealed_previous = NULL, previous_valid_until = NULL
      WHERE previous_valid_until <= ${now}`;
  }

  private async findUses(tx: Transaction): Promise<(secret: string) => SecretUse[]> {
    const uses: Awaited<ReturnType<SecretUseFinder>> = [];
    for (const finder of this.finders) uses.push(...(await finder(tx)));
    return (secret) =>
      uses.filter((use) => use.secret === secret).map(({ kind, name }) => ({ kind, name }));
  }
}

export const editableSecret: Editable<{ name: string }, SecretView> = {
  read: "GET /admin/secrets/{name}",
  async load(tx, { name }) {
    const row = await tx.secret.findUnique({ where: { name } });
    return row && toView(row, [], Date.now());
  },
  // The time stands for the value, of which a tag must tell nothing.
  edited: (secret) => [secret.allow_connections, secret.allow_personas, secret.updated_at],
  audited: ({ allow_connections, allow_personas }) => ({
    fields: { allow_connections, allow_personas },
  }),
};

function noSuchSecret(name: string): PorticoError {
  return new PorticoError("not_found", `There is no secret named "${name}".`);
}

function toView(row: Secret, uses: SecretUse[], now: number): SecretView {
  return {
    name: row.name,
    allow_connections: row.allowConnections,
    allow_personas: row.allowPersonas,
    previous_valid_until: previousValidUntil(row, now)?.toISOString() ?? null,
    used_by: uses,
    updated_by: row.updatedBy,
    updated_at: row.updatedAt.toISOString(),
  };
}
