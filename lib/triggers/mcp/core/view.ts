import {
  type CallToolResult,
  type CompleteRequest,
  type CompleteResult,
  type GetPromptResult,
  INVALID_PARAMS,
  type ListPromptsResult,
  type ListResourcesResult,
  type ListResourceTemplatesResult,
  type ListToolsResult,
  ProtocolError,
  type ReadResourceResult,
  ResourceNotFoundError,
  type Tool as ListedTool,
} from "@modelcontextprotocol/server";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { DataRecord } from "@/lib/kernel/data/data";
import type { Catalog } from "./catalog";
import type {
  Content,
  DescribeRequest,
  JsonSchema,
  RequestContext,
  Tool,
  ToolDefinition,
} from "./entries";
import { MAX_ARGUMENTS } from "./messages";
import { pageOf } from "./paging";
import type { Policy } from "./policy";
import { checkResultSize } from "./results";
import { matchUriTemplate, plainUri } from "./uri-template";

const MAX_COMPLETIONS = 100;
const MAX_ARGUMENT_NAME_LENGTH = 256;
const MAX_URI_LENGTH = 8_192;

/** Some clients refuse the whole list over a schema with no `properties`, or with a bare boolean. */
function forAnyClient(schema: JsonSchema): ListedTool["inputSchema"] {
  const properties = Object.entries(schema.properties ?? {}).map(
    ([name, property]): [string, unknown] => {
      if (typeof property !== "boolean") return [name, property];
      return [name, property ? {} : { not: {} }];
    },
  );
  return { ...schema, properties: Object.fromEntries(properties) } as ListedTool["inputSchema"];
}

function listed(tool: ToolDefinition): ListedTool {
  const { name, title, description, annotations } = tool;
  return { name, title, description, inputSchema: forAnyClient(tool.inputSchema), annotations };
}

/** Names end up in messages, audit rows and keyword arguments, none of which is made for bulk. */
function checkArgumentNames(args: DataRecord): void {
  const names = Object.keys(args);
  if (
    names.length <= MAX_ARGUMENTS &&
    names.every((name) => name.length <= MAX_ARGUMENT_NAME_LENGTH)
  )
    return;
  throw new PorticoError(
    "too_large",
    `A call takes at most ${MAX_ARGUMENTS} arguments, with names of up to ${MAX_ARGUMENT_NAME_LENGTH} characters.`,
  );
}

/** The catalog as one caller sees it: every answer of the protocol comes from here. */
export class View<T extends ToolDefinition = Tool> {
  constructor(
    private readonly catalog: Catalog<T>,
    private readonly policy: Policy<T>,
    readonly httpRequest?: DescribeRequest,
  ) {}

  listTools(cursor?: string): ListToolsResult {
    const page = pageOf(
      this.catalog.tools,
      cursor,
      (tool) => !tool.discoverable && this.showsTool(tool),
    );
    return { tools: page.entries.map(listed), nextCursor: page.nextCursor };
  }

  inputSchemaOf(name: string): JsonSchema | undefined {
    const tool = this.catalog.tools.get(name);
    return tool && this.showsTool(tool) ? tool.inputSchema : undefined;
  }

  async callTool(name: string, args: DataRecord, context: RequestContext): Promise<CallToolResult> {
    const tool = this.catalog.tools.get(name);
    if (!tool) throw new ProtocolError(INVALID_PARAMS, `Unknown tool: ${name}`);
    checkArgumentNames(args);
    const tools = {
      allowed: () => [...this.catalog.tools.values()].filter((each) => this.showsTool(each)),
      has: (other: string) => this.catalog.tools.has(other),
      call: this.callTool.bind(this),
    };
    return checkResultSize(
      await this.policy.callTool(tool, args, { ...context, tools }, this.needs(tool)),
    );
  }

  listResources(cursor?: string): ListResourcesResult {
    const { entries, nextCursor } = pageOf(this.catalog.resources, cursor, this.shows);
    return {
      resources: entries.map(({ uri, name, title, description, mimeType }) => ({
        uri,
        name,
        title,
        description,
        mimeType,
      })),
      nextCursor,
    };
  }

  listResourceTemplates(cursor?: string): ListResourceTemplatesResult {
    const { entries, nextCursor } = pageOf(this.catalog.resourceTemplates, cursor, this.shows);
    return {
      resourceTemplates: entries.map(({ uriTemplate, name, title, description, mimeType }) => ({
        uriTemplate,
        name,
        title,
        description,
        mimeType,
      })),
      nextCursor,
    };
  }

  async readResource(uri: string, context: RequestContext): Promise<ReadResourceResult> {
    if (uri.length > MAX_URI_LENGTH) {
      throw new ProtocolError(
        INVALID_PARAMS,
        `The URI is longer than ${MAX_URI_LENGTH} characters.`,
      );
    }
    try {
      const result = await this.findReader(uri)?.(this.withCaller(context));
      if (result) return result;
    } catch (error) {
      if (!(error instanceof PorticoError && error.code === "not_found")) throw error;
    }
    throw new ResourceNotFoundError(uri);
  }

  listPrompts(cursor?: string): ListPromptsResult {
    const { entries, nextCursor } = pageOf(this.catalog.prompts, cursor, this.shows);
    return {
      prompts: entries.map(({ name, title, description, arguments: args }) => ({
        name,
        title,
        description,
        arguments: args,
      })),
      nextCursor,
    };
  }

  async getPrompt(
    name: string,
    args: Record<string, string>,
    context: RequestContext,
  ): Promise<GetPromptResult> {
    const prompt = this.find(this.catalog.prompts, name, "prompt");
    checkArgumentNames(args);
    const missing = prompt.arguments?.find(
      (each) => each.required && !Object.hasOwn(args, each.name),
    );
    if (!missing) return prompt.get(args, this.withCaller(context));
    throw new ProtocolError(
      INVALID_PARAMS,
      `The prompt ${name} needs the argument ${missing.name}.`,
    );
  }

  async complete({ ref, argument, context }: CompleteRequest["params"]): Promise<CompleteResult> {
    const target =
      ref.type === "ref/prompt"
        ? this.find(this.catalog.prompts, ref.name, "prompt")
        : this.find(this.catalog.resourceTemplates, ref.uri, "resource template");
    const filledIn = context?.arguments ?? {};
    const values = (await target.complete?.(argument.name, argument.value, filledIn)) ?? [];
    const total = values.length;
    return {
      completion: {
        values: values.slice(0, MAX_COMPLETIONS),
        total,
        hasMore: total > MAX_COMPLETIONS,
      },
    };
  }

  private readonly shows = (content: Content): boolean => this.policy.showsContent(content);

  private withCaller(context: RequestContext): RequestContext {
    return { ...context, caller: this.policy.callerOf?.(context) };
  }

  private showsTool(tool: T): boolean {
    return this.policy.showsTool(tool, this.needs(tool));
  }

  private needs(tool: T): boolean {
    if (!tool.servesDiscovery) return false;
    return this.catalog.discoverable.some((hidden) => this.policy.showsTool(hidden, false));
  }

  private find<C extends Content>(entries: ReadonlyMap<string, C>, key: string, kind: string): C {
    const entry = entries.get(key);
    if (entry && this.shows(entry)) return entry;
    throw new ProtocolError(INVALID_PARAMS, `Unknown ${kind}: ${key}`);
  }

  private findReader(
    uri: string,
  ): ((context: RequestContext) => Promise<ReadResourceResult>) | undefined {
    // People type a file's name as it is, and the list has it percent-encoded.
    const { resources } = this.catalog;
    const plain = plainUri(uri);
    const resource =
      resources.get(uri) ??
      resources.get(encodeURI(uri.toWellFormed())) ??
      [...resources.values()].find((each) => plainUri(each.uri) === plain);
    if (resource) return this.shows(resource) ? (context) => resource.read(context) : undefined;
    // `a://{x}` also fits what `a://{x}/b` does, so the template with more fixed text goes first.
    const fixedLength = (template: string): number => template.replace(/\{[^{}]+\}/g, "").length;
    const templates = [...this.catalog.resourceTemplates.values()]
      .filter(this.shows)
      .sort((a, b) => fixedLength(b.uriTemplate) - fixedLength(a.uriTemplate));
    for (const template of templates) {
      const variables = matchUriTemplate(template.uriTemplate, uri);
      if (variables) return (context) => template.read(uri, variables, context);
    }
    return undefined;
  }
}

/** A view of any kind of tool, which is all that a transport needs. */
export type AnyView = Pick<View, keyof View>;
