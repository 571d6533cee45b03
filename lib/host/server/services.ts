import { Invoker } from "@/lib/kernel/operations/invoker";
import type { Core } from "./core";
import { wireEndpoints } from "./wire-endpoints";
import { wireIdentity } from "./wire-identity";
import { wireMcp } from "./wire-mcp";
import { wirePlatform } from "./wire-platform";
import { wireRuns } from "./wire-runs";
import { wireScripts } from "./wire-scripts";
import { wireToolFiles } from "./wire-tool-files";

/** Builds every service once, each from those before it. */
export async function wireServices(core: Core) {
  const identity = await wireIdentity(core);
  const invoker = new Invoker(identity.guard);
  const base = { core, invoker, identity };
  const platform = await wirePlatform(base);
  const scripts = await wireScripts({ ...base, platform });
  const endpoints = await wireEndpoints({ ...base, platform, scripts });
  const runs = await wireRuns({ ...base, platform, scripts });
  const mcp = await wireMcp({ ...base, platform, scripts, endpoints, runs });
  wireToolFiles({ core, mcp });

  const operations = {
    ...identity.operations,
    ...platform.operations,
    ...scripts.operations,
    ...endpoints.operations,
    ...runs.operations,
    ...mcp.operations,
  };
  invoker.add(operations);
  const routes = [identity, platform, scripts, endpoints, runs, mcp].flatMap((area) => area.routes);
  return { ...base, platform, scripts, endpoints, runs, mcp, operations, routes };
}

export type Services = Awaited<ReturnType<typeof wireServices>>;

/** Every operation, by route. The portal's client takes its types from this. */
export type Operations = Services["operations"];
