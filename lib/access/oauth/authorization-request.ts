import { PorticoError } from "@/lib/kernel/base/errors";
import { isSameServer } from "@/lib/kernel/http/origins";
import type { Client, Clients } from "./clients";
import { matchesRedirect } from "./redirect-uris";

export const SCOPE = "mcp";

const MAX_QUERY_LENGTH = 6_000;
const S256_CHALLENGE = /^[\w-]{43}$/;

/** What a client asks a person for, once its client and redirect address are known to be good. */
export interface AuthorizationRequest {
  client: Client;
  redirectUri: string;
  issuer: string;
  state: string | undefined;
  codeChallenge: string;
  /** What else is wrong with it, which the client is told at its redirect address. */
  problem?: { error: string; error_description: string };
}

export function resourceOf(baseUrl: string): string {
  return `${baseUrl}/mcp`;
}

/** Clients name the server as they were given it: some with a slash, some without the path. */
export function namesResource(sent: string, resource: string): boolean {
  const [named, ours] = [URL.parse(sent), new URL(resource)];
  if (!named || !isSameServer(named, ours)) return false;
  return [named.origin, named.origin + ours.pathname].includes(named.href.replace(/\/$/, ""));
}

function problemWith(query: URLSearchParams, issuer: string): AuthorizationRequest["problem"] {
  const problem = (error: string, text: string): AuthorizationRequest["problem"] => ({
    error,
    error_description: text,
  });
  const names = [...query.keys()].filter((name) => name !== "resource");
  if (new Set(names).size < names.length)
    return problem("invalid_request", "A parameter is repeated.");
  if (query.get("response_type") !== "code") {
    return problem("unsupported_response_type", "response_type must be code.");
  }
  if (
    query.get("code_challenge_method") !== "S256" ||
    !S256_CHALLENGE.test(query.get("code_challenge") ?? "")
  ) {
    return problem(
      "invalid_request",
      "Send a PKCE code_challenge, with code_challenge_method S256.",
    );
  }
  const resource = resourceOf(issuer);
  if (query.getAll("resource").every((sent) => namesResource(sent, resource))) return undefined;
  return problem("invalid_target", `The only resource here is ${resource}.`);
}

/** Throws `invalid_input` when there is no address that an answer can safely be sent to. */
export async function readAuthorizationRequest(
  queryText: string,
  issuer: string,
  clients: Clients,
): Promise<AuthorizationRequest> {
  if (queryText.length > MAX_QUERY_LENGTH) {
    throw new PorticoError("invalid_input", "The app's request is too long.");
  }
  const query = new URLSearchParams(queryText);
  const client = await clients.find(query.get("client_id") ?? "");
  const [only, another] = client.redirectUris;
  const redirectUri = query.get("redirect_uri") ?? (another === undefined ? only : undefined);
  if (redirectUri === undefined || !matchesRedirect(client.redirectUris, redirectUri)) {
    throw new PorticoError(
      "invalid_input",
      "The app's redirect_uri is not one that it registered.",
    );
  }
  return {
    client,
    redirectUri,
    issuer,
    state: query.get("state") ?? undefined,
    codeChallenge: query.get("code_challenge") ?? "",
    problem: problemWith(query, issuer),
  };
}

/** The client's redirect address with an answer in it. `iss` guards against mix-up (RFC 9207). */
export function answerUrl(request: AuthorizationRequest, answer: Record<string, string>): string {
  const url = new URL(request.redirectUri);
  const fields = { ...answer, state: request.state, iss: request.issuer };
  for (const [name, value] of Object.entries(fields)) {
    if (value !== undefined) url.searchParams.set(name, value);
  }
  return url.href;
}
