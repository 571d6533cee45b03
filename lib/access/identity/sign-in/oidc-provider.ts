import type { OAuthConfig } from "next-auth/providers/oauth";
import type { OidcSettings } from "@/lib/access/identity/identity-settings";
import { messageOf } from "@/lib/kernel/base/errors";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import { type Claims, USERINFO_FAILED } from "./claims";

const PROVIDER_TIMEOUT_MS = 10_000;

const BY_PUBLIC_KEY = /^(?:[RPE]S\d{3}|ES256K|EdDSA)$/;
const BY_CLIENT_SECRET = /^HS\d{3}$/;

interface TokenChecker {
  issuer: { metadata: { id_token_signing_alg_values_supported?: string[] } };
  validateJWT(token: string, algorithm: string, required?: string[]): Promise<unknown>;
}

/**
 * The library takes one algorithm, which has to be known before the token is. A provider lists many,
 * and its administrator picks one. So the token's own is used, if the provider lists it. The client's
 * secret counts as a key only where the provider has no other, and an unsigned token never passes.
 */
function acceptListedAlgorithms(client: TokenChecker): void {
  const listed = client.issuer.metadata.id_token_signing_alg_values_supported ?? [];
  const withKeys = listed.filter((name) => BY_PUBLIC_KEY.test(name));
  const accepted =
    withKeys.length > 0 ? withKeys : listed.filter((name) => BY_CLIENT_SECRET.test(name));
  const validate = client.validateJWT.bind(client);
  client.validateJWT = async (token, usual, required) => {
    const { decodeProtectedHeader } = await import("jose");
    const { alg = "" } = decodeProtectedHeader(token);
    return validate(token, accepted.includes(alg) ? alg : usual, required);
  };
}

export function oidcProvider(settings: OidcSettings, log: Logger): OAuthConfig<Claims> {
  return {
    id: "oidc",
    name: "Single sign-on",
    type: "oauth",
    wellKnown: `${settings.issuer}/.well-known/openid-configuration`,
    clientId: settings.clientId,
    clientSecret: settings.clientSecret,
    client: settings.clientSecret ? {} : { token_endpoint_auth_method: "none" },
    authorization: { params: { scope: settings.scopes } },
    checks: ["pkce", "state", "nonce"],
    idToken: true,
    httpOptions: { timeout: PROVIDER_TIMEOUT_MS },
    token: {
      async request({ client, provider, params, checks }) {
        acceptListedAlgorithms(client as unknown as TokenChecker);
        return { tokens: await client.callback(provider.callbackUrl, params, checks) };
      },
    },
    userinfo: {
      // Some providers put the address and roles in the ID token, and others only in UserInfo.
      async request({ client, tokens }) {
        const tokenSet = tokens as Exclude<Parameters<typeof client.userinfo>[0], string>;
        const { userinfo_endpoint: hasUserInfo } = client.issuer.metadata;
        if (!hasUserInfo) return tokenSet.claims();
        const more = await client.userinfo(tokenSet).catch((error: unknown) => {
          // An answer about someone else means that the two tokens do not belong together.
          if (messageOf(error).includes("sub mismatch")) throw error;
          log.warn(`Sign-in: the provider's UserInfo request failed: ${messageOf(error)}`);
          return { [USERINFO_FAILED]: true };
        });
        return { ...more, ...tokenSet.claims() };
      },
    },
    profile: (claims) => ({ id: String(claims.sub) }),
  };
}
