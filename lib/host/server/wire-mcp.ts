import type { Route } from "@/lib/kernel/http/records";
import { DECLARED_TOOLS, matchesTool } from "@/lib/access/identity/patterns";
import { admission } from "@/lib/triggers/mcp/admission";
import { executeScript } from "@/lib/triggers/mcp/builtins/execute-script";
import { manageScript } from "@/lib/triggers/mcp/builtins/manage-script";
import { REST_BRIDGE, restBridge } from "@/lib/triggers/mcp/builtins/rest-bridge";
import { mcpStatus, scriptEndpointsList } from "@/lib/triggers/mcp/builtins/status-tools";
import { CancellationRelay } from "@/lib/triggers/mcp/cancellation-relay";
import { McpHttp } from "@/lib/triggers/mcp/core/http";
import { Publisher } from "@/lib/triggers/mcp/declared/publishing";
import { mcpOperations } from "@/lib/triggers/mcp/operations";
import { fromGateTool } from "@/lib/triggers/mcp/portal-tool";
import { Registry } from "@/lib/triggers/mcp/registry";
import { SettingsStore } from "@/lib/triggers/mcp/settings-store";
import { Clients } from "@/lib/access/oauth/clients";
import { fetchDocument } from "@/lib/access/oauth/fetch-document";
import { Grants } from "@/lib/access/oauth/grants";
import { Issuer } from "@/lib/access/oauth/issuer";
import { oauthOperations } from "@/lib/access/oauth/operations";
import { oauthRoutes } from "@/lib/access/oauth/routes";
import type { Invoker } from "@/lib/kernel/operations/invoker";
import type { Core } from "./core";
import type { EndpointsWiring } from "./wire-endpoints";
import type { IdentityWiring } from "./wire-identity";
import type { PlatformWiring } from "./wire-platform";
import type { RunsWiring } from "./wire-runs";
import type { ScriptsWiring } from "./wire-scripts";

interface Below {
  core: Core;
  invoker: Invoker;
  identity: IdentityWiring;
  platform: PlatformWiring;
  scripts: ScriptsWiring;
  endpoints: EndpointsWiring;
  runs: RunsWiring;
}

const INSTRUCTIONS =
  "Portico serves small scripts as tools, HTTP endpoints and schedules. You see the tools that " +
  "you may call. If tool_search is among them, it finds more. If manage_script is, its help " +
  "command explains how to write and publish a script.";

function wireRegistry(below: Below, store: SettingsStore): Registry {
  const { core, invoker, platform, scripts, endpoints, runs } = below;
  const { gate } = platform;
  const baseUrl = (): string => core.baseUrl();
  const registry = new Registry({
    store,
    gate,
    revisions: core.revisions,
    log: core.log,
    scripts: scripts.service,
    activity: endpoints.activity,
    optional: {
      execScript: executeScript(scripts.service, gate),
      restBridge: fromGateTool(restBridge(invoker, baseUrl), gate),
    },
  });
  const operations = { ...scripts.operations, ...endpoints.operations, ...runs.operations };
  gate.register(manageScript(invoker, operations, baseUrl));
  gate.register(mcpStatus(() => registry.current(), core.config.standby));
  gate.register(scriptEndpointsList(() => registry.current()));
  return registry;
}

function wireOauth({ core, identity: { users, audit } }: Below, registry: Registry) {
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
      toolsOf: async (actor) =>
        (await registry.toolsOf(actor))
          // Discovery comes with any tool that needs it, and no grant reaches the REST API.
          .filter((tool) => !tool.servesDiscovery && tool.name !== REST_BRIDGE)
          .map((tool) => ({
            name: tool.name,
            description: tool.description,
            declared: matchesTool(DECLARED_TOOLS, tool),
            read_only: tool.annotations?.readOnlyHint === true,
          })),
    }),
  };
}

function wireTransport({ core, identity }: Below, registry: Registry, grants: Grants): Route {
  const { db, log, revisions } = core;
  const relay = new CancellationRelay(db, log);
  const http = new McpHttp({
    instructions: INSTRUCTIONS,
    publicUrl: core.config.publicUrl,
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
  revisions.subscribe(["identity"], () => http.listChanged("tools"));
  core.onServing(async () => {
    await relay.listen((requestKey) => http.cancel(requestKey));
    // Refused declarations are logged at the start, and not only at the first call.
    await registry.current();
  });
  core.onDraining(() => http.drain());
  core.lifecycle.onStop(() => relay.stop());
  return http.route;
}

export async function wireMcp(below: Below) {
  const { db, revisions, config } = below.core;
  const scripts = below.scripts.service;
  const store = new SettingsStore(db, revisions, scripts);
  const registry = wireRegistry(below, store);
  const oauth = wireOauth(below, registry);
  const publisher = new Publisher(store, registry);
  return {
    registry,
    operations: {
      ...mcpOperations({ store, registry, publisher, scripts, standby: config.standby }),
      ...oauth.operations,
    },
    routes: [wireTransport(below, registry, oauth.grants), ...oauth.routes],
  };
}

export type McpWiring = Awaited<ReturnType<typeof wireMcp>>;
