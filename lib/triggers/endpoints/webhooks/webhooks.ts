import type { SecretStore } from "@/lib/access/secrets/secret-store";
import type { Clock } from "@/lib/kernel/base/clock";
import type { Core } from "@/lib/kernel/core";
import type { HttpRequest, HttpResponse } from "@/lib/kernel/http/records";
import { Refusal } from "@/lib/scripts/activity/refusal";
import type { SignatureSettings } from "../binding";
import { META_TOKEN, metaHandshake } from "./handshakes";
import type { Delivery } from "./scheme";
import { type SecretValues, sign, signatureCheck } from "./signatures";

type Head = Pick<HttpRequest, "method" | "path" | "query" | "headers">;

interface Parts {
  secrets: SecretStore;
  clock: Clock;
  baseUrl: Core["baseUrl"];
}

/** The secret that holds the verify token, when the request is Meta's handshake. */
function verifyTokenFor(settings: SignatureSettings, { method }: Head): string | undefined {
  const isRead = method === "GET" || method === "HEAD";
  return settings.scheme === "meta" && isRead ? settings.verify_secret_name : undefined;
}

/** Checks and makes senders' signatures with the stored secrets. */
export class Webhooks {
  constructor(private readonly parts: Parts) {}

  /** Gives the check of the body, which throws a `Refusal`, or answers a handshake, or does neither. */
  async screen(
    settings: SignatureSettings,
    request: Head,
    fromConsole: boolean,
  ): Promise<(body: Buffer) => HttpResponse | undefined> {
    const verifyToken = verifyTokenFor(settings, request);
    const values = await this.valuesOf(verifyToken ?? settings.secret_name);
    if (verifyToken) {
      const answer = metaHandshake(request.query, values);
      return () => answer;
    }
    const check = signatureCheck(settings, values, request.headers, fromConsole);
    return (body) => check(this.delivery(request, body), this.parts.clock.now());
  }

  /** The request as the real sender would make it. */
  async signed(settings: SignatureSettings, request: Head, body: Buffer): Promise<Head> {
    const verifyToken = verifyTokenFor(settings, request);
    const [secret] = await this.valuesOf(verifyToken ?? settings.secret_name);
    if (verifyToken) {
      // It comes last, so that a token which was typed is the one that is checked.
      return { ...request, query: `${request.query}&${META_TOKEN}=${encodeURIComponent(secret)}` };
    }
    const added = sign(settings, secret, this.delivery(request, body), this.parts.clock.now());
    return { ...request, query: added.query, headers: { ...request.headers, ...added.headers } };
  }

  private delivery(request: Head, body: Buffer): Delivery {
    const { path, query, headers } = request;
    return { path, query, headers, body, baseUrl: this.parts.baseUrl(request) };
  }

  private async valuesOf(name: string): Promise<SecretValues> {
    const secret = await this.parts.secrets.read(name, "webhook");
    if (!secret.ok) throw new Refusal("signature_unavailable", secret.problem);
    return secret.previous === undefined ? [secret.value] : [secret.value, secret.previous];
  }
}
