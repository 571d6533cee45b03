import { z } from "zod";
import { type Environment, readEnvironment } from "@/lib/kernel/base/environment";
import { StartError } from "@/lib/kernel/base/errors";
import { emailField, passwordField } from "./fields";
import type { FirstAdministrator } from "./first-run";

export interface OidcSettings {
  issuer: string;
  clientId: string;
  clientSecret: string | undefined;
  emailClaim: string;
  rolesClaim: string | undefined;
  scopes: string;
}

export function readOidcSettings(env: Environment): OidcSettings | undefined {
  const values = readEnvironment(env, {
    PORTICO_OIDC_ISSUER: z
      .url({ protocol: /^https?$/, error: "must be an http or https address" })
      .optional(),
    PORTICO_OIDC_CLIENT_ID: z.string().optional(),
    PORTICO_OIDC_CLIENT_SECRET: z.string().optional(),
    PORTICO_OIDC_EMAIL_CLAIM: z.string().optional(),
    PORTICO_OIDC_ROLES_CLAIM: z.string().optional(),
    PORTICO_OIDC_SCOPES: z.string().optional(),
  });
  if (Object.values(values).every((value) => value === undefined)) return undefined;
  const { PORTICO_OIDC_ISSUER: issuer, PORTICO_OIDC_CLIENT_ID: clientId } = values;
  if (!issuer) throw new StartError("PORTICO_OIDC_ISSUER: required for single sign-on");
  if (!clientId) throw new StartError("PORTICO_OIDC_CLIENT_ID: required for single sign-on");
  return {
    issuer: issuer.replace(/\/$/, ""),
    clientId,
    clientSecret: values.PORTICO_OIDC_CLIENT_SECRET,
    emailClaim: values.PORTICO_OIDC_EMAIL_CLAIM ?? "email",
    rolesClaim: values.PORTICO_OIDC_ROLES_CLAIM,
    scopes: values.PORTICO_OIDC_SCOPES ?? "openid email profile",
  };
}

export function readFirstAdministrator(env: Environment): FirstAdministrator | undefined {
  const {
    PORTICO_ADMIN_EMAIL: email,
    PORTICO_ADMIN_PASSWORD: password,
    PORTICO_ADMIN_API_KEY: apiKey,
  } = readEnvironment(env, {
    PORTICO_ADMIN_EMAIL: emailField.optional(),
    PORTICO_ADMIN_PASSWORD: passwordField.optional(),
    // A header cannot carry the blanks around a key, such as the newline that ends a file.
    PORTICO_ADMIN_API_KEY: z.string().trim().min(32, "must have at least 32 characters").optional(),
  });
  if (!email && !password && !apiKey) return undefined;
  if (!email) {
    throw new StartError("PORTICO_ADMIN_EMAIL: required with the administrator's password or key");
  }
  if (!password && !apiKey && !env.PORTICO_OIDC_ISSUER) {
    throw new StartError("PORTICO_ADMIN_PASSWORD: required with PORTICO_ADMIN_EMAIL");
  }
  return { email, password, apiKey };
}
