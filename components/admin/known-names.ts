import { useApiQuery } from "@/components/api/hooks";

const ALL = { limit: 1000 };

/** For a field's suggestions, so an empty list will do while they load or if they cannot. */
function namesOf(list: { items: { name: string }[] } | undefined): string[] {
  return list?.items.map(({ name }) => name) ?? [];
}

export function useSecretNames(): string[] {
  return namesOf(useApiQuery("GET /admin/secrets", ALL).data);
}

export function useConnectionNames(): string[] {
  return namesOf(useApiQuery("GET /admin/connections", ALL).data);
}

export function usePersonaNames(): string[] {
  return namesOf(useApiQuery("GET /admin/personas", {}).data);
}

export function useRoleNames(): string[] {
  const personas = useApiQuery("GET /admin/personas", {}).data?.items ?? [];
  return [...new Set(["admin", "author", "caller", ...personas.flatMap(({ roles }) => roles)])];
}

export function useEndpointNames(): string[] {
  return useApiQuery("GET /portal/endpoints", ALL).data?.items.map((one) => one.endpoint) ?? [];
}

export function useUserEmails(): string[] {
  return useApiQuery("GET /admin/users", ALL).data?.items.map(({ email }) => email) ?? [];
}

/** A `PUT` replaces, so a form for something new must not take a name that is in use. */
export function unusedName(taken: readonly string[]): { validate(name: string): string | true } {
  return { validate: (name) => !taken.includes(name) || "This name is already in use" };
}

export const TOOL_PATTERNS = [
  "@declared",
  "manage_script",
  "run_script",
  "sql_query",
  "sql_execute",
  "http_request",
  "send_email",
  "kv_*",
  "mcp_status",
  "files:*",
];
