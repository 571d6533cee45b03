import type { Route } from "@/lib/http/records";
import type { Invoker } from "@/lib/operations/invoker";
import type { Authoring } from "@/lib/scripts/authoring";
import { scriptOperations } from "@/lib/scripts/operations";
import type { Scripts } from "@/lib/scripts/types";
import type { Core } from "./core";
import type { IdentityWiring } from "./wire-identity";
import type { PlatformWiring } from "./wire-platform";

interface Below {
  core: Core;
  invoker: Invoker;
  identity: IdentityWiring;
  platform: PlatformWiring;
}

export async function wireScripts(_below: Below) {
  const service = { addHooks: () => {} } as unknown as Scripts;
  return { service, operations: scriptOperations({} as Authoring), routes: [] as Route[] };
}

export type ScriptsWiring = Awaited<ReturnType<typeof wireScripts>>;
