import {
  INTERNAL_ERROR,
  INVALID_PARAMS,
  type JSONRPCMessage,
  type LoggingLevel,
  McpServer,
  ProtocolError,
  ProtocolErrorCode,
  ResourceNotFoundError,
  type ServerCapabilities,
  type ServerContext,
  type Transport,
} from "@modelcontextprotocol/server";
import { PorticoError } from "@/lib/kernel/base/errors";
import { porticoVersion } from "@/lib/kernel/base/paths";
import type { RequestContext } from "./entries";
import { exactArguments } from "./messages";
import { errorResult } from "./results";
import type { StandIns } from "./stand-ins";
import type { AnyView } from "./view";

export interface ServerOptions {
  /** Tells a model what this server is for. */
  instructions?: string;
  /** Hears of faults whose cause the client is not told. */
  onError(error: unknown): void;
}

/** What a 2025 client has asked for with `logging/setLevel`. */
interface LogThreshold {
  get(): LoggingLevel | undefined;
  set(level: LoggingLevel): void;
}

/** What belongs to one client's connection or request. */
interface Link {
  threshold?: LogThreshold;
  standIns?: StandIns;
}

export const LISTS = ["tools", "resources", "prompts"] as const;
export type ListName = (typeof LISTS)[number];

const LOG_LEVELS: readonly LoggingLevel[] = [
  ...(["debug", "info", "notice", "warning"] as const),
  ...(["error", "critical", "alert", "emergency"] as const),
];
const CAPABILITIES: ServerCapabilities = {
  tools: { listChanged: true },
  resources: { listChanged: true },
  prompts: { listChanged: true },
  completions: {},
  logging: {},
};
const UNEXPECTED = "Something went wrong on the server. Its log has the cause.";

/** An SDK server that answers from a view, and registers nothing of its own. */
export class ProtocolServer extends McpServer {
  /** The ids of 2025 requests that named no resource, until their answers go out. */
  private readonly legacyMisses = new Set<unknown>();

  /** `view` is asked for each request, so that a long connection follows a reload. */
  constructor(
    private readonly view: () => AnyView,
    private readonly options: ServerOptions,
    private readonly link: Link = {},
  ) {
    super({ name: "portico", version: porticoVersion }, { instructions: options.instructions });
    this.server.registerCapabilities(CAPABILITIES);
    this.serveTools();
    this.serveContent();
    const { threshold } = link;
    if (!threshold) return;
    this.server.setRequestHandler("logging/setLevel", ({ params }) => {
      threshold.set(params.level);
      return {};
    });
  }

  /** The SDK checks a call's `Mcp-Param-*` headers against this. */
  override toolInputSchemaJson(name: string): Record<string, unknown> | undefined {
    return this.view().inputSchemaOf(name);
  }

  override connect(transport: Transport): Promise<void> {
    const send = transport.send.bind(transport);
    transport.send = (message, options) => send(this.withLegacyCode(message), options);
    return super.connect(transport);
  }

  /** An unknown resource is -32002 before 2026-07-28, a code that the SDK rewrites when thrown. */
  private withLegacyCode(message: JSONRPCMessage): JSONRPCMessage {
    if (!("error" in message) || !this.legacyMisses.delete(message.id)) return message;
    return { ...message, error: { ...message.error, code: ProtocolErrorCode.ResourceNotFound } };
  }

  private serveTools(): void {
    const { server, view } = this;
    server.setRequestHandler("tools/list", ({ params }) => view().listTools(params?.cursor));
    server.setRequestHandler("tools/call", async ({ params }, sdk) => {
      try {
        const args = exactArguments(params._meta);
        const result = await view().callTool(params.name, args, this.context(sdk));
        return await (this.link.standIns?.for(result) ?? result);
      } catch (error) {
        if (error instanceof ProtocolError) throw error;
        return errorResult(this.explain(error, sdk));
      }
    });
  }

  private serveContent(): void {
    const { server, view } = this;
    server.setRequestHandler("resources/list", ({ params }) =>
      view().listResources(params?.cursor),
    );
    server.setRequestHandler("resources/templates/list", ({ params }) =>
      view().listResourceTemplates(params?.cursor),
    );
    server.setRequestHandler("prompts/list", ({ params }) => view().listPrompts(params?.cursor));
    server.setRequestHandler("resources/read", ({ params }, sdk) =>
      this.answer(view().readResource(params.uri, this.context(sdk)), sdk),
    );
    server.setRequestHandler("prompts/get", ({ params }, sdk) =>
      this.answer(view().getPrompt(params.name, params.arguments ?? {}, this.context(sdk)), sdk),
    );
    server.setRequestHandler("completion/complete", ({ params }, sdk) =>
      this.answer(view().complete(params), sdk),
    );
  }

  private async answer<Result>(work: Promise<Result>, sdk: ServerContext): Promise<Result> {
    try {
      return await work;
    } catch (error) {
      const { id, envelope } = sdk.mcpReq;
      if (error instanceof ResourceNotFoundError && !envelope) this.legacyMisses.add(id);
      if (error instanceof ProtocolError) throw error;
      const isCallersFault = error instanceof PorticoError && error.status < 500;
      throw new ProtocolError(
        isCallersFault ? INVALID_PARAMS : INTERNAL_ERROR,
        this.explain(error, sdk),
      );
    }
  }

  private explain(error: unknown, sdk: ServerContext): string {
    if (error instanceof PorticoError) return error.message;
    if (!sdk.mcpReq.signal.aborted) this.options.onError(error);
    return UNEXPECTED;
  }

  private context({ mcpReq }: ServerContext): RequestContext {
    // These fail only when the client has gone, which the signal already tells the tool.
    const tell = (sending: Promise<void>): void => void sending.catch(() => {});
    const progressToken = mcpReq._meta?.progressToken;
    return {
      signal: mcpReq.signal,
      httpRequest: this.view().httpRequest,
      progress: (progress, total, message) => {
        if (progressToken === undefined) return;
        const params = { progressToken, progress, total, message };
        tell(mcpReq.notify({ method: "notifications/progress", params }));
      },
      log: (level, data) => {
        const lowest = this.link.threshold?.get() ?? "debug";
        if (LOG_LEVELS.indexOf(level) >= LOG_LEVELS.indexOf(lowest)) tell(mcpReq.log(level, data));
      },
    };
  }
}
