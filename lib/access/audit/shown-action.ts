import { API_ROOT, type RouteTable } from "@/lib/kernel/api/route-table";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { AuditFilter } from "./audit-search";

/**
 * A REST call is stored under its route, `DELETE /admin/users/{id}`, and shown with its values put
 * in, `DELETE /admin/users/42`. This gives the filter that finds it by either.
 */
export function actionFilter(
  action: string | undefined,
  routes: RouteTable,
): Pick<AuditFilter, "tool_name" | "target"> {
  const [, method, path] = /^([A-Z]+)\s+(\/.*)$/s.exec(action ?? "") ?? [];
  if (!method || !path) return { tool_name: action };
  try {
    // What is shown has no percent-escapes.
    const { route, params } = routes.match(method, API_ROOT + path.replaceAll("%", "%25"));
    const given = Object.entries(params).filter(([name, value]) => value !== `{${name}}`);
    return { tool_name: route, target: Object.fromEntries(given) };
  } catch (error) {
    if (error instanceof PorticoError) return { tool_name: action };
    throw error;
  }
}
