import { type Actor, isAdmin } from "@/lib/kernel/base/actor";
import { porticoVersion } from "@/lib/kernel/base/paths";
import type { Script, Scripts } from "@/lib/scripts/types";
import { answeredMethods, type Binding, holdsAllowedRole, needsBotCheck } from "./binding";
import { HANDLER } from "./binding-store";
import { PathTemplate } from "./path-template";
import { META_TOKEN } from "./webhooks/handshakes";
import { signatureHeaders } from "./webhooks/signatures";

type Json = Record<string, unknown>;

const TEXT = { type: "string" };

const COMPONENTS = {
  securitySchemes: {
    bearer: { type: "http", scheme: "bearer", description: "A Portico API key" },
    apiKey: { type: "apiKey", in: "header", name: "X-API-Key" },
    botCheck: {
      type: "apiKey",
      in: "header",
      name: "X-Bot-Check",
      description:
        "What `PlatformBotCheck.answer(name)` of /botcheck/solver.js resolves with. A form may send it in a field of the same name",
    },
  },
  schemas: {
    Error: {
      type: "object",
      required: ["error"],
      properties: {
        error: {
          type: "object",
          required: ["code", "message"],
          properties: { code: TEXT, message: TEXT },
        },
      },
    },
  },
};

function refusal(description: string): Json {
  const schema = { $ref: "#/components/schemas/Error" };
  return { description, content: { "application/json": { schema } } };
}

/** What a caller must bring, and the answer to one who does not. */
function accessOf(binding: Binding, method: string): { security: Json[]; refusals: Json } {
  if (binding.auth_mode === "signed_in") {
    return {
      security: [{ bearer: [] }, { apiKey: [] }],
      refusals: { 401: refusal("No valid API key"), 403: refusal("The key may not call this") },
    };
  }
  if (isHandshake(binding, method)) {
    return { security: [], refusals: { 403: refusal("The verify token is wrong") } };
  }
  if (binding.auth_mode === "signature") {
    return { security: [], refusals: { 401: refusal("The signature is wrong or stale") } };
  }
  if (!needsBotCheck(binding, method)) return { security: [], refusals: {} };
  return { security: [{ botCheck: [] }], refusals: { 403: refusal("The bot check failed") } };
}

function isHandshake({ signature }: Binding, method: string): boolean {
  return signature?.scheme === "meta" && (method === "GET" || method === "HEAD");
}

function parametersOf(binding: Binding, method: string): Json[] {
  const { path, signature } = binding;
  const required = (place: string) => (name: string) => ({
    name,
    in: place,
    required: true,
    schema: TEXT,
  });
  const inPath = new PathTemplate(path).parameters.map(required("path"));
  if (isHandshake(binding, method)) {
    return [...inPath, ...[META_TOKEN, "hub.challenge"].map(required("query"))];
  }
  return [...inPath, ...(signature ? signatureHeaders(signature).map(required("header")) : [])];
}

function operationOf(binding: Binding, script: Script, method: string): Json {
  const doc = script.version.functions.find(({ name }) => name === HANDLER)?.doc;
  const handshake = isHandshake(binding, method);
  const text = handshake
    ? "Meta's handshake"
    : doc?.trim() || script.description || binding.endpoint;
  const { security, refusals } = accessOf(binding, method);
  const requestBody = {
    description: `At most ${binding.max_body_bytes} bytes`,
    content: { "application/json": { schema: {} }, "*/*": {} },
  };
  return {
    operationId: `${method.toLowerCase()}_${binding.endpoint}`,
    tags: [script.project],
    summary: text.split("\n", 1)[0],
    description: text,
    "x-auth-mode": binding.auth_mode,
    parameters: parametersOf(binding, method),
    ...(["POST", "PUT", "PATCH"].includes(method) && { requestBody }),
    security,
    responses: {
      200: { description: handshake ? "The challenge" : "The handler's answer" },
      ...refusals,
      429: refusal("Past a rate limit; `Retry-After` says when to come back"),
      default: { description: "Another answer of the handler, or an error in the usual envelope" },
    },
  };
}

function isShownTo(actor: Actor, binding: Binding, script: Script): boolean {
  if (isAdmin(actor) || script.ownerId === actor.userId) return true;
  return binding.auth_mode !== "signature" && holdsAllowedRole(binding, actor);
}

/** The OpenAPI document of the enabled endpoints that `actor` owns or may call. */
export async function describeEndpoints(
  bindings: readonly Binding[],
  scripts: Scripts,
  actor: Actor,
  baseUrl: string,
): Promise<Json> {
  const paths: Json = {};
  for (const binding of bindings.filter(({ enabled }) => enabled)) {
    const script = await scripts.get(binding.scriptId);
    if (script?.status !== "active" || !isShownTo(actor, binding, script)) continue;
    paths[`/endpoints/${binding.endpoint}${binding.path.replace(/\/$/, "")}`] = Object.fromEntries(
      answeredMethods(binding).map((method) => [
        method.toLowerCase(),
        operationOf(binding, script, method),
      ]),
    );
  }
  return {
    openapi: "3.1.0",
    info: { title: "Published endpoints", version: porticoVersion },
    servers: [{ url: baseUrl }],
    paths,
    components: COMPONENTS,
  };
}
