import { hash } from "node:crypto";
import type { Dispatcher } from "undici";
import type { Clock } from "@/lib/kernel/base/clock";
import type { OAuthSettings } from "../schemas";
import { type OAuthSecret, parseOAuthSecret } from "./oauth-secret";
import { TokenEndpoint } from "./token-request";
import type { AccessToken, KeptTokens, TokenStore } from "./token-store";

const RENEW_EARLY_SECONDS = 60;
/** For a provider that does not say. A token that ends sooner is renewed at its first 401. */
const ASSUMED_LIFE_SECONDS = 3600;
/** A replica may still be using the refresh token that an administrator has just replaced. */
const KEPT_GRANTS = 4;

interface OAuthParts {
  secretName: string;
  secret: string;
  agent: Dispatcher;
  tokens: TokenStore;
  clock: Clock;
}

/** One connection's access token: from memory, or else from the store, or else from the provider. */
export class OAuthTokens {
  private readonly secret: OAuthSecret;
  private readonly endpoint: TokenEndpoint;
  private readonly accessKey: string;
  private readonly refreshKey: string;
  private current: AccessToken | undefined;
  private renewing: Promise<AccessToken> | undefined;

  constructor(
    auth: OAuthSettings,
    private readonly parts: OAuthParts,
  ) {
    this.secret = parseOAuthSecret(parts.secret);
    this.endpoint = new TokenEndpoint(auth, parts.agent);
    this.accessKey = hash("sha256", JSON.stringify([auth, parts.secret]));
    this.refreshKey = hash("sha256", this.secret.refresh_token ?? "");
  }

  /** What an answer must not show, beside the access token. */
  get credentials(): string[] {
    return [this.secret.client_secret ?? "", this.secret.refresh_token ?? ""];
  }

  /** `refused` is a token to which the API has answered 401. */
  async get(refused?: string): Promise<string> {
    const serves = (token: AccessToken): boolean =>
      token.value !== refused && token.renewAt > this.parts.clock.now();
    if (this.current && serves(this.current)) return this.current.value;
    this.renewing ??= this.renew(serves).finally(() => (this.renewing = undefined));
    return (await this.renewing).value;
  }

  /** Asks the provider even if a token is at hand, which proves that the credential still works. */
  async prove(): Promise<void> {
    await this.renew(() => false);
  }

  private async renew(serves: (token: AccessToken) => boolean): Promise<AccessToken> {
    this.current = await this.parts.tokens.exclusively(this.parts.secretName, async (kept) => {
      const stored = kept.access[this.accessKey];
      return stored && serves(stored) ? { token: stored } : this.fetch(kept);
    });
    return this.current;
  }

  private async fetch(kept: KeptTokens): Promise<{ token: AccessToken; keep: KeptTokens }> {
    const { [this.refreshKey]: spent = this.secret.refresh_token, ...earlier } = kept.refresh;
    const now = this.parts.clock.now();
    const granted = await this.endpoint.ask({ ...this.secret, refresh_token: spent });
    const life = granted.expires_in ?? ASSUMED_LIFE_SECONDS;
    const renewAt = now + 1000 * Math.max(life - RENEW_EARLY_SECONDS, life / 2);
    const token = { value: granted.access_token, renewAt };

    const live = Object.entries(kept.access).filter(([, other]) => other.renewAt > now);
    const refresh = Object.entries(earlier);
    if (spent) refresh.push([this.refreshKey, granted.refresh_token ?? spent]);
    const keep = {
      access: { ...Object.fromEntries(live), [this.accessKey]: token },
      refresh: Object.fromEntries(refresh.slice(-KEPT_GRANTS)),
    };
    return { token, keep };
  }
}
