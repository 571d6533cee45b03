import type { AuditEvent } from "@/lib/access/audit/audit-event";
import { newRequestId } from "@/lib/kernel/base/request-id";

type Kind = "setup" | "sign_in" | "sign_out" | "password_reset";

/** The audit row of something done to an account, by `means` such as `password` or `oidc`. */
export function accountEvent(
  kind: Kind,
  means: string,
  user: { id: string; email: string } | null,
  error?: string,
): AuditEvent {
  return {
    source: "auth",
    eventKind: kind,
    toolName: `${kind}:${means}`,
    principal: user ? `user:${user.email}` : "anonymous",
    userId: user?.id,
    sessionId: newRequestId(),
    success: error === undefined,
    error,
  };
}
