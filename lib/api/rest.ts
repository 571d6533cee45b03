import type { Actor } from "@/lib/base/actor";
import type { HttpRequest } from "@/lib/http/records";

export interface Authenticated {
  actor: Actor;
  csrfToken?: string;
}

/**
 * Finds who sent a request: `null` when it has no credential. It throws `unauthenticated` for a
 * bad one, and `forbidden` for a browser session's write without its CSRF token.
 */
export type Authenticate = (request: HttpRequest) => Promise<Authenticated | null>;
