import { formatValue } from "@/components/api/exact-json";
import type { Entry } from "./outcome";

/** The parameters that name what a REST call was about. */
const NAMES = ["script", "endpoint", "name", "client_name", "email", "user_email"];

/** A REST call is recorded under its route's template. This puts what it was about back in. */
export function actionOf({ event_kind, tool_name, parameters }: Entry): string {
  if (event_kind !== "api_call") return tool_name;
  return tool_name.replace(/\{(\w+)\}/g, (slot, name: string) =>
    formatValue(parameters[name] ?? slot),
  );
}

/** A request's method and path, or what a change changed and for whom. */
export function detailOf({ event_kind, tool_name, parameters }: Entry): string {
  if (event_kind === "endpoint_request") {
    return [parameters.method, parameters.path].filter(Boolean).join(" ");
  }
  if (event_kind !== "api_call") return "";
  const names = NAMES.filter((name) => parameters[name] && !tool_name.includes(`{${name}}`));
  const set = Object.keys(parameters).filter((name) => name.endsWith("_set"));
  const changes = (parameters.changes ?? {}) as Record<string, { from?: unknown; to?: unknown }>;
  return [
    ...names.map((name) => formatValue(parameters[name])),
    ...set.map((name) => name.replace("_", " ")),
    ...Object.entries(changes).map(([name, { from, to }]) =>
      to === undefined ? `${name} changed` : `${name}: ${formatValue(from)} → ${formatValue(to)}`,
    ),
  ].join(" · ");
}

export function keyNameOf({ key_id, parameters }: Entry): string {
  const caller = parameters.caller as { key_name?: string } | null | undefined;
  return formatValue(caller?.key_name ?? parameters.key_name ?? key_id);
}
