import { useApiQuery } from "@/components/api/hooks";
import { TOOL_PATTERNS } from "@/lib/platform/declarations";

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

export const TOOL_SUGGESTIONS = [
  "@declared",
  "manage_script",
  "run_script",
  ...TOOL_PATTERNS,
  "mcp_status",
  "files:*",
];
