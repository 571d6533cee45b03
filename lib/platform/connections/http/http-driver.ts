import { Agent, type Dispatcher, request } from "undici";
import { PorticoError } from "@/lib/kernel/base/errors";
import { type StopSignal, toAbortSignal } from "@/lib/kernel/base/stop-signal";
import { type HttpAnswer, type HttpCall, type HttpDriver, isReadMethod } from "../driver";
import { SecretMask, type SentAs } from "../masking";
import type { SettingsOf } from "../schemas";
import { CONNECT_TIMEOUT_MS, tlsOptions } from "../tls";
import { BaseUrl } from "./base-url";
import { readAnswer } from "./read-answer";

const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];

/** These would send a request elsewhere than its address says, or change how it is framed. */
const RESERVED_HEADERS =
  /^(host|content-length|transfer-encoding|connection|keep-alive|upgrade|expect|te|accept-encoding|proxy-.*|x-forwarded-host|x-(original|rewrite)-url)$/;
/** Many frameworks obey these, which would turn a read into a write. */
const METHOD_OVERRIDES = /^x-(http-method(-override)?|method-override)$/;

interface Credential {
  headers: Record<string, string>;
  query?: [string, string];
  sentAs?: SentAs;
}

function credentialOf(auth: SettingsOf<"http">["auth"], secret: string | undefined): Credential {
  if (secret === undefined) return { headers: {} };
  switch (auth.type) {
    case "bearer":
      return { headers: { authorization: `Bearer ${secret}` }, sentAs: { prefix: "Bearer " } };
    case "header":
      return { headers: { [auth.name.toLowerCase()]: auth.prefix + secret }, sentAs: auth };
    case "query":
      return { headers: {}, query: [auth.name, secret], sentAs: auth };
    case "basic": {
      const pair = `${auth.username}:${secret}`;
      const authorization = `Basic ${Buffer.from(pair).toString("base64")}`;
      return { headers: { authorization }, sentAs: auth };
    }
  }
}

function appendQuery(url: URL, pairs: [string, string][]): void {
  // Through `searchParams`, the query that the path came with would be written anew.
  const parts = [url.search.slice(1), new URLSearchParams(pairs).toString()];
  url.search = parts.filter(Boolean).join("&");
}

export class HttpClient implements HttpDriver {
  readonly family = "http";
  private readonly base: BaseUrl;
  private readonly agent: Agent;
  private readonly credential: Credential;
  private readonly fixedHeaders: Record<string, string>;
  private readonly mask: SecretMask;

  constructor(settings: SettingsOf<"http">, secret: string | undefined) {
    this.base = new BaseUrl(settings.base_url);
    this.agent = new Agent({
      connections: settings.pool_size,
      connect: { ...tlsOptions(settings.tls), timeout: CONNECT_TIMEOUT_MS },
      // Each call has a deadline of its own.
      headersTimeout: 0,
      bodyTimeout: 0,
    });
    this.credential = credentialOf(settings.auth, secret);
    this.mask = new SecretMask(secret === undefined ? [] : [secret], this.credential.sentAs);
    const own = Object.entries(settings.headers).map(([name, value]): [string, string] => [
      name.toLowerCase(),
      value,
    ]);
    this.fixedHeaders = { ...Object.fromEntries(own), ...this.credential.headers };
  }

  async request(call: HttpCall, signal: StopSignal): Promise<HttpAnswer> {
    this.checkHeaders(call);
    let url = this.base.resolve(call.path);
    appendQuery(url, call.query);
    let next = call;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await this.send(url, next, signal);
      const { location } = response.headers;
      if (!REDIRECTS.includes(response.statusCode) || typeof location !== "string") {
        return readAnswer(response, this.mask);
      }
      await response.body.dump();
      url = this.redirectTarget(location, url);
      next = afterRedirect(next, response.statusCode);
    }
    throw new Error(`It redirected more than ${MAX_REDIRECTS} times`);
  }

  async test(signal: StopSignal): Promise<string> {
    const call = { method: "GET", path: "", query: [], headers: {} };
    const { statusCode, body } = await this.send(this.base.resolve(""), call, signal);
    await body.dump();
    // Many APIs have nothing at their root, so a 404 is still an answer.
    if (statusCode === 401 || statusCode === 403 || statusCode >= 500) {
      throw new Error(`The base URL answered ${statusCode}`);
    }
    return `The base URL answered ${statusCode}.`;
  }

  close(): void {
    void this.agent.close();
  }

  private checkHeaders({ headers, method }: HttpCall): void {
    for (const name of Object.keys(headers)) {
      const overridesRead = isReadMethod(method) && METHOD_OVERRIDES.test(name);
      if (
        RESERVED_HEADERS.test(name) ||
        overridesRead ||
        Object.hasOwn(this.credential.headers, name)
      ) {
        throw new PorticoError("invalid_input", `The header "${name}" is not the script's to set.`);
      }
    }
  }

  private send(url: URL, call: HttpCall, signal: StopSignal): Promise<Dispatcher.ResponseData> {
    const address = new URL(url);
    const { query } = this.credential;
    if (query) {
      if (address.searchParams.has(query[0])) address.searchParams.delete(query[0]);
      appendQuery(address, [query]);
    }
    return request(address, {
      dispatcher: this.agent,
      method: call.method,
      headers: { "user-agent": "Portico", ...call.headers, ...this.fixedHeaders },
      body: call.body,
      idempotent: isReadMethod(call.method),
      signal: toAbortSignal(signal),
    });
  }

  private redirectTarget(location: string, from: URL): URL {
    const target = URL.parse(location, from.href);
    if (target && this.base.contains(target)) return target;
    throw new PorticoError("forbidden", "The server redirected outside the connection's base URL.");
  }
}

/** As in a browser: 307 and 308 repeat the request, and the others turn a POST into a GET. */
function afterRedirect(call: HttpCall, status: number): HttpCall {
  const becomesGet =
    status === 303 ? call.method !== "HEAD" : status < 303 && call.method === "POST";
  if (!becomesGet) return call;
  const { "content-type": _, ...headers } = call.headers;
  return { ...call, method: "GET", headers, body: undefined };
}
