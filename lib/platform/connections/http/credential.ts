import { SecretMask } from "../masking";
import type { SettingsOf } from "../schemas";

type Auth = SettingsOf<"http">["auth"];

/** A secret or an access token, as a request carries it. */
export interface Credential {
  value?: string;
  headers: Record<string, string>;
  query?: [string, string];
  mask: SecretMask;
}

export const NO_CREDENTIAL: Credential = { headers: {}, mask: new SecretMask([]) };

/** The header that carries the credential, in lower case. */
export function credentialHeader(auth: Auth): string | undefined {
  if (auth.type === "query" || auth.type === "path") return undefined;
  return auth.type === "header" ? auth.name.toLowerCase() : "authorization";
}

/** `others` are masked too, though they are not sent. */
export function credentialOf(auth: Auth, value: string, others: string[] = []): Credential {
  const secrets = [value, ...others];
  switch (auth.type) {
    case "bearer":
    case "oauth2": {
      const mask = new SecretMask(secrets, { prefix: "Bearer " });
      return { value, headers: { authorization: `Bearer ${value}` }, mask };
    }
    case "header": {
      const headers = { [auth.name.toLowerCase()]: auth.prefix + value };
      return { value, headers, mask: new SecretMask(secrets, auth) };
    }
    case "query":
      return { value, headers: {}, query: [auth.name, value], mask: new SecretMask(secrets, auth) };
    case "path":
      return { value, headers: {}, mask: new SecretMask(secrets) };
    case "basic": {
      const authorization = `Basic ${Buffer.from(`${auth.username}:${value}`).toString("base64")}`;
      return { value, headers: { authorization }, mask: new SecretMask(secrets, auth) };
    }
  }
}
