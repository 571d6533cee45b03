import { z } from "zod";
import type { Actor } from "@/lib/kernel/base/actor";
import { origin } from "@/lib/kernel/http/origins";
import { timestamp } from "@/lib/kernel/operations/schemas";
import { HANDLER, httpMethod, pathTemplate, roleNames, routeList } from "./route-settings";
import { SENDER_NAMES } from "./webhooks/senders";

const MIB = 1024 * 1024;
const HIGHEST_RATE_LIMIT = 100_000_000;

export const ENDPOINT_NAME = /^[a-z0-9_-]{1,64}$/;

/** A header's name, as RFC 9110 defines a token. */
export const HEADER_NAME = /^[!#$%&'*+.^_`|~0-9A-Za-z-]+$/;

const secretName = z.string().min(1).max(200);

const signature = z.discriminatedUnion("scheme", [
  z.strictObject({
    scheme: z.enum(SENDER_NAMES).exclude(["meta", "hmac"]),
    secret_name: secretName,
  }),
  z.strictObject({
    scheme: z.literal("meta"),
    secret_name: secretName,
    verify_secret_name: secretName.describe("The secret that holds the handshake's verify token"),
  }),
  z.strictObject({
    scheme: z.literal("hmac"),
    secret_name: secretName,
    header: z.string().regex(HEADER_NAME, "Give a header's name, such as X-Signature"),
    encoding: z.enum(["hex", "base64"]).default("hex"),
    prefix: z.string().max(100).default(""),
  }),
]);

export type SignatureSettings = z.output<typeof signature>;

const perMinute = z.int().min(1).max(HIGHEST_RATE_LIMIT);

/** What an administrator sets. */
export const bindingFields = z.object({
  endpoint: z
    .string()
    .regex(ENDPOINT_NAME, "Use up to 64 lowercase letters, digits, hyphens and underscores")
    .describe("The name in /endpoints/{name}, unique across the deployment"),
  methods: z
    .array(httpMethod)
    .overwrite((methods) => [...new Set(methods)])
    .default(["GET"])
    .describe("HEAD is answered wherever GET is"),
  path: pathTemplate.default("").describe("The template under the name, such as /{id}/items/{n}"),
  routes: routeList
    .nullable()
    .default(null)
    .describe(
      "In place of methods and path: each is {method, path, function?, allowed_roles?, query_schema?, body_schema?, response_schema?}",
    ),
  auth_mode: z.enum(["signed_in", "public", "signature"]),
  allowed_roles: roleNames
    .nullable()
    .default(null)
    .describe("On a signed_in endpoint, the roles that may call; with none listed, any user may"),
  open_reads: z
    .boolean()
    .default(false)
    .describe("On a public endpoint, GET and HEAD need no bot check"),
  signature: signature.nullable().default(null).describe("How a webhook's sender signs it"),
  timeout_seconds: z.number().positive().max(60).default(10),
  max_memory_bytes: z
    .int()
    .min(MIB)
    .max(512 * MIB)
    .default(64 * MIB),
  max_body_bytes: z
    .int()
    .min(0)
    .max(10 * MIB)
    .default(MIB),
  allowed_origins: z
    .array(origin)
    .max(100)
    .default([])
    .describe("Browser origins that a cross-origin request may come from"),
  rate_limit: perMinute.default(600).describe("Requests a minute on each replica"),
  caller_rate_limit: perMinute
    .default(120)
    .describe("One signed-in caller's requests a minute on each replica"),
  capture_failures: z.boolean().default(true).describe("Whether a kept failure holds its request"),
  history_days: z
    .int()
    .min(0)
    .max(30)
    .default(0)
    .describe("For how many days requests are kept with their answers, to search and compare"),
});

export type BindingFields = z.output<typeof bindingFields>;

export const bindingSchema = bindingFields.extend({
  enabled: z.boolean(),
  script_id: z.string(),
  script_name: z.string(),
  project: z.string(),
  url: z.string().describe("The endpoint's address, without the path template"),
  updated_at: timestamp,
});

export type BindingView = z.output<typeof bindingSchema>;

export interface Binding extends BindingFields {
  scriptId: string;
  enabled: boolean;
  updatedAt: Date;
}

/** A binding with routes has no methods of its own, though `methods` has a default. */
export function withoutDefaultMethod<Fields extends BindingFields>(fields: Fields): Fields {
  return fields.routes && fields.methods.join() === "GET" ? { ...fields, methods: [] } : fields;
}

/** The functions that its requests call. */
export function functionsOf({ routes }: BindingFields): string[] {
  return routes ? [...new Set(routes.map((route) => route.function))] : [HANDLER];
}

export function holdsOneOf(roles: readonly string[] | null | undefined, actor: Actor): boolean {
  return !roles?.length || roles.some((role) => actor.roles.includes(role));
}

export function holdsAllowedRole({ allowed_roles }: Binding, actor: Actor): boolean {
  return holdsOneOf(allowed_roles, actor);
}

/** For a request to a public endpoint. */
export function needsBotCheck({ open_reads }: Binding, method: string): boolean {
  return !(open_reads && (method === "GET" || method === "HEAD"));
}
