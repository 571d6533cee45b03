import type { OAuthConfig } from "next-auth/providers/oauth";
import type { OidcSettings } from "@/lib/access/identity/identity-settings";
import type { Claims } from "./sso-accounts";

const PROVIDER_TIMEOUT_MS = 10_000;

export function oidcProvider(settings: OidcSettings): OAuthConfig<Claims> {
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
    userinfo: {
      // Some providers put the address and roles in the ID token, and others only in UserInfo.
      async request({ client, tokens }) {
        const tokenSet = tokens as Exclude<Parameters<typeof client.userinfo>[0], string>;
        const { userinfo_endpoint: hasUserInfo } = client.issuer.metadata;
        return { ...(hasUserInfo && (await client.userinfo(tokenSet))), ...tokenSet.claims() };
      },
    },
    profile: (claims) => ({ id: String(claims.sub) }),
  };
}
