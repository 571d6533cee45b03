import OAuth2Server from "@node-oauth/oauth2-server";
import { PorticoError } from "@/lib/kernel/base/errors";
import { isSameServer } from "@/lib/kernel/http/origins";
import { isPreflight, preflightResponse } from "@/lib/kernel/http/preflight";
import type { HttpHandler, HttpRequest, HttpResponse, Route } from "@/lib/kernel/http/records";
import { jsonResponse, textResponse } from "@/lib/kernel/http/responses";
import { answerUrl, readAuthorizationRequest, resourceOf, SCOPE } from "./authorization-request";
import { AUTH_METHODS, type Clients, GRANT_TYPES } from "./clients";
import type { Grants } from "./grants";
import type { Form, Issuer } from "./issuer";

const { InvalidRequestError, OAuthError } = OAuth2Server;

const MAX_BODY_BYTES = 16 * 1024;
const RESOURCE_METADATA = "/.well-known/oauth-protected-resource";

interface Dependencies {
  clients: Clients;
  grants: Grants;
  issuer: Issuer;
  baseUrl(request: HttpRequest): string;
}

/** A client refuses a resource under another name than the one it used, as `localhost` for `127.0.0.1`. */
export function asAddressed(baseUrl: string, { headers }: HttpRequest): string {
  const own = new URL(baseUrl);
  const addressed = URL.parse(`${own.protocol}//${headers.host ?? ""}`);
  return addressed && isSameServer(addressed, own) ? addressed.origin : baseUrl;
}

/** The `WWW-Authenticate` value from which a client learns how to sign in. */
export function bearerChallenge(baseUrl: string, sentCredential: boolean): string {
  const error = sentCredential ? 'error="invalid_token", ' : "";
  return `Bearer ${error}resource_metadata="${baseUrl}${RESOURCE_METADATA}/mcp", scope="${SCOPE}"`;
}

function serverMetadata(issuer: string): object {
  return {
    issuer,
    authorization_endpoint: `${issuer}/oauth/authorize`,
    token_endpoint: `${issuer}/oauth/token`,
    registration_endpoint: `${issuer}/oauth/register`,
    revocation_endpoint: `${issuer}/oauth/revoke`,
    scopes_supported: [SCOPE],
    response_types_supported: ["code"],
    response_modes_supported: ["query"],
    grant_types_supported: GRANT_TYPES,
    code_challenge_methods_supported: ["S256"],
    token_endpoint_auth_methods_supported: AUTH_METHODS,
    revocation_endpoint_auth_methods_supported: AUTH_METHODS,
    authorization_response_iss_parameter_supported: true,
    client_id_metadata_document_supported: true,
  };
}

function resourceMetadata(baseUrl: string, request: HttpRequest): object {
  return {
    resource: resourceOf(asAddressed(baseUrl, request)),
    resource_name: "Portico",
    authorization_servers: [baseUrl],
    scopes_supported: [SCOPE],
    bearer_methods_supported: ["header"],
  };
}

function errorName({ code, details }: PorticoError): string {
  if (code === "rate_limited" || code === "unavailable") return "temporarily_unavailable";
  if (!details) return "invalid_request";
  const ofRedirect = details.some(({ field }) => field?.startsWith("redirect_uris"));
  return ofRedirect ? "invalid_redirect_uri" : "invalid_client_metadata";
}

/** OAuth has an error format of its own. A fault is thrown on, for the router to log and hide. */
function refusal(error: unknown): HttpResponse {
  if (error instanceof PorticoError) {
    const response = jsonResponse(error.status, {
      error: errorName(error),
      error_description: error.message,
    });
    if (error.retryAfterSeconds) response.headers["retry-after"] = String(error.retryAfterSeconds);
    return response;
  }
  if (!(error instanceof OAuthError) || error.code >= 500) throw error;
  const response = jsonResponse(error.code, {
    error: error.name,
    error_description: error.message,
  });
  if (error.code === 401) response.headers["www-authenticate"] = 'Basic realm="Portico"';
  return response;
}

function route(method: "GET" | "POST", path: string, handle: HttpHandler): Route {
  return {
    path,
    async handle(request) {
      if (request.method === method) return handle(request).catch(refusal);
      const response = refusal(new PorticoError("method_not_allowed", `Use ${method}.`));
      return { ...response, headers: { ...response.headers, allow: method } };
    },
  };
}

/** A page on any origin may call it. No cookie counts here, so it gains nothing that curl lacks. */
function openRoute(method: "GET" | "POST", path: string, handle: HttpHandler): Route {
  const plain = route(method, path, handle);
  return {
    path,
    async handle(request) {
      const response = isPreflight(request)
        ? preflightResponse([method], request.headers["access-control-request-headers"])
        : await plain.handle(request);
      response.headers["access-control-allow-origin"] = "*";
      response.headers["access-control-expose-headers"] = "WWW-Authenticate, Retry-After";
      return response;
    },
  };
}

async function readText(request: HttpRequest): Promise<string> {
  return new TextDecoder().decode(await request.readBody(MAX_BODY_BYTES));
}

async function readForm(request: HttpRequest): Promise<Form> {
  return Object.fromEntries(new URLSearchParams(await readText(request)));
}

async function readJson(request: HttpRequest): Promise<unknown> {
  const text = await readText(request);
  try {
    return JSON.parse(text);
  } catch {
    throw new OAuthError("The body must be JSON.", { code: 400, name: "invalid_client_metadata" });
  }
}

function clientCredentials({ headers }: HttpRequest, form: Form): [string, string | undefined] {
  const basic = /^basic +(\S+)$/i.exec(headers.authorization ?? "")?.[1];
  if (!basic) return [form.client_id ?? "", form.client_secret];
  const [id = "", secret] = Buffer.from(basic, "base64").toString().split(":");
  return [id, secret];
}

export function oauthRoutes({ clients, grants, issuer, baseUrl }: Dependencies): Route[] {
  /** Nothing is stored before consent: the page gets the same query, and it is checked again. */
  async function authorize(request: HttpRequest): Promise<HttpResponse> {
    try {
      const asked = await readAuthorizationRequest(request.query, baseUrl(request), clients);
      const location = asked.problem
        ? answerUrl(asked, asked.problem)
        : `${baseUrl(request)}/oauth/consent?${request.query}`;
      return { status: 302, headers: { location, "cache-control": "no-store" } };
    } catch (error) {
      if (!(error instanceof PorticoError)) throw error;
      // A person is reading this one, in their browser.
      return textResponse(error.status, "text/plain; charset=utf-8", error.message);
    }
  }

  async function revoke(request: HttpRequest): Promise<HttpResponse> {
    const form = await readForm(request);
    const [clientId, secret] = clientCredentials(request, form);
    await clients.authenticate(clientId, secret);
    if (!form.token) throw new InvalidRequestError("Missing parameter: `token`");
    await grants.revokeByToken(form.token, clientId);
    return jsonResponse(200, {});
  }

  return [
    openRoute("GET", RESOURCE_METADATA, async (request) =>
      jsonResponse(200, resourceMetadata(baseUrl(request), request)),
    ),
    openRoute("GET", "/.well-known/oauth-authorization-server", async (request) =>
      jsonResponse(200, serverMetadata(baseUrl(request))),
    ),
    openRoute("POST", "/oauth/register", async (request) =>
      jsonResponse(201, await clients.register(await readJson(request))),
    ),
    route("GET", "/oauth/authorize", authorize),
    openRoute("POST", "/oauth/token", async (request) =>
      jsonResponse(200, await issuer.exchange(request, await readForm(request), baseUrl(request))),
    ),
    openRoute("POST", "/oauth/revoke", revoke),
  ];
}
