import { randomUUID } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export const SITE_KEY = "test-site-key";
export const PROVIDER_SECRET = "planted-provider-secret-5f0c1e7a";

type Override = (response: http.ServerResponse) => unknown;

/** Turnstile's and hCaptcha's verification services, on loopback. */
export class MockProvider {
  /** The form of each verification that was asked for. */
  readonly calls: Record<string, string>[] = [];
  /** Answers in place of the service while it is set. */
  override: Override | undefined;
  /** The variables that point Portico at it. */
  env: Record<string, string> = {};
  private readonly spentByToken = new Map<string, boolean>();
  private readonly hostnameByToken = new Map<string, string>();
  private readonly server = http.createServer(async (request, response) => {
    const form = Object.fromEntries(new URLSearchParams(await text(request)));
    this.calls.push(form);
    if (this.override) return void this.override(response);
    const code = this.errorCode(request, form);
    const status = code === "invalid-input-secret" ? 400 : 200;
    response.writeHead(status, { "content-type": "application/json" });
    response.end(
      JSON.stringify({
        success: !code,
        hostname: this.hostnameByToken.get(form.response),
        "error-codes": code ? [code] : [],
      }),
    );
  });

  async start(): Promise<this> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    const origin = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    this.env = {
      PORTICO_TURNSTILE_VERIFY_URL: `${origin}/turnstile`,
      PORTICO_HCAPTCHA_VERIFY_URL: `${origin}/hcaptcha`,
    };
    return this;
  }

  stop() {
    this.server.close();
    this.server.closeAllConnections();
  }

  /** What the widget would give a person, on a page of that host. */
  issueToken(hostname = "127.0.0.1"): string {
    const token = `token.${randomUUID()}`;
    this.spentByToken.set(token, false);
    this.hostnameByToken.set(token, hostname);
    return token;
  }

  private errorCode({ method, url, headers }: http.IncomingMessage, form: Record<string, string>) {
    const isForm = headers["content-type"]?.startsWith("application/x-www-form-urlencoded");
    if (method !== "POST" || !isForm) return "bad-request";
    if (form.secret !== PROVIDER_SECRET) return "invalid-input-secret";
    if (form.sitekey && form.sitekey !== SITE_KEY) return "sitekey-secret-mismatch";
    const spent = this.spentByToken.get(form.response);
    if (spent === undefined) return "invalid-input-response";
    if (spent) return url === "/turnstile" ? "timeout-or-duplicate" : "already-seen-response";
    this.spentByToken.set(form.response, true);
    return undefined;
  }
}

/** A provider's `api.js`, whose widget is one button that gives `token`. */
export function widgetScript(provider: "turnstile" | "hcaptcha", url: string, token: string) {
  const query = new URL(url).searchParams;
  if (query.get("render") !== "explicit") throw new Error(`${url} would render by itself`);
  return `
    window.${provider} = {
      render(element, { sitekey, callback, "error-callback": onError }) {
        const button = element.appendChild(document.createElement("button"));
        button.type = "button";
        button.textContent = "I am a person";
        button.onclick = () => sitekey === "${SITE_KEY}" ? callback("${token}") : onError("sitekey");
        return "widget-1";
      },
      remove() {},
    };
    window["${query.get("onload")}"]();`;
}
