import { parse as parseCookies } from "cookie";
import type { Actor } from "@/lib/kernel/base/actor";
import type { HttpRequest } from "@/lib/kernel/http/records";
import type { ApiKeys } from "./api-keys";
import { CredentialRefusal } from "./credential-refusal";
import { sameToken, sessionCookieName, type Sessions } from "./sessions";
import { actorOf } from "./users";

const READING_METHODS = new Set(["GET", "HEAD", "OPTIONS"]);
const BEARER = /^bearer +/i;

type Credentials = Pick<HttpRequest, "method" | "headers">;

export interface Identified {
  actor: Actor;
  /** For a browser session. */
  csrfToken?: string;
}

/** The API key of `X-API-Key` or `Authorization: Bearer`. */
export function presentedKey(headers: HttpRequest["headers"]): string | undefined {
  const { authorization, "x-api-key": key } = headers;
  if (typeof key === "string" && key) return key;
  return authorization && BEARER.test(authorization)
    ? authorization.replace(BEARER, "")
    : undefined;
}

/** Finds who sent a request. Await `revisions.fresh()` first: it answers from caches. */
export class Authenticator {
  private readonly cookieName: string;

  constructor(
    private readonly keys: ApiKeys,
    private readonly sessions: Sessions,
    secureCookies: boolean,
  ) {
    this.cookieName = sessionCookieName(secureCookies);
  }

  /** Null when there is no credential. A bad one throws `CredentialRefusal`. */
  async identify(request: Credentials): Promise<Identified | null> {
    const key = presentedKey(request.headers);
    if (key !== undefined) return { actor: await this.keys.verify(key) };
    // A proxy's Basic sign-in may come beside a session, and is not Portico's to judge.
    const session = await this.identifySession(request);
    if (session || !request.headers.authorization) return session;
    throw new CredentialRefusal("unsupported authorization scheme");
  }

  /** What `identify` would give, if the request has an API key that can be checked with no wait. */
  identifyAtOnce(headers: Credentials["headers"]): Identified | undefined {
    const key = presentedKey(headers);
    const actor = key === undefined ? undefined : this.keys.verifyAtOnce(key);
    return actor && { actor };
  }

  private async identifySession({ method, headers }: Credentials): Promise<Identified | null> {
    const token = headers.cookie && parseCookies(headers.cookie)[this.cookieName];
    if (!token) return null;
    const user = await this.sessions.userOf(token);
    if (!user) throw new CredentialRefusal("ended session");
    const csrfToken = this.sessions.csrfToken(token);
    if (!READING_METHODS.has(method) && !sameToken(String(headers["x-csrf-token"]), csrfToken)) {
      throw new CredentialRefusal("missing or wrong CSRF token");
    }
    return { actor: actorOf(user, "session"), csrfToken };
  }
}
