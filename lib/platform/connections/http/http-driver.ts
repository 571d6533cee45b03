import { type Dispatcher, request } from "undici";
import { toAbortSignal, type StopSignal } from "@/lib/kernel/base/stop-signal";
import {
  type HttpAnswer,
  type HttpCall,
  type HttpDriver,
  isReadMethod,
  type Proof,
} from "../driver";
import type { DriverParts } from "../drivers";
import type { SettingsOf } from "../schemas";
import { SettingError } from "../setting-error";
import { createAgent } from "./agent";
import { BaseUrl } from "./base-url";
import { type Credential, credentialHeader, credentialOf, NO_CREDENTIAL } from "./credential";
import { judgeTest } from "./judge-test";
import { OAuthTokens } from "./oauth-tokens";
import { readAnswer } from "./read-answer";
import { RedirectCookies } from "./redirect-cookies";
import { requestHeaders } from "./request-headers";

const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];

/** One request of a call, which redirects can make several. */
interface Hop extends Pick<HttpCall, "method" | "headers" | "body"> {
  url: URL;
  cookies: RedirectCookies;
}

/** The query that the address came with stays as it was written, less the parameter `replaced`. */
function withQuery(url: URL, pairs: [string, string][], replaced?: string): URL {
  const written = url.search
    .slice(1)
    .split("&")
    .filter((part) => replaced === undefined || !new URLSearchParams(part).has(replaced));
  // Only forms agree that `+` is a space. OData, for one, does not.
  const added = new URLSearchParams(pairs).toString().replaceAll("+", "%20");
  const address = new URL(url);
  address.search = [written.join("&"), added].filter(Boolean).join("&");
  return address;
}

export class HttpClient implements HttpDriver {
  readonly family = "http";
  private readonly base: BaseUrl;
  private readonly agent: Dispatcher;
  private readonly fixedHeaders: Record<string, string>;
  private readonly oauth: OAuthTokens | undefined;
  /** With OAuth, it is that of the latest token. */
  private credential = NO_CREDENTIAL;

  constructor(
    private readonly settings: SettingsOf<"http">,
    private readonly secret: string | undefined,
    { env, tokens, clock }: DriverParts,
  ) {
    const { auth, secret_name: secretName } = settings;
    this.base = new BaseUrl(settings.base_url);
    this.agent = createAgent(settings, env);
    this.fixedHeaders = Object.fromEntries(
      Object.entries(settings.headers).map(([name, value]) => [name.toLowerCase(), value]),
    );
    if (secret === undefined || secretName === null) return;
    if (auth.type === "oauth2") {
      this.oauth = new OAuthTokens(auth, { secretName, secret, agent: this.agent, tokens, clock });
    } else if (auth.type === "path") {
      const address = this.base.resolve(secret);
      this.credential = credentialOf(auth, secret, [this.base.restOf(address)]);
      this.base = new BaseUrl(address.href);
    } else {
      this.credential = credentialOf(auth, secret);
    }
  }

  async request(call: HttpCall, signal: StopSignal): Promise<HttpAnswer> {
    let hop = this.firstHop(call);
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const [response, { mask }] = await this.sendSignedIn(hop, signal);
      const { statusCode, headers } = response;
      const target = redirectTarget(response, hop.url);
      hop.cookies.take(headers["set-cookie"], hop.url);
      if (!target || !this.base.contains(target)) {
        if (hop.cookies.received.length > 0) headers["set-cookie"] = hop.cookies.received;
        return readAnswer(response, mask);
      }
      await response.body.dump();
      hop = afterRedirect({ ...hop, url: target }, statusCode);
    }
    throw new Error(`It redirected more than ${MAX_REDIRECTS} times`);
  }

  async test(signal: StopSignal): Promise<Proof> {
    await this.oauth?.prove();
    const signedIn = await this.currentCredential();
    const path = this.settings.test_path;
    const first = this.firstHop({ method: "GET", path, query: [], headers: {} });
    const look = async (credential: Credential, hop = first): Promise<number> => {
      const response = await this.send(hop, credential, signal);
      await response.body.dump();
      const target = redirectTarget(response, hop.url);
      // Any other redirect may lead to a login page, which answers 200.
      const addsSlash =
        target?.origin === hop.url.origin && target.pathname === `${first.url.pathname}/`;
      return addsSlash && hop === first
        ? look(credential, { ...hop, url: target })
        : response.statusCode;
    };
    return judgeTest(this.settings, await look(signedIn), () => look(NO_CREDENTIAL));
  }

  close(): void {
    void this.agent.close();
  }

  private firstHop(call: HttpCall): Hop {
    const taken = this.secret === undefined ? undefined : credentialHeader(this.settings.auth);
    const headers = requestHeaders(call, this.fixedHeaders, taken);
    const url = withQuery(this.base.resolve(call.path), call.query);
    return { method: call.method, body: call.body, headers, url, cookies: new RedirectCookies() };
  }

  private async currentCredential(refused?: string): Promise<Credential> {
    const { auth } = this.settings;
    if (auth.type !== "oauth2") return this.credential;
    if (!this.oauth) throw new SettingError("secret", "Enter the client secret or the key.");
    const token = await this.oauth.get(refused);
    if (token !== this.credential.value) {
      const others = [this.credential.value ?? "", ...this.oauth.credentials];
      this.credential = credentialOf(auth, token, others);
    }
    return this.credential;
  }

  /** A token can be revoked before its time. A 401 says that nothing was done, so a write goes again too. */
  private async sendSignedIn(
    hop: Hop,
    signal: StopSignal,
  ): Promise<[Dispatcher.ResponseData, Credential]> {
    const credential = await this.currentCredential();
    const response = await this.send(hop, credential, signal);
    if (response.statusCode !== 401 || !this.oauth) return [response, credential];
    await response.body.dump();
    const renewed = await this.currentCredential(credential.value);
    return [await this.send(hop, renewed, signal), renewed];
  }

  private send(
    { url, method, headers, body, cookies }: Hop,
    { query, headers: signIn }: Credential,
    signal: StopSignal,
  ): Promise<Dispatcher.ResponseData> {
    signal.throwIfAborted();
    return request(query ? withQuery(url, [query], query[0]) : url, {
      dispatcher: this.agent,
      method,
      headers: cookies.addTo({ ...headers, ...signIn }, url),
      body,
      idempotent: isReadMethod(method),
      signal: toAbortSignal(signal),
    });
  }
}

function redirectTarget({ statusCode, headers }: Dispatcher.ResponseData, from: URL): URL | null {
  const { location } = headers;
  const redirects = REDIRECTS.includes(statusCode) && typeof location === "string";
  return redirects ? URL.parse(location, from.href) : null;
}

/** As in a browser: 307 and 308 repeat the request, and the others turn a POST into a GET. */
function afterRedirect(hop: Hop, status: number): Hop {
  const becomesGet = status === 303 ? hop.method !== "HEAD" : status < 303 && hop.method === "POST";
  if (!becomesGet) return hop;
  const { "content-type": _, ...headers } = hop.headers;
  return { ...hop, method: "GET", headers, body: undefined };
}
