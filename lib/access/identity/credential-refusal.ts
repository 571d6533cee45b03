import { PorticoError } from "@/lib/kernel/base/errors";

type RefusalReason =
  | "unknown key"
  | "expired key"
  | "revoked key"
  | "disabled user"
  | "unsupported authorization scheme"
  | "ended session"
  | "missing or wrong CSRF token";

const KEY_MESSAGE = "The API key is not valid. It may have expired or been revoked.";

const MESSAGES: Partial<Record<RefusalReason, string>> = {
  "unsupported authorization scheme": "Send the API key as `Authorization: Bearer <key>`.",
  "ended session": "Your session has ended. Sign in again.",
  "missing or wrong CSRF token":
    "A browser session's write must send X-CSRF-Token, from GET /api/v1/portal/me.",
};

/** The message is for the caller. The precise `reason`, and whose key it was, are for the owner. */
export class CredentialRefusal extends PorticoError {
  constructor(
    readonly reason: RefusalReason,
    readonly keyName?: string,
  ) {
    const code = reason === "missing or wrong CSRF token" ? "forbidden" : "unauthenticated";
    super(code, MESSAGES[reason] ?? KEY_MESSAGE);
  }
}
