import type { Route } from "@/lib/http/records";
import type { Invoker } from "@/lib/operations/invoker";
import type { Core } from "./core";
import type { IdentityWiring } from "./wire-identity";

interface Below {
  core: Core;
  invoker: Invoker;
  identity: IdentityWiring;
}

export async function wirePlatform(_below: Below) {
  return { operations: {}, routes: [] as Route[] };
}

export type PlatformWiring = Awaited<ReturnType<typeof wirePlatform>>;
