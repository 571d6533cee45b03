import { z } from "zod";
import type { Personas } from "@/lib/access/identity/personas";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { deleted, pageOf, paging, toPage } from "@/lib/kernel/operations/schemas";
import type { ConnectionStore } from "./connection-store";
import type { Connections } from "./connections";
import { connectionName, connectionUpdate, connectionView, testOutcome } from "./schemas";

const byName = z.strictObject({ name: connectionName });

export function connectionOperations(
  store: ConnectionStore,
  connections: Connections,
  personas: Personas,
) {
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
      run: ({ name }) => connections.describe(name),
    }),
    "PUT /admin/connections/{name}": operation({
      summary: "Create or replace a connection",
      permission: "admin",
      input: connectionUpdate,
      output: connectionView,
      async run({ updated_at: _at, problems: _problems, ...settings }) {
        await store.put(settings);
        return connections.describe(settings.name);
      },
    }),
    "DELETE /admin/connections/{name}": operation({
      summary: "Delete a connection",
      permission: "admin",
      input: byName,
      output: deleted,
      async run({ name }) {
        await store.delete(name);
        return { deleted: true as const };
      },
    }),
    "POST /admin/connections/{name}/default": operation({
      summary: "Make a SQL connection the one that scripts use when they name none",
      permission: "admin",
      input: byName,
      output: connectionView,
      async run({ name }) {
        await connections.describe(name);
        await store.makeDefault(name);
        return connections.describe(name);
      },
    }),
    "POST /admin/connections/{name}/test": operation({
      summary: "Sign in through a connection, and change nothing",
      permission: "admin",
      input: byName,
      output: testOutcome,
      run: ({ name }) => connections.test(name),
    }),
  } satisfies OperationTable;
}
