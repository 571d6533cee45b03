import type { Route } from "@/lib/http/records";
import type { Invoker } from "@/lib/operations/invoker";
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
  return { operations: {}, routes: [] as Route[] };
}

export type ScriptsWiring = Awaited<ReturnType<typeof wireScripts>>;
