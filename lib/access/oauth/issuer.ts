import OAuth2Server from "@node-oauth/oauth2-server";
import type { HttpRequest } from "@/lib/kernel/http/records";
import { randomToken } from "@/lib/access/identity/tokens";
import {
  type AuthorizationRequest,
  namesResource,
  resourceOf,
  SCOPE,
} from "./authorization-request";
import { type Clients, GRANT_TYPES } from "./clients";
import {
  ACCESS_SECONDS,
  ACCESS_TOKEN_PREFIX,
  CODE_SECONDS,
  type Grant,
  type Grants,
  type NewGrant,
  REFRESH_SECONDS,
  type StoredToken,
} from "./grants";

const { InvalidGrantError, OAuthError, Request, Response } = OAuth2Server;

type Consent = Pick<NewGrant, "userId" | "tools" | "readOnly">;
export type Form = Record<string, string>;

type Model = Partial<OAuth2Server.AuthorizationCodeModel & OAuth2Server.RefreshTokenModel>;

/** The library carries a `user` from a code to its tokens without looking in: ours is the grant. */
function parties({ grant }: StoredToken): Pick<OAuth2Server.Token, "client" | "user" | "scope"> {
  return { client: { id: grant.clientId, grants: GRANT_TYPES }, user: grant, scope: [SCOPE] };
}

function libraryOver(model: Model): OAuth2Server {
  return new OAuth2Server({
    model: model as OAuth2Server.AuthorizationCodeModel,
    requirePKCE: true,
    // `getClient` asks for the secret of a client that has one.
    requireClientAuthentication: { authorization_code: false, refresh_token: false },
    authorizationCodeLifetime: CODE_SECONDS,
    accessTokenLifetime: ACCESS_SECONDS,
    refreshTokenLifetime: REFRESH_SECONDS,
  });
}

/** The code and refresh grants, run by the OAuth library over Portico's storage. */
export class Issuer {
  constructor(
    private readonly clients: Clients,
    private readonly grants: Grants,
  ) {}

  async issueCode(request: AuthorizationRequest, consent: Consent): Promise<string> {
    const { client, redirectUri, issuer } = request;
    const grant = {
      ...consent,
      clientId: client.id,
      clientName: client.name,
      redirectUri,
      resource: resourceOf(issuer),
    };
    const library = libraryOver({
      getClient: async () => ({ id: client.id, grants: GRANT_TYPES, redirectUris: [redirectUri] }),
      saveAuthorizationCode: async (code, client, user) => {
        await this.grants.create(grant, code.authorizationCode, code.codeChallenge);
        return { ...code, client, user };
      },
    });
    const query = {
      client_id: client.id,
      response_type: "code",
      code_challenge: request.codeChallenge,
    };
    const { authorizationCode } = await library.authorize(
      new Request({ method: "GET", headers: {}, query }),
      new Response(),
      { allowEmptyState: true, authenticateHandler: { handle: () => grant } },
    );
    return authorizationCode;
  }

  /** The token endpoint. It throws the library's `OAuthError`. */
  async exchange(request: HttpRequest, form: Form, baseUrl: string): Promise<object> {
    const find = async (kind: "code" | "refresh", secret: string): Promise<StoredToken | null> => {
      const token = await this.grants.exchangeable(kind, secret);
      const { resource: sent } = form;
      if (!token || !sent) return token;
      if ([token.grant.resource, resourceOf(baseUrl)].some((ours) => namesResource(sent, ours)))
        return token;
      throw new OAuthError("This grant is not for that resource.", {
        code: 400,
        name: "invalid_target",
      });
    };
    const library = libraryOver({
      getClient: async (id, secret) => {
        await this.clients.authenticate(id, secret);
        return { id, grants: GRANT_TYPES };
      },
      getAuthorizationCode: async (authorizationCode) => {
        const token = await find("code", authorizationCode);
        if (!token) return null;
        const { expiresAt, codeChallenge } = token;
        // OAuth 2.1 lets a client leave it out here, and the library checks it unless it is empty.
        const redirectUri = form.redirect_uri ? token.grant.redirectUri : "";
        return {
          ...parties(token),
          authorizationCode,
          expiresAt,
          redirectUri,
          codeChallenge: codeChallenge ?? undefined,
        };
      },
      getRefreshToken: async (refreshToken) => {
        const token = await find("refresh", refreshToken);
        return token && { ...parties(token), refreshToken };
      },
      revokeAuthorizationCode: (code) => this.grants.spendCode(code.authorizationCode),
      revokeToken: async ({ refreshToken, user }) => {
        await this.grants.spendRefreshToken(refreshToken, (user as Grant).id);
        return true;
      },
      generateAccessToken: async () => ACCESS_TOKEN_PREFIX + randomToken(),
      saveToken: async (token, client, user) => {
        const renewed = await this.grants.renew(
          user as Grant,
          token.accessToken as string,
          token.refreshToken as string,
        );
        if (!renewed) throw new InvalidGrantError("The grant has been revoked.");
        return { ...token, client, user } as OAuth2Server.Token;
      },
    });
    // The consent decides what a token reaches, so whatever scope a client asks for is set aside.
    const { scope, ...body } = form;
    const response = new Response();
    const headers = request.headers as Record<string, string>;
    await library.token(new Request({ method: "POST", headers, query: {}, body }), response);
    return response.body as object;
  }
}
