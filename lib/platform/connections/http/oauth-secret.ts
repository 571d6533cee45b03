import { z } from "zod";
import { invalidField } from "@/lib/kernel/base/errors";

/** The names are those of Google's files, so that one can be pasted as it is. */
const fields = z.object({
  client_secret: z.string().trim().optional(),
  refresh_token: z.string().trim().optional(),
  private_key: z.string().optional(),
  private_key_id: z.string().optional(),
  client_email: z.string().optional(),
});

export type OAuthSecret = z.output<typeof fields>;

export const GRANTS = ["client_credentials", "refresh_token", "jwt_bearer"] as const;

function isJsonObject(secret: string): boolean {
  return /^\s*\{\s*"/.test(secret);
}

/** A secret is a client secret, a PEM key, or a JSON object. */
export function parseOAuthSecret(secret: string): OAuthSecret {
  if (!isJsonObject(secret)) {
    return secret.includes("-----BEGIN") ? { private_key: secret } : { client_secret: secret };
  }
  let parsed: OAuthSecret = {};
  try {
    parsed = fields.parse(JSON.parse(secret.trim()));
  } catch {
    // The parser's message would quote the secret.
  }
  if (parsed.client_secret || parsed.refresh_token || parsed.private_key) return parsed;
  const wanted = "client_secret, refresh_token or private_key";
  throw invalidField("secret", `Give a whole JSON object that has ${wanted}.`);
}

export function grantOf(secret: OAuthSecret): (typeof GRANTS)[number] {
  if (secret.private_key) return "jwt_bearer";
  return secret.refresh_token ? "refresh_token" : "client_credentials";
}

/** A client secret and a refresh token expire apart, so JSON with one keeps the stored other. */
export function mergeOAuthSecret(given: string, stored: string | undefined): string {
  const next = parseOAuthSecret(given);
  if (stored === undefined || !isJsonObject(given) || next.private_key) return given;
  try {
    const { client_secret, refresh_token } = parseOAuthSecret(stored);
    return JSON.stringify({ client_secret, refresh_token, ...next });
  } catch {
    return given;
  }
}
