// A batch lists, unencrypted, what its requests can be searched by. The audit log shows as much.
import type { Entry } from "./entry";
import type { RequestFilter } from "./schemas";

export function labelsOf({ caller, route, status }: Entry): string[] {
  const names = [caller?.user_id, caller?.email, caller?.key_id, caller?.key_name];
  return [
    ...names.flatMap((name) => (name ? `caller ${name.toLowerCase()}` : [])),
    ...(caller?.key_id ? [`key ${caller.key_id}`] : []),
    ...(route ? [`route ${route}`] : []),
    `status ${status}`,
    `status ${Math.floor(status / 100)}xx`,
  ];
}

/** A request matches when it has all of them. */
export function labelsWanted({ caller, key_id, route, status }: RequestFilter): string[] {
  const wanted = { caller: caller?.toLowerCase(), key: key_id, route, status };
  return Object.entries(wanted).flatMap(([name, value]) => (value ? `${name} ${value}` : []));
}
