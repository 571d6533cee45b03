import { DECLARED_TOOLS, matchesTool } from "@/lib/access/identity/patterns";
import { Clients } from "@/lib/access/oauth/clients";
import { fetchDocument } from "@/lib/access/oauth/fetch-document";
import { Grants } from "@/lib/access/oauth/grants";
import { Issuer } from "@/lib/access/oauth/issuer";
import { oauthOperations } from "@/lib/access/oauth/operations";
import { oauthRoutes } from "@/lib/access/oauth/routes";
import { isAdmin } from "@/lib/kernel/base/actor";
import type { ConcernSource } from "@/lib/kernel/operations/attention";
import type { Invoker } from "@/lib/kernel/operations/invoker";
import type { ParkedCalls } from "@/lib/triggers/runs/approvals/parked-calls";
import type { Trigger, TriggerHost } from "@/lib/triggers/trigger";
import { admission } from "./admission";
import { OUTCOME_TOOL, outcomeTool } from "./approval/outcome-tool";
import { stillAllowed } from "./approval/still-allowed";
import { executeScript } from "./builtins/execute-script";
import { manageScript } from "./builtins/manage-script";
import { REST_BRIDGE, restBridge } from "./builtins/rest-bridge";
import { mcpStatus, scriptEndpointsList } from "./builtins/status-tools";
import { CancellationRelay } from "./cancellation-relay";
import { McpHttp } from "./core/http";
import { LISTS } from "./core/protocol-server";
import { Publisher } from "./declared/publishing";
import { SchemaFollower } from "./declared/schema-follower";
import { mcpOperations } from "./operations";
import { fromGateTool } from "./portal-tool";
import { Registry } from "./registry";
import { SettingsStore } from "./settings-store";
import { toolsFile } from "./tools-file";

const INSTRUCTIONS =
  "Portico serves small scripts as tools, HTTP endpoints and schedules. You see the tools that " +
  "you may call. If tool_search is among them, it finds more. If manage_script is, its help " +
  "command explains how to write and publish a script.";

function refusedTools(invoker: Invoker<ReturnType<typeof mcpOperations>>): ConcernSource {
  return async (reader, context) => {
    if (!isAdmin(reader)) return [];
    const { endpoints } = await invoker.invoke("GET /admin/mcp/status", {}, reader, context);
    return endpoints
      .filter(({ refused }) => refused)
      .map(({ name, registrationError, scriptId }) => ({
        kind: "refused_tool",
        severity: "error",
        title: `The tool "${name}" is not registered`,
        detail: registrationError ?? "",
        script_id: scriptId,
        page: "/admin/settings/mcp",
      }));
  };
}

function wireRegistry(
  host: TriggerHost,
  store: SettingsStore,
  others: readonly Trigger[],
  parkedCalls: ParkedCalls,
): Registry {
  const { core, invoker, platform, scripts } = host;
  const { gate } = platform;
  const baseUrl = (): string => core.baseUrl();
  const registry = new Registry({
    store,
    gate,
    revisions: core.revisions,
    log: core.log,
    scripts,
    countRefused: ({ scriptId, kind }) =>
      host.activity.traffic.countRefused(scriptId, kind ?? "tool"),
    parkedCalls,
    optional: {
      execScript: executeScript(scripts, gate),
      restBridge: fromGateTool(restBridge(invoker, baseUrl), gate),
    },
  });
  gate.register(manageScript(invoker, others, baseUrl));
  gate.register(mcpStatus(() => registry.current(), core.config.standby));
  gate.register(scriptEndpointsList((reader) => registry.standings(reader)));
  gate.register(outcomeTool(parkedCalls, gate));
  return registry;
}

function wireOauth({ core, identity: { users, audit } }: TriggerHost, registry: Registry) {
  const { db, revisions, clock, sweeper } = core;
  const clients = new Clients(db, clock, fetchDocument);
  const grants = new Grants(db, revisions, users, audit, clock);
  const issuer = new Issuer(clients, grants);
  sweeper.register("OAuth grants", (now) => grants.sweep(now));
  sweeper.register("OAuth clients", (now) => clients.sweep(now));
  return {
    grants,
    routes: oauthRoutes({ clients, grants, issuer, baseUrl: (request) => core.baseUrl(request) }),
    operations: oauthOperations({
      clients,
      grants,
      issuer,
      users,
      toolsOf: async (actor) => [
        ...(await registry.toolsOf(actor))
          // Discovery and outcomes come with the tools that need them. No grant reaches REST.
          .filter(
            (tool) => !tool.servesDiscovery && ![OUTCOME_TOOL, REST_BRIDGE].includes(tool.name),
          )
          .map((tool) => ({
            name: tool.name,
            description: tool.description,
            declared: matchesTool(DECLARED_TOOLS, tool),
            read_only: tool.annotations?.readOnlyHint === true,
          })),
        ...(await registry.contentOf(actor)).map(({ name, description }) => ({
          name,
          description,
          declared: true,
          read_only: true,
        })),
      ],
    }),
  };
}

function wireTransport({ core, identity }: TriggerHost, registry: Registry, grants: Grants) {
  const { db, log, revisions } = core;
  const relay = new CancellationRelay(db, revisions, log);
  const http = new McpHttp({
    instructions: INSTRUCTIONS,
    publicUrl: core.config.publicUrl,
    async allowedOrigins() {
      await revisions.fresh();
      return (await registry.current()).settings.allowedOrigins;
    },
    admit: admission({
      revisions,
      grants,
      registry,
      keys: identity.keys,
      baseUrl: (request) => core.baseUrl(request),
    }),
    relayCancellation: (requestKey) => relay.send(requestKey),
    onError: (err) => log.error({ err }, "An MCP request failed"),
  });
  // Every replica hears of a write by its revision, and tells the clients that listen to it.
  registry.onChange((list) => http.listChanged(list));
  revisions.subscribe(["identity"], () => LISTS.forEach((list) => http.listChanged(list)));
  return {
    route: http.route,
    async start(): Promise<void> {
      await relay.listen((requestKey) => http.cancel(requestKey));
      // Refused declarations are logged at the start, and not only at the first call.
      await registry.current();
    },
    drain: () => http.drain(),
    async stop(): Promise<void> {
      await http.finish();
      await relay.stop();
    },
  };
}

/** `others` are the triggers whose commands `manage_script` offers. */
export function mcpTrigger(
  host: TriggerHost,
  others: readonly Trigger[],
  parkedCalls: ParkedCalls,
) {
  const { core, invoker, scripts } = host;
  const { db, revisions, config } = core;
  const store = new SettingsStore(db, revisions, scripts, () => registry.nameOwners());
  const registry: Registry = wireRegistry(host, store, others, parkedCalls);
  scripts.addHooks({ renaming: (rename, tx) => store.followScript(rename, tx) });
  const follower = new SchemaFollower(db, revisions, store, scripts);
  scripts.addHooks({ saved: (scriptId, tx) => follower.afterSave(scriptId, tx) });
  const oauth = wireOauth(host, registry);
  const { users, keys } = host.identity;
  const { gate } = host.platform;
  parkedCalls.checkWith(
    stillAllowed({ registry, scripts, gate, users, keys, grants: oauth.grants }),
  );
  const publisher = new Publisher(store, registry);
  const { route, ...transport } = wireTransport(host, registry, oauth.grants);
  const operations = mcpOperations({
    store,
    registry,
    publisher,
    scripts,
    standby: config.standby,
  });
  const trigger = {
    kind: "tool",
    noun: "MCP tool",
    uses: (scriptIds, client) => store.uses(scriptIds, client),
    operations: { ...operations, ...oauth.operations },
    routes: [route, ...oauth.routes],
    file: toolsFile(store, follower),
    attention: refusedTools(invoker.add(operations)),
    ...transport,
    async start(): Promise<void> {
      if (!config.standby) await follower.catchUp();
      await transport.start();
    },
  } satisfies Trigger;
  return { ...trigger, registry, follower };
}
