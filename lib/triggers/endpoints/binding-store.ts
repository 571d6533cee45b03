import { renamedMeanwhile, respellKeys } from "@/lib/access/identity/follow-rename";
import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import { labelled } from "@/lib/kernel/base/field-labels";
import type { Precondition } from "@/lib/kernel/db/precondition";
import type { RunContext } from "@/lib/kernel/operations/operation";
import type { Editable } from "@/lib/kernel/operations/editable";
import { type BotCheck, refusesPublicEndpoints } from "@/lib/triggers/endpoints/botcheck/bot-check";
import type { Database, Transaction } from "@/lib/kernel/db/database";
import type { Endpoint, Prisma } from "@/lib/kernel/db/generated/client";
import type { Revisions } from "@/lib/kernel/db/revisions";
import type { ScriptScope } from "@/lib/scripts/activity/visible-scripts";
import type { Scripts } from "@/lib/scripts/types";
import type { SecretUseFinder, SecretStore } from "@/lib/access/secrets/secret-store";
import type { PlannedUse, TriggerUse } from "@/lib/triggers/trigger";
import { SchemaError } from "@/lib/triggers/json-schema/validator";
import {
  type Binding,
  type BindingFields,
  bindingFields,
  functionsOf,
  type SignatureSettings,
  withoutDefaultMethod,
} from "./binding";
import { compileSchema } from "./route-schemas";
import { SCHEMA_FIELDS } from "./route-settings";
import { keyProblem } from "./webhooks/signatures";

/** Routes are stored as text, since jsonb would put their schemas' properties in another order. */
function toSettings({ endpoint, routes, ...rest }: BindingFields): Prisma.InputJsonObject {
  return { ...rest, routes: routes ? JSON.stringify(routes) : undefined };
}

function toBinding({ scriptId, name, enabled, settings, updatedAt }: Endpoint): Binding {
  const { routes = "null", ...rest } = settings as { routes?: string };
  // Parsed again, so that a field added since the row was written gets its default.
  const fields = bindingFields.parse({
    ...rest,
    routes: JSON.parse(routes) as unknown,
    endpoint: name,
  });
  return { ...fields, scriptId, enabled, updatedAt };
}

const ROLES_NEED_SIGN_IN = 'Callers have roles only when auth_mode is "signed_in"';

const FIELD_NAMES = bindingFields.keyof().options;

export const editableBinding: Editable<{ id: string }, BindingFields & { enabled: boolean }> = {
  read: "GET /portal/scripts/{id}/endpoint",
  async load(tx, { id }) {
    const row = await tx.endpoint.findUnique({ where: { scriptId: id } });
    return row && toBinding(row);
  },
  edited: (binding) => [binding.enabled, ...FIELD_NAMES.map((name) => binding[name])],
  audited(binding) {
    const { routes, ...fields } = Object.fromEntries(
      FIELD_NAMES.map((name) => [name, binding[name]]),
    );
    const { endpoint, enabled } = binding;
    return { about: { endpoint }, fields: { ...fields, enabled }, unshown: { routes } };
  },
};

function notBound(): PorticoError {
  return new PorticoError("not_found", "The script is not bound to an endpoint.");
}

/** Refuses a field that would seem to protect an endpoint, and that its auth mode would ignore. */
function checkModeFields({ auth_mode, signature, allowed_roles }: BindingFields): void {
  if (auth_mode === "signature" && !signature) {
    throw invalidField("signature", "A signature endpoint needs a scheme and a secret_name");
  }
  if (auth_mode !== "signature" && signature) {
    throw invalidField("signature", 'Signatures are checked only when auth_mode is "signature"');
  }
  if (auth_mode !== "signed_in" && allowed_roles?.length) {
    throw invalidField("allowed_roles", ROLES_NEED_SIGN_IN);
  }
}

async function checkRoutes({ routes, methods, path, auth_mode }: BindingFields): Promise<void> {
  if (!routes) {
    if (methods.length === 0) throw invalidField("methods", "Choose at least one method");
    return;
  }
  if (methods.length > 0 || path !== "") {
    throw invalidField("routes", "Give routes in place of methods and path, and not beside them");
  }
  for (const [index, route] of routes.entries()) {
    if (auth_mode !== "signed_in" && route.allowed_roles?.length) {
      throw invalidField(`routes.${index}.allowed_roles`, ROLES_NEED_SIGN_IN);
    }
    for (const field of SCHEMA_FIELDS) {
      try {
        if (route[field]) await compileSchema(field, route[field]);
      } catch (error) {
        if (!(error instanceof SchemaError)) throw error;
        throw invalidField(`routes.${index}.${field}`, `It cannot be used: ${error.message}`);
      }
    }
  }
}

/** The secrets that a signature names, each with the field that names it. */
function secretsOf(signature: SignatureSettings | null): [field: string, name: string][] {
  if (!signature) return [];
  const signing: [string, string] = ["secret_name", signature.secret_name];
  if (signature.scheme !== "meta") return [signing];
  return [signing, ["verify_secret_name", signature.verify_secret_name]];
}

interface Parts {
  db: Database;
  revisions: Revisions;
  scripts: Scripts;
  secrets: SecretStore;
  botCheck: BotCheck;
}

/** Stores bindings. Who may read or change one is decided by its callers. */
export class BindingStore {
  constructor(private readonly parts: Parts) {}

  async names(): Promise<string[]> {
    const rows = await this.parts.db.prisma.endpoint.findMany({ select: { name: true } });
    return rows.map((row) => row.name);
  }

  async named(name: string): Promise<Binding | null> {
    const row = await this.parts.db.prisma.endpoint.findUnique({ where: { name } });
    return row && toBinding(row);
  }

  async ofScript(scriptId: string): Promise<Binding | null> {
    const row = await this.parts.db.prisma.endpoint.findUnique({ where: { scriptId } });
    return row && toBinding(row);
  }

  async require(scriptId: string): Promise<Binding> {
    const binding = await this.ofScript(scriptId);
    if (!binding) throw notBound();
    return binding;
  }

  /** By name. */
  async list(scope: ScriptScope, after?: string, take?: number): Promise<Binding[]> {
    const rows = await this.parts.db.prisma.endpoint.findMany({
      where: { scriptId: scope === "all" ? undefined : { in: [...scope] }, name: { gt: after } },
      orderBy: { name: "asc" },
      take,
    });
    return rows.map(toBinding);
  }

  /** Without `enabled`, a new binding is on and a changed one stays as it was. Keys follow a new name. */
  async put(
    scriptId: string,
    fields: BindingFields,
    enabled: boolean | undefined,
    { precondition, note }: RunContext,
  ): Promise<Binding> {
    const { revisions, scripts } = this.parts;
    await this.check(fields);
    const name = fields.endpoint;
    const settings = toSettings(withoutDefaultMethod(fields));
    const nameIn = async (db: Transaction): Promise<string> =>
      (await db.endpoint.findUnique({ where: { scriptId } }))?.name ?? name;
    const isRename = (await nameIn(this.parts.db.prisma)) !== name;
    const forKeys = isRename ? (["identity"] as const) : [];
    const row = await revisions.write(["endpoints", "scripts", ...forKeys], async (tx) => {
      await precondition?.(tx);
      for (const handler of functionsOf(fields)) {
        await scripts.requireFunction(tx, scriptId, handler, { takesRequest: true });
      }
      const holder = await tx.endpoint.findUnique({ where: { name } });
      if (holder && holder.scriptId !== scriptId) {
        const message = `Another script is bound to /endpoints/${name}`;
        throw new PorticoError("conflict", `${message}.`, {
          details: [{ field: "endpoint", message }],
        });
      }
      const from = await nameIn(tx);
      if (from !== name) {
        if (!isRename) throw renamedMeanwhile();
        const keys = await respellKeys(tx, { endpoints: new Map([[from, name]]) });
        note({ followed_by: { keys } });
      }
      return tx.endpoint.upsert({
        where: { scriptId },
        create: { scriptId, name, settings, enabled: enabled ?? true },
        update: { name, settings, enabled },
      });
    });
    return toBinding(row);
  }

  setEnabled(scriptId: string, enabled: boolean, precondition?: Precondition): Promise<Binding> {
    return this.parts.revisions.write(["endpoints"], async (tx) => {
      if (!(await tx.endpoint.findUnique({ where: { scriptId } }))) throw notBound();
      await precondition?.(tx);
      return toBinding(await tx.endpoint.update({ where: { scriptId }, data: { enabled } }));
    });
  }

  delete(scriptId: string, precondition?: Precondition): Promise<void> {
    return this.parts.revisions.write(["endpoints"], async (tx) => {
      await precondition?.(tx);
      const { count } = await tx.endpoint.deleteMany({ where: { scriptId } });
      if (count === 0) throw notBound();
    });
  }

  /** Refuses a binding that could answer nobody, whichever script it is for. */
  async check(fields: BindingFields): Promise<void> {
    await checkBinding(fields);
    const { auth_mode, signature } = fields;
    const { botCheck, secrets } = this.parts;
    if (auth_mode === "public" && refusesPublicEndpoints(await botCheck.settings.get())) {
      throw invalidField(
        "auth_mode",
        `The bot check's provider is none: choose a provider, or turn on ${labelled("allow_public_without_check")}`,
      );
    }
    if (!signature) return;
    if (signature.scheme === "meta" && signature.verify_secret_name === signature.secret_name) {
      const reason =
        "Use a secret of its own: the verify token travels in an address, which proxies log";
      throw invalidField("signature.verify_secret_name", reason);
    }
    for (const [field, name] of secretsOf(signature)) {
      const secret = await secrets.read(name, "webhook");
      const problem = secret.ok ? keyProblem(signature, secret.value) : secret.problem;
      if (problem) throw invalidField(`signature.${field}`, problem);
    }
  }
}

/** The checks that need nothing of a server. */
export async function checkBinding(fields: BindingFields): Promise<void> {
  checkModeFields(fields);
  if (fields.history_days > 0 && !fields.capture_failures) {
    throw invalidField(
      "history_days",
      `Use 0 while ${labelled("capture_failures")} is off: it stores no request`,
    );
  }
  await checkRoutes(withoutDefaultMethod(fields));
}

export function usesOf(fields: BindingFields): PlannedUse[] {
  const name = fields.endpoint;
  return functionsOf(fields).map((handler) => ({ name, function: handler, takesRequest: true }));
}

export async function scriptUses(ids: readonly string[], db: Transaction): Promise<TriggerUse[]> {
  const rows = await db.endpoint.findMany({ where: { scriptId: { in: [...ids] } } });
  return rows.map(toBinding).flatMap((binding) => {
    const { scriptId, enabled } = binding;
    return usesOf(binding).map((use) => ({ ...use, scriptId, enabled }));
  });
}

export const webhookSecretUses: SecretUseFinder = async (db) => {
  const signed = { settings: { path: ["auth_mode"], equals: "signature" } };
  const bindings = (await db.endpoint.findMany({ where: signed })).map(toBinding);
  return bindings.flatMap(({ signature, endpoint }) =>
    secretsOf(signature).map(([, secret]) => ({ secret, kind: "webhook", name: endpoint })),
  );
};
