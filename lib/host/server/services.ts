import { auditOperations } from "@/lib/access/audit/operations";
import type { OperationTable } from "@/lib/kernel/operations/operation";
import { expiringKeys } from "@/lib/access/identity/expiring-keys";
import { templateOperations } from "@/lib/host/examples/operations";
import type { Core } from "@/lib/kernel/core";
import { attentionOperations } from "@/lib/kernel/operations/attention";
import { Invoker } from "@/lib/kernel/operations/invoker";
import { libraryUpdates } from "@/lib/scripts/authoring/library-updates";
import { endpointTrigger } from "@/lib/triggers/endpoints/trigger";
import { mcpTrigger } from "@/lib/triggers/mcp/trigger";
import { scheduleTrigger } from "@/lib/triggers/runs/trigger";
import type { Trigger, TriggerFactory, TriggerHost } from "@/lib/triggers/trigger";
import type { Config } from "./config";
import { wireAlerts } from "./wire-alerts";
import { wireIdentity } from "./wire-identity";
import { wireKnownNames } from "./wire-known-names";
import { wirePlatform } from "./wire-platform";
import { wireScripts } from "./wire-scripts";
import { wireToolFiles } from "./wire-tool-files";

/** Gives each part of Portico what it needs to know of a trigger. */
function register<Own extends Trigger>({ core, invoker, scripts }: TriggerHost, trigger: Own): Own {
  const { kind, noun } = trigger;
  invoker.add(trigger.operations);
  scripts.addHooks({
    uses: async (ids, db) => (await trigger.uses(ids, db)).map((use) => ({ noun, ...use, kind })),
  });
  if (trigger.attention) core.attention.add(trigger.attention);
  core.onServing(() => trigger.start?.());
  core.onDraining(() => trigger.drain?.());
  core.lifecycle.onStop(() => trigger.stop?.());
  return trigger;
}

/** Builds every service once, each from those before it. */
export async function wireServices(
  core: Core,
  config: Config,
  moreTriggers: readonly TriggerFactory[] = [],
) {
  const identity = await wireIdentity(core);
  const platform = await wirePlatform({ core, identity });
  const scripts = await wireScripts({ core, identity, platform });
  const { alerts, operations: alerting } = wireAlerts({ core, identity, platform, scripts });
  const base = new Invoker(identity.guard, {
    ...identity.operations,
    ...auditOperations(core.db, identity.audit, (): OperationTable => base.table),
    ...platform.operations,
    ...scripts.operations,
    ...alerting,
    ...attentionOperations(core.attention),
  });
  core.attention.add(expiringKeys(base, core.clock));
  core.attention.add(libraryUpdates(base));

  const { service, activity } = scripts;
  const host = { core, invoker: base, identity, platform, scripts: service, activity, alerts };
  const endpoints = register(host, endpointTrigger(host));
  const runs = register(host, scheduleTrigger(host));
  const more = moreTriggers.map((create) => register(host, create(host)));
  // Last, since its `manage_script` offers the commands of the others.
  const mcp = register(host, mcpTrigger(host, [endpoints, runs, ...more], runs.parkedCalls));
  const triggers: Trigger[] = [endpoints, runs, ...more, mcp];
  wireToolFiles({ core, config, registry: mcp.registry });

  // Registering has added these already. This gives the invoker their types.
  const published = base.add({ ...endpoints.operations, ...runs.operations, ...mcp.operations });
  const knownNames = wireKnownNames({ core, keys: identity.keys, registry: mcp.registry });
  const invoker = published.add({ ...templateOperations(published), ...knownNames });
  const routes = [...identity.routes, ...triggers.flatMap((trigger) => trigger.routes ?? [])];
  return {
    core,
    invoker,
    identity,
    platform,
    scripts,
    alerts,
    endpoints,
    runs,
    mcp,
    triggers,
    routes,
  };
}

export type Services = Awaited<ReturnType<typeof wireServices>>;

/** Every operation, by route. The portal's client takes its types from this. */
export type Operations = Services["invoker"]["table"];
