import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import Provider from "oidc-provider";

const LOGIN_PAGE = `<!doctype html><title>Test provider</title><link rel="icon" href="data:,">
<form><label>Account <input name="account"></label><button>Continue</button></form>`;

/** A real OpenID provider on loopback. Put claims in `accounts`; its page asks only for the id. */
export async function startOidcProvider({ algorithm = "RS256" as "RS256" | "ES256" } = {}) {
  /** `idToken` is the claims that go in the ID token too. */
  const behaviour = { userInfoFails: false, idToken: {} };
  const accounts = new Map<string, object>();
  const server = http.createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const env = {
    PORTICO_OIDC_ISSUER: issuer,
    PORTICO_OIDC_CLIENT_ID: "portico",
    PORTICO_OIDC_CLIENT_SECRET: "the test client's secret",
    PORTICO_OIDC_ROLES_CLAIM: "realm.roles",
  };

  /** The provider must know where Portico is, and Portico must first know where the provider is. */
  function register(porticoUrl: string) {
    const { privateKey } =
      algorithm === "ES256"
        ? generateKeyPairSync("ec", { namedCurve: "P-256" })
        : generateKeyPairSync("rsa", { modulusLength: 2048 });
    const provider = new Provider(issuer, {
      clients: [
        {
          client_id: env.PORTICO_OIDC_CLIENT_ID,
          client_secret: env.PORTICO_OIDC_CLIENT_SECRET,
          id_token_signed_response_alg: algorithm,
          redirect_uris: [`${porticoUrl}/api/auth/callback/oidc`],
        },
      ],
      jwks: { keys: [privateKey.export({ format: "jwk" })] },
      cookies: { keys: ["the test provider's cookie key"] },
      claims: {
        email: ["email", "email_verified", "xms_edov"],
        profile: ["realm", "preferred_username"],
      },
      conformIdTokenClaims: false,
      features: { devInteractions: { enabled: false } },
      ttl: { AccessToken: 60, Grant: 60, IdToken: 60, Interaction: 60, Session: 60 },
      findAccount: (_context, sub) => ({
        accountId: sub,
        claims: (use) => ({ sub, ...(use === "id_token" ? behaviour.idToken : accounts.get(sub)) }),
      }),
    });
    const handle = provider.callback();
    server.on("request", async (request, response) => {
      const url = new URL(request.url!, issuer);
      if (url.pathname === "/me" && behaviour.userInfoFails) return response.writeHead(401).end();
      if (!url.pathname.startsWith("/interaction/")) return handle(request, response);
      const accountId = url.searchParams.get("account");
      if (!accountId) return response.setHeader("content-type", "text/html").end(LOGIN_PAGE);
      const grant = new provider.Grant({ accountId, clientId: env.PORTICO_OIDC_CLIENT_ID });
      grant.addOIDCScope("openid email profile");
      const result = { login: { accountId }, consent: { grantId: await grant.save() } };
      await provider.interactionFinished(request, response, result);
    });
  }

  return { env, accounts, behaviour, register, stop: () => server.close().closeAllConnections() };
}
