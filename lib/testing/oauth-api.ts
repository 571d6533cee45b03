// An API behind OAuth 2.0, on loopback, as strict as the strictest real ones.
import { generateKeyPairSync, type KeyObject, randomBytes } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { jwtVerify } from "jose";
import { afterFile } from "./cleanups";

const CLIENT_ID = "portico-client";
const ACCOUNT = "sync@project.iam.example.com";

interface OAuthApiOptions {
  /** What `GET /records` pages through. A number makes that many, as `{id, amount}`. */
  records?: number | unknown[];
  /** Every request of this number to the API is answered 429, with `Retry-After: 0`. */
  throttleEvery?: number;
}

type Reply = [status: number, body: unknown, headers?: Record<string, string>];

let rsa: { publicKey: KeyObject; privateKey: KeyObject } | undefined;
const accountKeys = () => (rsa ??= generateKeyPairSync("rsa", { modulusLength: 2048 }));

/** Every credential has the word "planted" in it, so that a test can search for a leak. */
const newCredential = (kind: string) => `planted-${kind}-${randomBytes(12).toString("hex")}`;

export class OAuthApi {
  url = "";
  clientSecret = newCredential("client+secret");
  /** Where it accepts the client's secret. */
  clientAuth: "basic" | "form" = "basic";
  expiresIn = 3600;
  /** Awaited before each token request is answered. It may answer in the provider's place. */
  beforeToken: (() => Promise<Reply | void> | Reply | void) | undefined;
  /** The form of each request that got a token, with the claims of its assertion. */
  readonly grants: Record<string, any>[] = [];
  /** Requests to the API, and how many of them were answered 429. */
  requests = 0;
  throttled = 0;
  /** Each works once. The use of any other revokes it. */
  private refreshToken: string | undefined;
  private readonly accessTokens = new Set<string>();
  private readonly records: unknown[];

  constructor(private readonly options: OAuthApiOptions) {
    const { records = 0 } = options;
    this.records = Array.isArray(records)
      ? records
      : Array.from({ length: records }, (_, index) => ({
          id: index + 1,
          amount: ((((index + 1) * 7919) % 100_000) / 100).toFixed(2),
        }));
  }

  /** For `PUT /admin/connections/{name}`. */
  get settings() {
    const token_url = `${this.url}/token`;
    const auth = { type: "oauth2", token_url, client_id: CLIENT_ID, scope: "records.read" };
    return { kind: "http", base_url: `${this.url}/v1`, test_path: "/me", auth };
  }

  /** The connection's secret for each grant. */
  get secrets() {
    return {
      client: this.clientSecret,
      /** Begins a new grant. */
      refresh: () =>
        JSON.stringify({ client_secret: this.clientSecret, refresh_token: this.newRefreshToken() }),
      keyFile: () => {
        const private_key = accountKeys().privateKey.export({ type: "pkcs8", format: "pem" });
        const account = { type: "service_account", client_email: ACCOUNT, private_key_id: "k1" };
        return JSON.stringify({ ...account, private_key, token_uri: `${this.url}/token` }, null, 2);
      },
    };
  }

  newRefreshToken(): string {
    return (this.refreshToken = newCredential("refresh"));
  }

  revokeAccessTokens(): void {
    this.accessTokens.clear();
  }

  async answer(req: http.IncomingMessage): Promise<Reply> {
    const { pathname, searchParams } = new URL(req.url!, this.url);
    const body = await text(req);
    const { authorization = "" } = req.headers;
    if (pathname === "/token") {
      const form = Object.fromEntries(new URLSearchParams(body));
      return (await this.beforeToken?.()) ?? this.grant(form, authorization);
    }
    if (!this.accessTokens.has(authorization.replace("Bearer ", ""))) return [401, {}];
    if (++this.requests % (this.options.throttleEvery ?? Infinity) === 0) {
      this.throttled++;
      return [429, {}, { "retry-after": "0" }];
    }
    if (pathname === "/v1/me") return [200, { authorization, body }];
    if (pathname !== "/v1/records") return [404, {}];
    const page = Number(searchParams.get("page") ?? 1);
    const size = Number(searchParams.get("per_page") ?? 500);
    const items = this.records.slice((page - 1) * size, page * size);
    return [200, { items, next_page: page * size < this.records.length ? page + 1 : null }];
  }

  private async grant(form: Record<string, any>, authorization: string): Promise<Reply> {
    let refresh_token: string | undefined;
    if (form.grant_type === "urn:ietf:params:oauth:grant-type:jwt-bearer") {
      const expected = { issuer: ACCOUNT, audience: `${this.url}/token`, maxTokenAge: 3600 };
      const verified = await jwtVerify(form.assertion, accountKeys().publicKey, expected).catch(
        () => undefined,
      );
      if (!verified) return [400, { error: "invalid_grant", error_description: form.assertion }];
      Object.assign(form, { claims: verified.payload, header: verified.protectedHeader });
    } else {
      const [id, secret] =
        this.clientAuth === "form"
          ? [form.client_id, form.client_secret]
          : atob(authorization.replace("Basic ", "")).split(":").map(decodeURIComponent);
      if (id !== CLIENT_ID || secret !== this.clientSecret) {
        return [401, { error: "invalid_client", error_description: form.client_secret }];
      }
      if (form.scope !== "records.read") return [400, { error: "invalid_scope" }];
      if (form.grant_type === "refresh_token") {
        const isCurrent = form.refresh_token === this.refreshToken;
        this.refreshToken = undefined;
        if (!isCurrent)
          return [400, { error: "invalid_grant", error_description: form.refresh_token }];
        refresh_token = this.newRefreshToken();
      } else if (form.grant_type !== "client_credentials") {
        return [400, { error: "unsupported_grant_type" }];
      }
    }
    const access_token = newCredential("access");
    this.accessTokens.add(access_token);
    this.grants.push(form);
    return [200, { access_token, token_type: "Bearer", expires_in: this.expiresIn, refresh_token }];
  }
}

/** It stops when the test file ends. */
export async function startOAuthApi(options: OAuthApiOptions = {}): Promise<OAuthApi> {
  const api = new OAuthApi(options);
  const server = http.createServer(async (req, res) => {
    const [status, body, headers] = await api.answer(req);
    res.writeHead(status, { "content-type": "application/json", ...headers });
    res.end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  afterFile(() => server.close().closeAllConnections());
  api.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return api;
}
