import type { Actor } from "@/lib/kernel/base/actor";
import type { DataRecord } from "@/lib/kernel/data/data";

/** A handler's `req["caller"]`, and a declared tool's `run.caller`. */
export function callerOf({ userId, email, authType, key }: Actor): DataRecord {
  if (!key) return { user_id: userId, email, auth_type: authType };
  return { user_id: userId, email, auth_type: authType, key_id: key.id, key_name: key.name };
}
