import { z } from "zod";
import { type Actor, isAdmin } from "@/lib/kernel/base/actor";
import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { deleted } from "@/lib/kernel/operations/schemas";
import { byId } from "@/lib/scripts/authoring/inputs";
import { finding, scriptDict } from "@/lib/scripts/schemas";
import type { Script, Scripts } from "@/lib/scripts/types";
import { asRecord } from "@/lib/kernel/data/objects";
import { kindOf } from "./declared/content-fields";
import { publishedTool, type Publisher } from "./declared/publishing";
import { schemaFromSignature } from "./declared/signature";
import { toolStanding } from "./declared/standing";
import { tryContent } from "./declared/try-content";
import { editableSettings, editableTools } from "./editables";
import type { Registry } from "./registry";
import { mcpSettings } from "./settings";
import type { SettingsStore } from "./settings-store";

const toolOfScript = byId.extend({ name: z.string().max(64) });

const candidate = z.object({
  name: z.string(),
  doc: z.string().nullable(),
  input_schema: z.record(z.string(), z.unknown()).describe("Read from the function's signature"),
});

const SILENT = { progress: (): void => {}, log: (): void => {} };

interface Dependencies {
  store: SettingsStore;
  registry: Registry;
  publisher: Publisher;
  scripts: Scripts;
  standby: boolean;
}

export function mcpOperations({ store, registry, publisher, scripts, standby }: Dependencies) {
  const wholeSettings = editableSettings(store);
  const scriptTools = editableTools(store, registry);

  /** Someone else's script is "not found" before the owner's is "forbidden". */
  async function requirePublisher(actor: Actor, id: string): Promise<Script> {
    const script = await scripts.requireVisible(actor, id);
    if (isAdmin(actor)) return script;
    throw new PorticoError("forbidden", "Only an administrator can declare or remove a tool.");
  }

  return {
    "GET /admin/settings/mcp": operation({
      summary: "Read the MCP settings and the declared tools",
      permission: "admin",
      input: z.strictObject({}),
      output: mcpSettings,
      shows: wholeSettings,
      run: async () => (await store.get()).settings,
    }),
    "PUT /admin/settings/mcp": operation({
      summary: "Replace the MCP settings, which take effect at once",
      permission: "admin",
      input: mcpSettings,
      audited: [
        "providers",
        "readOnly",
        "mutationAllowlist",
        "execScript",
        "restBridge",
        "allowedOrigins",
      ],
      output: mcpSettings,
      edits: wholeSettings,
      shows: wholeSettings,
      run: async (settings, _actor, { precondition, note }) => {
        const stored = await store.replace(settings, precondition, note);
        await registry.current();
        return stored;
      },
    }),
    "GET /admin/mcp/status": operation({
      summary: "Tell which declared tools are registered, and why the others are not",
      permission: "admin",
      input: z.strictObject({}),
      output: z.object({
        url: z.string(),
        standby: z.boolean(),
        endpoints: z.array(toolStanding).describe("In the order of the settings"),
      }),
      run: async (_input, actor, { baseUrl }) => ({
        url: `${baseUrl}/mcp`,
        standby,
        endpoints: await registry.standings(actor),
      }),
    }),
    "GET /portal/scripts/{id}/tools": operation({
      summary: "List a script's declared tools, and the functions that could be declared",
      permission: "scripts",
      input: byId,
      output: z.object({
        url: z.string(),
        enabled: z.boolean().describe("Whether declared tools are served at all"),
        tools: z.array(toolStanding),
        functions: z.array(candidate),
        warnings: z.array(finding).describe("Tools and connections that the script cannot reach"),
      }),
      shows: scriptTools,
      run: async ({ id }, actor, { baseUrl }) => {
        const { version } = await scripts.requireVisible(actor, id);
        const { settings } = await registry.current();
        return {
          url: `${baseUrl}/mcp`,
          enabled: settings.providers.scripting,
          tools: await registry.standings(actor, id),
          functions: version.functions
            .filter(({ name }) => !/^(_|test_|handle$)/.test(name))
            .map((each) => ({
              name: each.name,
              doc: each.doc,
              input_schema: schemaFromSignature(each),
            })),
          warnings: await scripts.reachWarnings(version),
        };
      },
    }),
    "POST /portal/scripts/{id}/tools": operation({
      summary:
        "Declare a function as a tool, a resource or a prompt, or change a declaration (administrators)",
      permission: "scripts",
      status: 201,
      input: byId.extend(publishedTool.shape),
      audited: ["name", "kind", "uri", "function", "read_only", "replaces", "enable_provider"],
      output: z.object({ name: z.string() }),
      edits: scriptTools,
      run: async ({ id, ...tool }, actor, { precondition, note }) => {
        await publisher.publish(await requirePublisher(actor, id), tool, precondition, note);
        return { name: tool.name };
      },
    }),
    "DELETE /portal/scripts/{id}/tools/{name}": operation({
      summary: "Remove a declared tool (administrators)",
      permission: "scripts",
      input: toolOfScript.extend({
        copy: z.coerce
          .number<number | string>()
          .int()
          .min(0)
          .optional()
          .describe("Which of several declarations of this name. Default: the last"),
      }),
      output: deleted,
      edits: scriptTools,
      run: async ({ id, ...which }, actor, { precondition }) => {
        await publisher.withdraw(await requirePublisher(actor, id), which, precondition);
        return { deleted: true as const };
      },
    }),
    "POST /portal/scripts/{id}/tools/{name}/call": operation({
      summary: "Call a declared tool as an MCP client would, under the same checks",
      permission: "scripts",
      input: toolOfScript.extend({ arguments: scriptDict.optional() }),
      exactFields: ["arguments"],
      output: z.object({ is_error: z.boolean(), text: z.string(), request_id: z.string() }),
      run: async ({ id, name, arguments: args }, actor, { requestId }) => {
        const { version } = await scripts.requireVisible(actor, id);
        await scripts.authority.requireUsable(actor, version);
        const { declarations, declared } = await registry.current();
        if (
          !declarations.some(
            (each) => each.registered && each.name === name && each.scriptId === id,
          )
        ) {
          throw invalidField("name", "This script has no registered tool of that name");
        }
        const view = await registry.viewFor(actor, requestId);
        try {
          const context = { ...SILENT, signal: new AbortController().signal };
          const content = declared.find((each) => each.name === name && kindOf(each) !== "tool");
          if (content) {
            const text = await tryContent(view, content, asRecord(args) ?? {}, context);
            return { is_error: false, text, request_id: requestId };
          }
          const [block] = (await view.callTool(name, asRecord(args) ?? {}, context)).content;
          return {
            is_error: false,
            text: block?.type === "text" ? block.text : "",
            request_id: requestId,
          };
        } catch (error) {
          if (!(error instanceof PorticoError)) throw error;
          return { is_error: true, text: error.message, request_id: requestId };
        }
      },
    }),
  } satisfies OperationTable;
}
