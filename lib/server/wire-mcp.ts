import type { Route } from "@/lib/http/records";
import type { Invoker } from "@/lib/operations/invoker";
import type { Core } from "./core";
import type { IdentityWiring } from "./wire-identity";
import type { PlatformWiring } from "./wire-platform";
import type { ScriptsWiring } from "./wire-scripts";
import type { EndpointsWiring } from "./wire-endpoints";
import type { RunsWiring } from "./wire-runs";

interface Below {
  core: Core;
  invoker: Invoker;
  identity: IdentityWiring;
  platform: PlatformWiring;
  scripts: ScriptsWiring;
  endpoints: EndpointsWiring;
  runs: RunsWiring;
}

export async function wireMcp(_below: Below) {
  return { operations: {}, routes: [] as Route[] };
}

export type McpWiring = Awaited<ReturnType<typeof wireMcp>>;
