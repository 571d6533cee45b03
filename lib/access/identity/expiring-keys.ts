import { isAdmin } from "@/lib/kernel/base/actor";
import type { Clock } from "@/lib/kernel/base/clock";
import { DAY_MS } from "@/lib/kernel/base/time";
import type { ConcernSource } from "@/lib/kernel/operations/attention";
import type { Invoker } from "@/lib/kernel/operations/invoker";
import { readAllPages } from "@/lib/kernel/operations/schemas";
import type { apiKeyOperations } from "./operations/api-keys";

const WARNING_MS = 14 * DAY_MS;

export function expiringKeys(
  invoker: Invoker<ReturnType<typeof apiKeyOperations>>,
  clock: Clock,
): ConcernSource {
  return async (reader, context) => {
    if (!isAdmin(reader)) return [];
    const keys = await readAllPages((page) =>
      invoker.invoke("GET /admin/api-keys", page, reader, context),
    );
    return keys.flatMap(({ name, user_email, expires_at }) => {
      const left = expires_at ? Date.parse(expires_at) - clock.now() : Infinity;
      if (left <= 0 || left > WARNING_MS) return [];
      return {
        kind: "expiring_key",
        severity: "warning",
        title: `The API key "${name}" expires soon`,
        detail: `It belongs to ${user_email}.`,
        at: expires_at,
        page: "/admin/api-keys",
      };
    });
  };
}
