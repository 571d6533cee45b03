import type { Actor } from "@/lib/kernel/base/actor";
import type { DataRecord } from "@/lib/kernel/data/data";

/** An API key's actor is one object for as long as it is unchanged, and so is its caller. */
const keyCallers = new WeakMap<Actor, DataRecord>();

/** A handler's `req["caller"]`, and a declared tool's `run.caller`. */
export function callerOf(actor: Actor): DataRecord {
  const { userId, email, authType, key } = actor;
  if (!key) return { user_id: userId, email, auth_type: authType };
  let caller = keyCallers.get(actor);
  if (!caller) {
    caller = { user_id: userId, email, auth_type: authType, key_id: key.id, key_name: key.name };
    keyCallers.set(actor, caller);
  }
  return caller;
}
