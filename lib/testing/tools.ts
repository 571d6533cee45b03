import { randomUUID } from "node:crypto";
import type { Actor } from "@/lib/kernel/base/actor";
import type { CallContext } from "@/lib/platform/tool";
import type { TestPortico } from "./portico";

export function actorWith(roles: string[], fields: Partial<Actor> = {}): Actor {
  const email = "someone@example.com";
  return { principal: "script:test", authType: "script", userId: "u1", email, roles, ...fields };
}

/** Calls a server's gate as a script does, by default with an administrator's roles. */
export function toolCaller(portico: TestPortico) {
  return async (tool: any, args: any = {}, context: Partial<CallContext> = {}): Promise<any> => {
    await portico.services.core.revisions.fresh();
    return portico.services.platform.gate.call(tool, args, {
      actor: actorWith(["admin"]),
      origin: "script",
      sessionId: randomUUID(),
      ...context,
    });
  };
}

/** Saves a connection, and with `secret`, a secret of the same name that it alone may use. */
export async function addConnection(
  portico: TestPortico,
  name: string,
  settings: object,
  secret?: string,
) {
  if (secret)
    await portico.ok("PUT", `/admin/secrets/${name}`, { value: secret, allow_connections: [name] });
  return portico.ok("PUT", `/admin/connections/${name}`, {
    secret_name: secret && name,
    ...settings,
  });
}
