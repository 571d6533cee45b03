import type { CallToolResult } from "@modelcontextprotocol/server";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import type { Gate } from "@/lib/platform/gate";
import type { CallContext, PreparedCall, BuiltInTool, GatedTool } from "@/lib/platform/tool";
import type { ToolIdentity } from "@/lib/access/identity/patterns";
import { decodeArguments } from "./core/arguments";
import type { Tool, ToolContext, ToolDefinition } from "./core/entries";
import { jsonResult } from "./core/results";

/** The provider of tools, resources and prompts that come from folders. */
export const FILES_PROVIDER = "files";

/**
 * A tool as the portal serves it. Each call goes through the gate, and its arguments are decoded
 * in there, so that a caller who may not use the tool learns nothing of its schema.
 */
export interface PortalTool extends ToolDefinition, ToolIdentity {
  /** `implied` lets a caller with discoverable tools use the two that find and call them. */
  call(
    args: DataRecord,
    context: CallContext,
    request: ToolContext,
    implied: boolean,
  ): Promise<CallToolResult>;
}

/** Serves a tool that was written for the gate. */
export function fromGateTool(
  tool: BuiltInTool,
  gate: Gate,
  present: (answer: Data) => CallToolResult | Promise<CallToolResult> = jsonResult,
): PortalTool {
  const { name, providerId, description, inputSchema, readOnly } = tool;
  const decoding: GatedTool = {
    ...tool,
    prepare: async (args, context) => tool.prepare(await decodeArguments(tool, args), context),
  };
  return {
    name,
    providerId,
    description,
    inputSchema,
    annotations: { readOnlyHint: readOnly },
    call: async (args, context) => present(await gate.call(decoding, args, context)),
  };
}

/** Serves a tool that knows nothing of the portal. It mutates unless it says that it does not. */
export function fromCoreTool(tool: Tool, providerId: string, gate: Gate): PortalTool {
  const { name } = tool;
  // `execute_tool` changes nothing itself: its target goes through the gate in turn.
  const readOnly = tool.servesDiscovery === true || tool.annotations?.readOnlyHint === true;
  const identity = { name, providerId, target: `${providerId}/${name}` };
  return {
    ...tool,
    providerId,
    async call(sent, context, request, implied) {
      // The gate passes on script data alone, so the result goes around it.
      let result: CallToolResult | undefined;
      const prepare = async (): Promise<PreparedCall> => {
        const args = await decodeArguments(tool, sent);
        const run = async (): Promise<null> => {
          result = await tool.run(args, request);
          return null;
        };
        return { mutates: !readOnly, audit: { arguments: Object.keys(args) }, run };
      };
      await gate.call({ ...identity, implied, prepare }, sent, context);
      return result as CallToolResult;
    },
  };
}
