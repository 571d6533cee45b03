import { z } from "zod";
import type { Personas } from "@/lib/access/identity/personas";
import type { AuditedView, Editable } from "@/lib/kernel/operations/editable";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { deleted, pageOf, paging, toPage } from "@/lib/kernel/operations/schemas";
import { type ConnectionStore, LOCAL } from "./connection-store";
import type { Connections } from "./connections";
import {
  connectionName,
  connectionUpdate,
  connectionView,
  testOutcome,
  type ConnectionSettings,
} from "./schemas";

const byName = z.strictObject({ name: connectionName });

type Stored = (ConnectionSettings | { kind: "local"; default: boolean }) & {
  problems?: string[];
  grant?: string;
  updated_at?: string;
};

/** A header or an address's path may be the credential, as a webhook's is, and a certificate is long. */
function auditedSettings(stored: Stored): AuditedView {
  if (stored.kind === "local") return { fields: { default: stored.default } };
  const { problems: _problems, grant: _grant, updated_at: _at, ...settings } = stored;
  const { headers, base_url, test_path, ...fields } = settings as Record<string, unknown>;
  const tls = "tls" in stored ? stored.tls : undefined;
  const origin = stored.kind === "http" ? new URL(stored.base_url).origin : undefined;
  return {
    fields: { ...fields, origin, tls: { mode: tls?.mode } },
    unshown: { headers, base_url, test_path, "tls.ca": tls?.ca },
  };
}

export function connectionOperations(
  store: ConnectionStore,
  connections: Connections,
  personas: Personas,
) {
  const editableConnection: Editable<{ name: string }, Stored> = {
    read: "GET /admin/connections/{name}",
    async load(tx, { name }) {
      const { byName, defaultName } = await store.read(tx);
      if (name === LOCAL) return { kind: "local", default: defaultName === LOCAL };
      return byName.get(name)?.settings ?? null;
    },
    edited: ({ problems: _problems, grant: _grant, updated_at: _at, ...settings }) =>
      settings.kind === "local" ? settings.default : settings,
    audited: auditedSettings,
  };

  return {
    "GET /portal/connections": operation({
      summary: "List the connections that your scripts may use",
      permission: "scripts",
      input: z.strictObject({}),
      output: pageOf(z.object({ name: z.string(), kind: z.string(), description: z.string() })),
      async run(_, { roles }) {
        const policy = await personas.policy();
        const names = (await connections.names()).filter((name) =>
          policy.mayUseConnection(roles, name),
        );
        const views = await Promise.all(names.map((name) => connections.describe(name)));
        const items = views.map(({ name, kind, description }) => ({ name, kind, description }));
        return { items, next_cursor: null };
      },
    }),
    "GET /admin/connections": operation({
      summary: "List the connections",
      permission: "admin",
      input: z.strictObject(paging),
      output: pageOf(connectionView),
      async run({ cursor = "", limit }) {
        const names = (await connections.names()).filter((name) => name > cursor);
        const views = names.slice(0, limit + 1).map((name) => connections.describe(name));
        return toPage(await Promise.all(views), limit, (last) => last.name);
      },
    }),
    "GET /admin/connections/{name}": operation({
      summary: "Read a connection's settings",
      permission: "admin",
      input: byName,
      output: connectionView,
      shows: editableConnection,
      run: ({ name }) => connections.describe(name),
    }),
    "PUT /admin/connections/{name}": operation({
      summary: "Create or replace a connection",
      permission: "admin",
      input: connectionUpdate,
      audited: ["kind", "host"],
      output: connectionView,
      edits: editableConnection,
      shows: editableConnection,
      async run(input, actor, { precondition, note }) {
        const { updated_at: _at, problems: _problems, grant: _grant, secret, ...settings } = input;
        const given = secret === undefined ? undefined : { value: secret, updatedBy: actor.email };
        await store.put(settings, given, precondition);
        if (given) note({ secret_set: true });
        return connections.describe(settings.name);
      },
    }),
    "DELETE /admin/connections/{name}": operation({
      summary: "Delete a connection",
      permission: "admin",
      input: byName,
      output: deleted,
      edits: editableConnection,
      async run({ name }, _actor, { precondition }) {
        await store.delete(name, precondition);
        return { deleted: true as const };
      },
    }),
    "POST /admin/connections/{name}/default": operation({
      summary: "Make a SQL connection the one that scripts use when they name none",
      permission: "admin",
      input: byName,
      output: connectionView,
      edits: editableConnection,
      shows: editableConnection,
      async run({ name }, _actor, { precondition }) {
        await connections.describe(name);
        await store.makeDefault(name, precondition);
        return connections.describe(name);
      },
    }),
    "POST /admin/connections/{name}/test": operation({
      summary: "Sign in through a connection, and change nothing",
      permission: "admin",
      input: byName,
      output: testOutcome,
      failureIn: ({ ok, message }) => (ok ? undefined : message),
      run: ({ name }) => connections.test(name),
    }),
  } satisfies OperationTable;
}
