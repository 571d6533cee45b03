import type {
  CallToolResult,
  GetPromptResult,
  LoggingLevel,
  PromptArgument,
  ReadResourceResult,
  ToolAnnotations,
} from "@modelcontextprotocol/server";
import type { DataRecord } from "@/lib/kernel/data/data";
import type { CallContext, ToolDescription } from "@/lib/platform/tool";
import type { JsonSchema } from "@/lib/triggers/json-schema/validator";

export type { JsonSchema };

/** What a tool, resource or prompt may do while it answers one request. */
export interface RequestContext {
  /** Aborts when the client cancels the request or goes away. */
  signal: AbortSignal;
  /** Does nothing unless the client asked for progress. */
  progress(progress: number, total?: number, message?: string): void;
  /** Does nothing below the level that the client asked for. */
  log(level: LoggingLevel, data: unknown): void;
  httpRequest?: DescribeRequest;
  /** On the portal: who reads a resource or gets a prompt. */
  caller?: CallContext;
}

/** The HTTP request that a call came in, as a script may see it. It is built only when asked for. */
export type DescribeRequest = () => DataRecord;

export interface ToolContext extends RequestContext {
  /** The tools of the same caller, under the same policy. */
  tools: {
    allowed(): ToolDefinition[];
    call(name: string, args: DataRecord, context: RequestContext): Promise<CallToolResult>;
    has(name: string): boolean;
  };
}

/** A tool as MCP lists it. */
export interface ToolDefinition extends ToolDescription {
  title?: string;
  annotations?: ToolAnnotations;
  /** Takes arguments that the schema does not list, which are otherwise refused. */
  acceptsUnlisted?: boolean;
  /** Left out of `tools/list`, and found with `tool_search`. */
  discoverable?: boolean;
  keywords?: readonly string[];
  /** Marks `tool_search` and `execute_tool`, which a caller needs only for discoverable tools. */
  servesDiscovery?: boolean;
}

export interface Tool extends ToolDefinition {
  /** `args` are decoded and valid. A thrown `PorticoError` becomes an `isError` result. */
  run(args: DataRecord, context: ToolContext): Promise<CallToolResult>;
}

/** Suggests values for the variable or argument `name`, of which `typed` is the start. */
export type Complete = (
  name: string,
  typed: string,
  filledIn: Record<string, string>,
) => Promise<string[]>;

interface Described {
  name: string;
  title?: string;
  description?: string;
  /** On the portal: what personas know it under, unless it comes from a folder. */
  providerId?: string;
}

export interface Resource extends Described {
  uri: string;
  mimeType?: string;
  read(context: RequestContext): Promise<ReadResourceResult>;
}

export interface ResourceTemplate extends Described {
  /** A `{variable}` matches across slashes. */
  uriTemplate: string;
  /** On the portal, for administrators alone. */
  restricted?: boolean;
  mimeType?: string;
  /** The variables are percent-decoded. Throw `not_found` when they name nothing. */
  read(
    uri: string,
    variables: Record<string, string>,
    context: RequestContext,
  ): Promise<ReadResourceResult>;
  complete?: Complete;
}

export interface Prompt extends Described {
  arguments?: PromptArgument[];
  /** Every required argument is there. */
  get(args: Record<string, string>, context: RequestContext): Promise<GetPromptResult>;
  complete?: Complete;
}

export type Content = Resource | ResourceTemplate | Prompt;

/** Whatever offers something: built-in tools, declared functions, a folder. */
export interface Source<T extends ToolDefinition = Tool> {
  tools?: readonly T[];
  resources?: readonly Resource[];
  resourceTemplates?: readonly ResourceTemplate[];
  prompts?: readonly Prompt[];
}
