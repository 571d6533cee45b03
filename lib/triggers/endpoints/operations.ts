import { z } from "zod";
import type { FailureReader } from "@/lib/scripts/activity/failure-reader";
import { failureDetail } from "@/lib/scripts/activity/schemas";
import { visibleScripts } from "@/lib/scripts/activity/visible-scripts";
import { type Actor, isAdmin } from "@/lib/kernel/base/actor";
import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import { isObject } from "@/lib/kernel/data/objects";
import type { Database } from "@/lib/kernel/db/database";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { deleted, pageOf, paging, toPage } from "@/lib/kernel/operations/schemas";
import { byId } from "@/lib/scripts/authoring/inputs";
import { finding } from "@/lib/scripts/schemas";
import type { Script, Scripts } from "@/lib/scripts/types";
import { dataclassSchemas } from "@/lib/triggers/json-schema/dataclasses";
import {
  type Binding,
  bindingFields,
  bindingSchema,
  type BindingView,
  ENDPOINT_NAME,
} from "./binding";
import { type BindingStore, editableBinding } from "./binding-store";
import { describeEndpoints } from "./openapi";

const permission = "scripts";
const RECENT_FAILURES = 20;

const warnings = z.array(finding).describe("Tools and connections that the script cannot reach");

const ignored = z.unknown().optional().describe("Ignored, so that what GET gave can be sent back");

const setBinding = byId.extend({
  ...bindingFields.shape,
  enabled: z.boolean().optional().describe("Default: on for a new binding, or else as it was"),
  script_id: ignored,
  script_name: ignored,
  project: ignored,
  url: ignored,
  updated_at: ignored,
  warnings: ignored,
  failures: ignored,
});

/** Schemas could push the rest out of an audit row. */
function withoutSchemas(routes: unknown): unknown {
  if (!Array.isArray(routes)) return routes;
  return routes
    .filter(isObject)
    .map(({ query_schema, body_schema, response_schema, ...route }) => route);
}

function toView(
  { scriptId, updatedAt, ...fields }: Binding,
  script: Pick<Script, "name" | "project">,
  baseUrl: string,
): BindingView {
  return {
    ...fields,
    script_id: scriptId,
    script_name: script.name,
    project: script.project,
    url: `${baseUrl}/endpoints/${fields.endpoint}`,
    updated_at: updatedAt.toISOString(),
  };
}

interface Parts {
  db: Database;
  bindings: BindingStore;
  scripts: Scripts;
  failures: FailureReader;
}

export function bindingOperations({ db, bindings, scripts, failures }: Parts) {
  /** Someone else's script is "not found" before the owner's is "forbidden". */
  async function requirePublisher(actor: Actor, id: string): Promise<Script> {
    const script = await scripts.requireVisible(actor, id);
    if (isAdmin(actor) && actor.authType !== "script") return script;
    throw new PorticoError("forbidden", "Only an administrator can change a script's endpoint.");
  }

  const turn = (enabled: boolean, summary: string) =>
    operation({
      summary,
      permission,
      input: byId,
      output: bindingSchema,
      edits: editableBinding,
      shows: editableBinding,
      run: async ({ id }, actor, { baseUrl, precondition }) => {
        const script = await requirePublisher(actor, id);
        return toView(await bindings.setEnabled(id, enabled, precondition), script, baseUrl);
      },
    });

  return {
    "GET /portal/endpoints": operation({
      summary: "List the bindings of all your scripts, by name",
      permission,
      input: z.strictObject(paging),
      output: pageOf(bindingSchema),
      run: async ({ limit, cursor }, actor, { baseUrl }) => {
        if (cursor && !ENDPOINT_NAME.test(cursor)) {
          throw invalidField("cursor", "Use the next_cursor of the page before");
        }
        const found = await bindings.list(await visibleScripts(db, actor), cursor, limit + 1);
        const page = toPage(found, limit, (last) => last.endpoint);
        const rows = await db.prisma.script.findMany({
          where: { id: { in: page.items.map((binding) => binding.scriptId) } },
          select: { id: true, name: true, project: true },
        });
        const scriptsById = new Map(rows.map((row) => [row.id, row]));
        const items = page.items.flatMap((binding) => {
          const script = scriptsById.get(binding.scriptId);
          return script ? [toView(binding, script, baseUrl)] : [];
        });
        return { ...page, items };
      },
    }),
    "GET /portal/endpoints/openapi.json": operation({
      summary: "Describe, in OpenAPI, the published endpoints that you own or may call",
      permission: "any_credential",
      input: z.strictObject({}),
      output: z.record(z.string(), z.unknown()),
      run: async (_input, actor, { baseUrl }) =>
        describeEndpoints(await bindings.list("all"), scripts, actor, baseUrl),
    }),
    "GET /portal/scripts/{id}/endpoint": operation({
      summary: "Read a script's binding and its recent failed requests",
      permission,
      input: byId,
      output: bindingSchema.extend({ warnings, failures: z.array(failureDetail) }),
      shows: editableBinding,
      run: async ({ id }, actor, { baseUrl }) => {
        const script = await scripts.requireVisible(actor, id);
        return {
          ...toView(await bindings.require(id), script, baseUrl),
          warnings: await scripts.reachWarnings(script.version),
          failures: await failures.latest(actor, id, "endpoint", RECENT_FAILURES),
        };
      },
    }),
    "GET /portal/scripts/{id}/dataclasses": operation({
      summary: "List the dataclasses of a script and its libraries, as JSON Schemas for routes",
      permission,
      input: byId,
      output: pageOf(z.object({ name: z.string(), schema: z.record(z.string(), z.unknown()) })),
      run: async ({ id }, actor) => {
        const { version } = await scripts.requireVisible(actor, id);
        const items = dataclassSchemas(await scripts.classesOf(actor, version));
        return { items, next_cursor: null };
      },
    }),
    "PUT /portal/scripts/{id}/endpoint": operation({
      summary: "Bind a script to an endpoint, or replace its binding (administrators)",
      permission,
      input: setBinding,
      audited: ["endpoint", "auth_mode", "methods", "routes", "open_reads", "allowed_roles"],
      abridged: { routes: withoutSchemas },
      output: bindingSchema.extend({ warnings }),
      edits: editableBinding,
      shows: editableBinding,
      run: async ({ id, enabled, ...input }, actor, context) => {
        const script = await requirePublisher(actor, id);
        const binding = await bindings.put(id, bindingFields.parse(input), enabled, context);
        return {
          ...toView(binding, script, context.baseUrl),
          warnings: await scripts.reachWarnings(script.version),
        };
      },
    }),
    "POST /portal/scripts/{id}/endpoint/enable": turn(true, "Turn an endpoint on (administrators)"),
    "POST /portal/scripts/{id}/endpoint/disable": turn(
      false,
      "Turn an endpoint off, so that it answers 404 (administrators)",
    ),
    "DELETE /portal/scripts/{id}/endpoint": operation({
      summary: "Remove a script's binding (administrators)",
      permission,
      input: byId,
      output: deleted,
      edits: editableBinding,
      run: async ({ id }, actor, { precondition }) => {
        await requirePublisher(actor, id);
        await bindings.delete(id, precondition);
        return { deleted: true as const };
      },
    }),
  } satisfies OperationTable;
}
