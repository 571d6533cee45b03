import { randomUUID } from "node:crypto";
import { type Dispatcher, request } from "undici";
import { z } from "zod";
import { messageOf } from "@/lib/kernel/base/errors";
import { SecretMask } from "../masking";
import type { OAuthSettings } from "../schemas";
import { SettingError } from "../setting-error";
import { algorithmOf, readPrivateKey, signJwt } from "../signer/keys";
import type { OAuthSecret } from "./oauth-secret";
import { readBody } from "./read-answer";
import { isBusy } from "./retries";
import { TOKEN_REQUEST_SECONDS } from "./token-store";

const JWT_BEARER = "urn:ietf:params:oauth:grant-type:jwt-bearer";
/** Salesforce accepts no longer. */
const ASSERTION_SECONDS = 180;
const LONGEST_REASON = 300;

const granted = z.object({
  access_token: z.string().min(1),
  expires_in: z.coerce.number().positive().optional().catch(undefined),
  refresh_token: z.string().min(1).optional().catch(undefined),
});

const refused = z
  .object({ error: z.string(), error_description: z.string().optional().catch(undefined) })
  .catch({ error: "" });

export type Granted = z.output<typeof granted>;
type Fields = Record<string, string | null | undefined>;

interface TokenAnswer {
  status: number;
  retryAfter: string | undefined;
  json: unknown;
}

/** The provider gave no token. */
export class TokenRefusal extends SettingError {
  constructor(
    field: string,
    message: string,
    readonly answer?: Pick<TokenAnswer, "status" | "retryAfter">,
    options?: ErrorOptions,
  ) {
    super(field, message, options);
  }
}

function parseJson(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}

function mayDislikeHowTheClientSignedIn({ status, json }: TokenAnswer): boolean {
  const isAboutTheGrant = ["invalid_grant", "invalid_scope"].includes(refused.parse(json).error);
  return [200, 400, 401, 403].includes(status) && !isAboutTheGrant;
}

function blame(
  { status, json }: TokenAnswer,
  secret: OAuthSecret,
): [field: string, advice: string] {
  const { error } = refused.parse(json);
  if (isBusy(status) || status >= 500) return ["auth.token_url", "Try again later."];
  if (error === "invalid_scope") return ["auth.scope", "Check the scope."];
  if (!error && ![400, 401, 403].includes(status))
    return ["auth.token_url", "Check the token URL."];
  if (secret.private_key) return ["secret", "Check the key, the subject and the scope."];
  if (secret.refresh_token && error === "invalid_grant") {
    return ["secret", "The refresh token has expired or was revoked. Enter a new one."];
  }
  return ["secret", "Check the client ID and the client secret."];
}

/** Asks a provider for tokens, as RFC 6749 and RFC 7523 describe. */
export class TokenEndpoint {
  /** Some providers take the client's secret only as Basic authentication, and some only in the form. */
  private secretInForm = false;

  constructor(
    private readonly auth: OAuthSettings,
    private readonly agent: Dispatcher,
  ) {}

  async ask(secret: OAuthSecret): Promise<Granted> {
    const grant = await this.grantFields(secret);
    // No caller can cancel this: the provider may have spent the refresh token already.
    const signal = AbortSignal.timeout(TOKEN_REQUEST_SECONDS * 1000);
    const ways = secret.client_secret ? [this.secretInForm, !this.secretInForm] : [true];
    const refusals: TokenAnswer[] = [];
    for (const inForm of ways) {
      const answer = await this.post(grant, secret, inForm, signal);
      const tokens = granted.safeParse(answer.json);
      if (answer.status < 300 && tokens.success) {
        this.secretInForm = inForm;
        return tokens.data;
      }
      refusals.push(answer);
      if (!mayDislikeHowTheClientSignedIn(answer)) break;
    }
    throw this.refusal(refusals.at(-1) as TokenAnswer, secret, grant);
  }

  private async grantFields({ refresh_token, ...secret }: OAuthSecret): Promise<Fields> {
    const { client_id, scope, audience, subject, token_url } = this.auth;
    if (secret.private_key) {
      const key = readPrivateKey(secret.private_key);
      const iat = Math.floor(Date.now() / 1000);
      const claims = {
        iss: secret.client_email ?? client_id,
        sub: subject ?? undefined,
        aud: audience ?? token_url,
        scope: scope || undefined,
        iat,
        exp: iat + ASSERTION_SECONDS,
        jti: randomUUID(),
      };
      const header = { kid: secret.private_key_id };
      const assertion = await signJwt(JSON.stringify(claims), header, algorithmOf(key), key);
      return { grant_type: JWT_BEARER, assertion };
    }
    if (!client_id) throw new SettingError("auth.client_id", "Enter the client ID.");
    if (refresh_token) return { grant_type: "refresh_token", refresh_token, scope };
    return { grant_type: "client_credentials", scope, audience };
  }

  private async post(
    grant: Fields,
    { client_secret }: OAuthSecret,
    inForm: boolean,
    signal: AbortSignal,
  ): Promise<TokenAnswer> {
    const { client_id, token_url } = this.auth;
    const isAnonymous = grant.assertion && !client_secret;
    const fields = inForm && !isAnonymous ? { ...grant, client_id, client_secret } : grant;
    const form = Object.entries(fields).filter((pair): pair is [string, string] => !!pair[1]);
    const basic = btoa([client_id, client_secret ?? ""].map(encodeURIComponent).join(":"));
    try {
      const response = await request(token_url, {
        dispatcher: this.agent,
        method: "POST",
        headers: {
          "user-agent": "Portico",
          accept: "application/json",
          "content-type": "application/x-www-form-urlencoded",
          ...(!inForm && { authorization: `Basic ${basic}` }),
        },
        body: new URLSearchParams(form).toString(),
        signal,
      });
      const retryAfter = response.headers["retry-after"]?.toString();
      return { status: response.statusCode, retryAfter, json: parseJson(await readBody(response)) };
    } catch (cause) {
      const message = `The token URL cannot be reached: ${messageOf(cause)}`;
      throw new TokenRefusal("auth.token_url", message, undefined, { cause });
    }
  }

  private refusal(answer: TokenAnswer, secret: OAuthSecret, grant: Fields): TokenRefusal {
    const { error, error_description } = refused.parse(answer.json);
    const sent = [secret.client_secret, grant.refresh_token, grant.assertion];
    const reason = new SecretMask(sent.map((each) => each ?? ""))
      .text([error, error_description].filter(Boolean).join(": "))
      .slice(0, LONGEST_REASON);
    const [field, advice] = blame(answer, secret);
    const said = `${answer.status} ${reason ? `(${reason})` : "with no token"}`;
    const { status, retryAfter } = answer;
    return new TokenRefusal(field, `The token URL answered ${said}. ${advice}`, {
      status,
      retryAfter,
    });
  }
}
