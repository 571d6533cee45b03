import type { Actor } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import { newRequestId } from "@/lib/kernel/base/request-id";
import type { Revisions } from "@/lib/kernel/db/revisions";
import type { HttpRequest, HttpResponse } from "@/lib/kernel/http/records";
import type { ApiKeys } from "@/lib/access/identity/api-keys";
import { presentedKey } from "@/lib/access/identity/authenticator";
import { CredentialRefusal } from "@/lib/access/identity/credential-refusal";
import { type Grants, isAccessToken } from "@/lib/access/oauth/grants";
import { asAddressed, bearerChallenge } from "@/lib/access/oauth/routes";
import { type Caller, refusal } from "./core/http";
import type { Registry } from "./registry";

interface Dependencies {
  revisions: Revisions;
  keys: ApiKeys;
  grants: Grants;
  registry: Registry;
  baseUrl(request: HttpRequest): string;
}

/** Lets in an API key or an OAuth access token. A browser's session does not count here. */
export function admission({ revisions, keys, grants, registry, baseUrl }: Dependencies) {
  async function identify(credential: string): Promise<Actor | null> {
    await revisions.fresh();
    if (isAccessToken(credential)) return grants.actorFor(credential);
    try {
      return await keys.verify(credential);
    } catch (error) {
      if (error instanceof CredentialRefusal) return null;
      throw error;
    }
  }

  return async (request: HttpRequest): Promise<Caller | HttpResponse> => {
    const credential = presentedKey(request.headers);
    const actor = credential === undefined ? null : await identify(credential);
    if (actor) {
      const requestId = newRequestId();
      const view = await registry.viewFor(actor, requestId);
      return { id: actor.key?.id ?? actor.userId, view, requestId };
    }
    const message = "Send a valid API key as a bearer token, or sign in with OAuth.";
    const response = refusal(new PorticoError("unauthenticated", message));
    response.headers["www-authenticate"] = bearerChallenge(
      asAddressed(baseUrl(request), request),
      credential !== undefined,
    );
    return response;
  };
}
