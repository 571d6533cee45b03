import { X509Certificate } from "node:crypto";
import { z } from "zod";
import { scriptData, timestamp } from "@/lib/kernel/operations/schemas";
import { secretName } from "@/lib/access/secrets/schemas";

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

const common = {
  name: connectionName,
  description: z.string().max(500).default(""),
  secret_name: secretName.nullable().default(null).describe("The secret with the credential."),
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

const httpAuth = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("bearer") }),
  z.strictObject({ type: z.literal("basic"), username: z.string().max(256) }),
  z.strictObject({ type: z.literal("header"), name: headerName, prefix: headerValue.default("") }),
  z.strictObject({ type: z.literal("query"), name: z.string().min(1).max(128) }),
]);

const http = z.strictObject({
  kind: z.literal("http"),
  ...common,
  base_url: z
    .url({ protocol: /^https?$/, error: "Give an http or https address", abort: true })
    .refine((text) => {
      const url = new URL(text);
      return !(url.username || url.password || url.search || url.hash);
    }, "Leave out the credentials, the query and the fragment; a credential goes in a secret"),
  auth: httpAuth.default({ type: "bearer" }).describe("How the secret is sent, if there is one."),
  headers: z.record(headerName, headerValue).default({}).describe("Sent with every request."),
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

export const connectionInput = z.discriminatedUnion("kind", [postgres, mysql, http, smtp]);

const status = {
  updated_at: timestamp,
  problems: z.array(z.string()).describe("Why it cannot be used as it is set up."),
};

const sentBack = z.object(status).partial().shape;

/** The settings, or a whole connection as it was read, whose status is ignored. */
export const connectionUpdate = z.discriminatedUnion("kind", [
  postgres.extend(sentBack),
  mysql.extend(sentBack),
  http.extend(sentBack),
  smtp.extend(sentBack),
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
]);

export const testOutcome = z.object({
  ok: z.boolean(),
  message: z.string(),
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

export const consoleResult = z.object({
  columns: z.array(z.string()),
  rows: z.array(z.array(z.string().nullable())).describe("Cells as text, so that none is rounded."),
  row_count: z.number(),
  duration_ms: z.number(),
});

export type ConnectionSettings = z.output<typeof connectionInput>;
export type SettingsOf<Kind> = Extract<ConnectionSettings, { kind: Kind }>;
export type ConnectionView = z.output<typeof connectionView>;
export type TestOutcome = z.output<typeof testOutcome>;
export type TableView = z.output<typeof tableView>;
