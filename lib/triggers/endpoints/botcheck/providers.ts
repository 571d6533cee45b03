import { z } from "zod";
import { Refusal } from "@/lib/scripts/activity/refusal";
import { type Environment, readEnvironment } from "@/lib/kernel/base/environment";
import { messageOf } from "@/lib/kernel/base/errors";

const VERIFY_DEADLINE_MS = 5_000;

export type ProviderName = "turnstile" | "hcaptcha";

export interface Provider {
  title: string;
  verifyUrl: string;
  maxTokenLength: number;
  /** The error codes that blame the token. Any other is our fault or the provider's. */
  callerFaults: readonly string[];
  /** Whether it takes the site key, and then refuses a token that was made for another. */
  pinsSiteKey: boolean;
  /** What it gives as the `hostname` when it is too busy to say. */
  unknownHostname?: string;
}

const address = z.url({ protocol: /^https?$/, error: "must be an http or https address" });

/** Only the operator can move a verification address: whoever can, receives the secret key. */
export function readProviders(env: Environment): Record<ProviderName, Provider> {
  const urls = readEnvironment(env, {
    PORTICO_TURNSTILE_VERIFY_URL: address.default(
      "https://challenges.cloudflare.com/turnstile/v0/siteverify",
    ),
    PORTICO_HCAPTCHA_VERIFY_URL: address.default("https://api.hcaptcha.com/siteverify"),
  });
  const badToken = ["missing-input-response", "invalid-input-response"];
  return {
    turnstile: {
      title: "Turnstile",
      verifyUrl: urls.PORTICO_TURNSTILE_VERIFY_URL,
      maxTokenLength: 2048,
      callerFaults: [...badToken, "timeout-or-duplicate"],
      pinsSiteKey: false,
    },
    hcaptcha: {
      title: "hCaptcha",
      verifyUrl: urls.PORTICO_HCAPTCHA_VERIFY_URL,
      maxTokenLength: Infinity,
      callerFaults: [
        ...badToken,
        "expired-input-response",
        "already-seen-response",
        "invalid-or-already-seen-response",
      ],
      pinsSiteKey: true,
      unknownHostname: "not-provided",
    },
  };
}

const verdict = z.object({
  success: z.boolean(),
  hostname: z.string().nullish(),
  "error-codes": z.array(z.string()).nullish(),
});

/** Returns only when the provider plainly accepts the token, with the page's host if it names one. */
export async function verifyToken(
  provider: Provider,
  { secret, siteKey, token }: { secret: string; siteKey: string; token: string },
): Promise<string | undefined> {
  const unavailable = (what: string): Refusal =>
    new Refusal("bot_check_unavailable", `${provider.title} ${what}`.replaceAll(secret, "***"));

  const form = new URLSearchParams({ secret, response: token });
  if (provider.pinsSiteKey) form.set("sitekey", siteKey);
  const response = await fetch(provider.verifyUrl, {
    method: "POST",
    body: form,
    redirect: "error",
    signal: AbortSignal.timeout(VERIFY_DEADLINE_MS),
  }).catch((error: Error) => {
    throw unavailable(`could not be reached: ${messageOf(error.cause ?? error)}.`);
  });

  // A refusal's codes may come with a 4xx status, so the body is read whatever the status is.
  const { data } = verdict.safeParse(await response.json().catch(() => undefined));
  if (!data) throw unavailable(`answered ${response.status} with no verdict.`);
  if (data.success && response.ok) {
    return data.hostname === provider.unknownHostname ? undefined : (data.hostname ?? undefined);
  }
  const codes = data["error-codes"] ?? [];
  const reasons = codes.join(", ") || "no reason given";
  const blamesToken = codes.every((code) => provider.callerFaults.includes(code));
  if (data.success || response.status >= 500 || !blamesToken) {
    throw unavailable(`answered ${response.status}: ${reasons}.`);
  }
  throw new Refusal("provider_refused", `${provider.title} refused the token: ${reasons}.`);
}
