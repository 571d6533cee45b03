import type { RequestSummary } from "@/lib/triggers/endpoints/history/schemas";

export function requestLine({ method, path, query }: RequestSummary): string {
  return `${method} ${path}${query && `?${query}`}`;
}

export function describeCaller({ caller }: RequestSummary): string {
  if (!caller) return "Not signed in";
  return caller.key_name ? `${caller.key_name} (${caller.email})` : caller.email;
}
