import { PorticoError } from "@/lib/base/errors";
import type { Route } from "@/lib/http/records";
import type { Authenticate } from "@/lib/api/rest";
import type { OperationGuard } from "@/lib/operations/invoker";
import type { Core } from "./core";

export async function wireIdentity(_core: Core) {
  const authenticate: Authenticate = async () => null;
  const guard: OperationGuard = {
    authorize: async () => {
      throw new PorticoError("forbidden", "You may not do this.");
    },
    record: () => {},
  };
  return { authenticate, guard, operations: {}, routes: [] as Route[] };
}

export type IdentityWiring = Awaited<ReturnType<typeof wireIdentity>>;
