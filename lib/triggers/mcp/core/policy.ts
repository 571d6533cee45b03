import type { CallToolResult } from "@modelcontextprotocol/server";
import type { DataRecord } from "@/lib/kernel/data/data";
import { decodeArguments } from "./arguments";
import type { Content, RequestContext, Tool, ToolContext, ToolDefinition } from "./entries";

/** What one caller may see and do. */
export interface Policy<T extends ToolDefinition = Tool> {
  /** `needed` says that the tool serves discovery and that the caller has a tool to discover. */
  showsTool(tool: T, needed: boolean): boolean;
  /** Content that is not shown does not exist for this caller. */
  showsContent(content: Content): boolean;
  /** What a resource or a prompt is told of who asks. */
  callerOf?(request: RequestContext): RequestContext["caller"];
  /** Decides a call, to a tool that is shown or not, and makes it. `args` are as they were sent. */
  callTool(
    tool: T,
    args: DataRecord,
    context: ToolContext,
    needed: boolean,
  ): Promise<CallToolResult>;
}

/** For a server whose callers are all alike: whoever gets in may use everything. */
export const openPolicy: Policy = {
  showsTool: (tool, needed) => !tool.servesDiscovery || needed,
  showsContent: () => true,
  callTool: async (tool, args, context) => tool.run(await decodeArguments(tool, args), context),
};
