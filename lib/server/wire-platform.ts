import type { Route } from "@/lib/http/records";
import type { Invoker } from "@/lib/operations/invoker";
import type { Gate } from "@/lib/platform/gate";
import { secretOperations } from "@/lib/secrets/operations";
import { SecretStore } from "@/lib/secrets/secret-store";
import type { Core } from "./core";
import type { IdentityWiring } from "./wire-identity";

interface Below {
  core: Core;
  invoker: Invoker;
  identity: IdentityWiring;
}

export async function wirePlatform({ core }: Below) {
  const secrets = new SecretStore(core.db, core.revisions, core.rootKey);
  const gate = { register() {} } as unknown as Gate;
  return { gate, secrets, operations: secretOperations(secrets), routes: [] as Route[] };
}

export type PlatformWiring = Awaited<ReturnType<typeof wirePlatform>>;
