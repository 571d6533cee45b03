import { isDeepStrictEqual } from "node:util";
import { type Actor, isAdmin } from "@/lib/kernel/base/actor";
import type { Revisions } from "@/lib/kernel/db/revisions";
import type { Listable } from "@/lib/platform/allowlist";
import type { Gate } from "@/lib/platform/gate";
import { type CallContext, PLATFORM_PROVIDER } from "@/lib/platform/tool";
import type { ParkedCalls } from "@/lib/triggers/runs/approvals/parked-calls";
import { OUTCOME_TOOL } from "./approval/outcome-tool";
import { Catalog } from "./core/catalog";
import { discovery } from "./core/discovery";
import type { JsonSchema, RequestContext, Source } from "./core/entries";
import { type ListName, LISTS } from "./core/protocol-server";
import { uriShape } from "./core/uri-template";
import { View } from "./core/view";
import { listableOf } from "./declared/blocking";
import { kindOf } from "./declared/content-fields";
import { declaredContent } from "./declared/declared-content";
import { declaredTool, schemasOf } from "./declared/declared-tool";
import {
  type Accepted,
  type NameOwner,
  register,
  type Registration,
} from "./declared/registration";
import type { FunctionRunner } from "./declared/run-function";
import { standingsOf, type ToolStanding } from "./declared/standing";
import { type DeclarationStatus, statusOf } from "./declared/status";
import { FILES_PROVIDER, fromCoreTool, fromGateTool, type PortalTool } from "./portal-tool";
import type { McpSettings, StoredSettings } from "./settings";
import type { SettingsStore } from "./settings-store";

/** What is served under one revision of the settings. */
export interface Offering {
  settings: McpSettings;
  declarations: DeclarationStatus[];
  catalog: Catalog<PortalTool>;
  declared: Accepted[];
  /** What each of `declared` advertises. */
  schemas: JsonSchema[];
}

interface Dependencies extends FunctionRunner {
  store: SettingsStore;
  revisions: Revisions;
  gate: Gate;
  parkedCalls: ParkedCalls;
  /** The built-in tools that a setting turns on. */
  optional: Record<"execScript" | "restBridge", PortalTool>;
}

/** Builds the catalog from its sources, once for each change, and gives each caller their view. */
export class Registry {
  private offering: Promise<Offering> | undefined;
  private files: Source = {};
  private readonly listeners: ((list: ListName) => void)[] = [];

  constructor(private readonly parts: Dependencies) {
    parts.revisions.subscribe(["settings"], () => this.changed(LISTS));
    parts.revisions.subscribe(["scripts"], () => {
      if (this.offering) void this.keep(this.followSignatures(this.offering));
    });
  }

  /** Await `revisions.fresh()` first. */
  current(): Promise<Offering> {
    return this.offering ?? this.keep(this.build());
  }

  /** Serves what has been read from folders, in place of what was read before. */
  offerFiles(files: Source): void {
    this.files = files;
    this.changed(LISTS);
  }

  onChange(listener: (list: ListName) => void): void {
    this.listeners.push(listener);
  }

  /** A name is taken even while its tool is off, so that turning that on breaks nothing. */
  nameOwners(): NameOwner {
    const builtIn = [...this.builtIns(), ...Object.values(this.parts.optional)];
    const { resources = [], resourceTemplates = [], prompts = [] } = this.files;
    const uris = [
      ...resources.map((it) => it.uri),
      ...resourceTemplates.map((it) => it.uriTemplate),
    ];
    const owners = new Map([
      ...uris.map((uri) => [uriShape(uri), "a resource file"] as const),
      ...prompts.map(({ name }) => [name, "a prompt file"] as const),
      ...(this.files.tools ?? []).map(({ name }) => [name, "a tool file"] as const),
      ...builtIn.map(({ name }) => [name, "a built-in tool"] as const),
    ]);
    return (name) => owners.get(name);
  }

  async viewFor(actor: Actor, sessionId: string): Promise<View<PortalTool>> {
    const { catalog, settings, declared } = await this.current();
    const mayUse = await this.parts.gate.toolFilter(actor);
    const callerOf = ({ signal }: RequestContext): CallContext => ({
      actor,
      origin: "mcp",
      sessionId,
      signal,
      policy: settings,
    });
    return new View(catalog, {
      callerOf,
      showsTool: (tool, needed) =>
        tool.name === OUTCOME_TOOL
          ? declared.some((each) => each.approval && mayUse(each))
          : needed || mayUse(tool),
      showsContent: (content) =>
        mayUse({ name: content.name, providerId: content.providerId ?? FILES_PROVIDER }) &&
        (!("restricted" in content && content.restricted) || (isAdmin(actor) && !actor.reach)),
      callTool: (tool, args, request, needed) =>
        tool.call(args, callerOf(request), request, needed),
    });
  }

  /** The tools that an actor's personas and credential allow. */
  async toolsOf(actor: Actor): Promise<PortalTool[]> {
    const { catalog } = await this.current();
    return [...catalog.tools.values()].filter(await this.parts.gate.toolFilter(actor));
  }

  /** The declared resources and prompts that they allow. */
  async contentOf(actor: Actor): Promise<Accepted[]> {
    const { declared } = await this.current();
    const mayUse = await this.parts.gate.toolFilter(actor);
    return declared.filter((each) => kindOf(each) !== "tool" && mayUse(each));
  }

  /** The declarations, or one script's, with what would refuse a call just now. */
  async standings(reader: Actor, scriptId?: string): Promise<ToolStanding[]> {
    const { settings, declarations } = await this.current();
    const asked = declarations.filter((each) => !scriptId || each.scriptId === scriptId);
    return standingsOf(this.parts, settings, asked, reader);
  }

  /** All that a persona, a key or an allowlist can name, even while it is turned off. */
  async knownTools(): Promise<Listable[]> {
    const { declarations } = await this.current();
    const { tools = [], resources = [], resourceTemplates = [], prompts = [] } = this.files;
    const under =
      (providerId: string) =>
      ({ name }: { name: string }): Listable => ({
        name,
        providerId,
        target: `${providerId}/${name}`,
      });
    const builtIn = [
      ...this.parts.gate.allTools(),
      ...discovery.tools,
      ...Object.values(this.parts.optional),
    ];
    return [
      ...builtIn.map(under(PLATFORM_PROVIDER)),
      ...[...tools, ...resources, ...resourceTemplates, ...prompts].map(under(FILES_PROVIDER)),
      ...declarations.flatMap((each) => listableOf(each) ?? []),
    ];
  }

  private keep(building: Promise<Offering>): Promise<Offering> {
    this.offering = building;
    building.catch(() => {
      if (this.offering === building) this.offering = undefined;
    });
    return building;
  }

  /** Most saves change no advertised signature, and then no client needs to hear of them. */
  private async followSignatures(earlier: Promise<Offering>): Promise<Offering> {
    const offering = await earlier;
    const schemas = await schemasOf(offering.declared, this.parts.scripts);
    if (isDeepStrictEqual(schemas, offering.schemas) && (await this.declaresSame(offering))) {
      return offering;
    }
    this.announce(LISTS);
    return this.build();
  }

  /** A save rewrites the schemas that follow it, and can mend what got a declaration refused. */
  private async declaresSame({ settings, declarations }: Offering): Promise<boolean> {
    const stored = await this.parts.store.get();
    if (!isDeepStrictEqual(stored.settings, settings)) return false;
    if (!declarations.some(({ refused }) => refused)) return true;
    const now = await this.register(stored);
    return now.every(({ refusal }, at) =>
      declarations[at]?.refused ? refusal === declarations[at].registrationError : !refusal,
    );
  }

  private register(stored: StoredSettings): Promise<Registration[]> {
    return register(
      stored,
      this.nameOwners(),
      async (scriptId) => (await this.parts.scripts.get(scriptId))?.version.functions ?? [],
    );
  }

  private changed(lists: readonly ListName[]): void {
    this.offering = undefined;
    this.announce(lists);
  }

  private announce(lists: readonly ListName[]): void {
    for (const listener of this.listeners) for (const list of lists) listener(list);
  }

  private builtIns(): PortalTool[] {
    const { gate } = this.parts;
    return [
      ...gate
        .tools()
        .filter((tool) => !tool.scriptOnly)
        .map((tool) => fromGateTool(tool, gate)),
      ...discovery.tools.map((tool) => fromCoreTool(tool, PLATFORM_PROVIDER, gate)),
    ];
  }

  private async build(): Promise<Offering> {
    const { store, gate, optional, log } = this.parts;
    const stored = await store.get();
    const { settings } = stored;
    const enabled = settings.providers.scripting;
    const registrations = await this.register(stored);
    for (const { name, refusal } of registrations) {
      if (refusal) log.error({ tool: name }, `The declared tool "${name}" was refused. ${refusal}`);
    }
    const declared = enabled ? registrations.flatMap(({ accepted }) => accepted ?? []) : [];
    const schemas = await schemasOf(declared, this.parts.scripts);
    const catalog = new Catalog<PortalTool>([
      { tools: this.builtIns() },
      {
        tools: (["execScript", "restBridge"] as const).flatMap((flag) =>
          settings[flag] ? optional[flag] : [],
        ),
      },
      {
        ...this.files,
        tools: this.files.tools?.map((tool) => fromCoreTool(tool, FILES_PROVIDER, gate)),
      },
      ...declared.map((tool, at) =>
        kindOf(tool) === "tool"
          ? { tools: [declaredTool(tool, schemas[at]!, gate, this.parts)] }
          : declaredContent(tool, schemas[at]!, gate, this.parts),
      ),
    ]);
    return {
      settings,
      catalog,
      declared,
      schemas,
      declarations: registrations.map((each) => statusOf(each, enabled)),
    };
  }
}
