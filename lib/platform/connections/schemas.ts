import { X509Certificate } from "node:crypto";
import { z } from "zod";
import { scriptData, timestamp } from "@/lib/kernel/operations/schemas";
import { secretInput, secretName } from "@/lib/access/secrets/schemas";
import { GRANTS } from "./http/oauth-secret";

export const connectionName = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "Use up to 64 letters, digits, dots, hyphens or underscores");

function isCertificate(pem: string): boolean {
  try {
    return Boolean(new X509Certificate(pem));
  } catch {
    return false;
  }
}

const tls = z.strictObject({
  mode: z
    .enum(["verify", "unverified", "off"])
    .default("verify")
    .describe("`unverified` encrypts but accepts any certificate."),
  ca: z
    .string()
    .trim()
    .refine(isCertificate, "Paste a PEM certificate, from -----BEGIN CERTIFICATE-----")
    .nullable()
    .default(null)
    .describe("Trusted in place of the public authorities."),
});

const named = {
  name: connectionName,
  description: z.string().max(500).default(""),
  secret_name: secretName.nullable().default(null).describe("The secret with the credential."),
};

const common = {
  ...named,
  pool_size: z.int().min(1).max(100).default(10).describe("Connections on each replica."),
  timeout_seconds: z.int().min(1).max(3600).default(60).describe("The limit on one call."),
  tls: tls.prefault({}),
};

const host = z
  .string()
  .trim()
  .regex(/^[\w.:-]+$/, "Give the host's name or address alone, with no scheme or path");
const port = z.int().min(1).max(65_535);
const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "This is not a header's name");
const headerValue = z.string().regex(/^[\t\x20-\x7e]*$/, "Use one line of ASCII");

const sql = {
  host,
  database: z.string().min(1).max(128),
  username: z.string().min(1).max(128),
  default: z.boolean().default(false).describe("Used by a script that names no connection."),
};

const postgres = z.strictObject({
  kind: z.literal("postgres"),
  ...common,
  ...sql,
  port: port.default(5432),
});

const mysql = z.strictObject({
  kind: z.literal("mysql"),
  ...common,
  ...sql,
  port: port.default(3306),
});

const httpUrl = z.url({
  protocol: /^https?$/,
  error: "Give an http or https address",
  abort: true,
});
const optionalText = z.string().trim().min(1).max(1024).nullable().default(null);

const oauth2 = z.strictObject({
  type: z.literal("oauth2"),
  token_url: httpUrl.refine((text) => {
    const url = new URL(text);
    return !(url.username || url.password || url.hash);
  }, "Leave out the credentials and the fragment; a credential goes in a secret"),
  client_id: z.string().trim().max(1024).default("").describe("A Google key file has its own."),
  scope: z.string().trim().max(4096).default("").describe("Scopes, with spaces between them."),
  audience: optionalText.describe("The `audience` parameter, or an assertion's `aud`."),
  subject: optionalText.describe("The user whom an assertion acts for."),
});

const httpAuth = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("bearer") }),
  z.strictObject({ type: z.literal("basic"), username: z.string().max(256) }),
  z.strictObject({ type: z.literal("header"), name: headerName, prefix: headerValue.default("") }),
  z.strictObject({ type: z.literal("query"), name: z.string().min(1).max(128) }),
  z.strictObject({ type: z.literal("path") }),
  oauth2,
]);

const http = z.strictObject({
  kind: z.literal("http"),
  ...common,
  base_url: httpUrl.refine((text) => {
    const url = new URL(text);
    return !(url.username || url.password || url.search || url.hash);
  }, "Leave out the credentials, the query and the fragment; a credential goes in a secret"),
  auth: httpAuth.default({ type: "bearer" }).describe("How the secret is sent, if there is one."),
  headers: z.record(headerName, headerValue).default({}).describe("Sent with every request."),
  test_path: z.string().trim().max(2048).default("").describe("What a test GETs, such as `/me`."),
});

const smtp = z.strictObject({
  kind: z.literal("smtp"),
  ...common,
  host,
  port: port.default(587),
  implicit_tls: z
    .boolean()
    .nullable()
    .default(null)
    .describe("TLS from the first byte in place of STARTTLS. Default: on port 465."),
  username: z.string().min(1).max(256).nullable().default(null),
  from: z
    .string()
    .trim()
    .regex(/^([^<>\r\n]*<[^\s<>@]+@[^\s<>@]+>|[^\s<>@]+@[^\s<>@]+)$/, "Give an e-mail address"),
  allowed_recipients: z
    .array(z.string().regex(/^[^\s@]*@[^\s@]+$/, "Give an address, or @example.com for a domain"))
    .max(1000)
    .nullable()
    .default(null)
    .describe("Addresses, or `@example.com` for a domain. `null` allows any recipient."),
  notices: z.boolean().default(false).describe("Sends Portico's own alerts and questions."),
});

const signer = z.strictObject({
  kind: z.literal("signer"),
  ...named,
  algorithm: z.enum(["HMAC-SHA256", "RS256", "ES256", "Ed25519"]).default("HMAC-SHA256"),
  key_encoding: z
    .enum(["text", "base64", "hex"])
    .default("text")
    .describe("How an HMAC key is written."),
  key_id: optionalText.describe("The `kid` in a JWT's header."),
});

export const connectionInput = z.discriminatedUnion("kind", [postgres, mysql, http, smtp, signer]);

const status = {
  updated_at: timestamp,
  problems: z.array(z.string()).describe("Why it cannot be used as it is set up."),
  grant: z
    .enum(GRANTS)
    .optional()
    .describe("How OAuth gets a token, which follows from the secret."),
};

const sentBack = {
  ...z.object(status).partial().shape,
  secret: secretInput.shape.value.describe(
    "The password or key. It is stored under `secret_name`, by default the connection's name.",
  ),
};

/** The settings, or a whole connection as it was read, whose status is ignored. */
export const connectionUpdate = z.discriminatedUnion("kind", [
  postgres.extend(sentBack),
  mysql.extend(sentBack),
  http.extend(sentBack),
  smtp.extend(sentBack),
  signer.extend(sentBack),
]);

export const connectionView = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("local"),
    name: z.string(),
    description: z.string(),
    default: z.boolean(),
    problems: status.problems,
  }),
  postgres.extend(status),
  mysql.extend(status),
  http.extend(status),
  smtp.extend(status),
  signer.extend(status),
]);

export const testOutcome = z.object({
  ok: z.boolean(),
  partly: z.boolean().optional().describe("The server answered, but did not check the credential."),
  message: z.string(),
  field: z.string().optional().describe("The setting to change, such as `tls.mode` or `secret`."),
  duration_ms: z.number(),
});

export const tableView = z.object({
  schema: z.string(),
  name: z.string(),
  columns: z.array(z.object({ name: z.string(), type: z.string(), nullable: z.boolean() })),
});

export const consoleInput = z.strictObject({
  name: connectionName,
  sql: z.string().min(1),
  params: scriptData.optional().describe("The values of the `:name` parameters."),
  write: z.boolean().default(false).describe("Without it, the statement runs read-only."),
});

const consoleTable = z.object({
  columns: z.array(z.string()),
  rows: z.array(z.array(z.string().nullable())).describe("Cells as text, so that none is rounded."),
  non_finite: z
    .array(z.array(z.number()))
    .optional()
    .describe(
      "The `[row, column]` of each NaN or infinity, to tell it from text that reads alike.",
    ),
  row_count: z.number(),
});

export const consoleResult = consoleTable.extend({
  results: z.array(consoleTable).optional().describe("Each result, if a procedure gave several."),
  duration_ms: z.number(),
});

export type ConnectionSettings = z.output<typeof connectionInput>;
export type SettingsOf<Kind> = Extract<ConnectionSettings, { kind: Kind }>;
export type OAuthSettings = z.output<typeof oauth2>;
export type TlsSettings = z.output<typeof tls>;
export type ConnectionView = z.output<typeof connectionView>;
export type TestOutcome = z.output<typeof testOutcome>;
export type TableView = z.output<typeof tableView>;

export function usesOAuth(settings: ConnectionSettings): boolean {
  return settings.kind === "http" && settings.auth.type === "oauth2";
}
