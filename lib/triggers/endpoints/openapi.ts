import { reachesEndpoint } from "@/lib/access/identity/reach";
import type { Actor } from "@/lib/kernel/base/actor";
import { porticoVersion } from "@/lib/kernel/base/paths";
import { isObject } from "@/lib/kernel/data/objects";
import type { Script, Scripts } from "@/lib/scripts/types";
import { Shape } from "@/lib/triggers/json-schema/schema-shape";
import { type Binding, holdsAllowedRole, holdsOneOf, needsBotCheck } from "./binding";
import { ComponentSchemas, takeName } from "./openapi-schemas";
import { PathTemplate } from "./path-template";
import { HANDLER, type RouteSettings } from "./route-settings";
import { META_TOKEN } from "./webhooks/handshakes";
import { signatureHeaders } from "./webhooks/signatures";
import { isVisible } from "@/lib/scripts/projects/visibility";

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
          properties: {
            code: TEXT,
            message: TEXT,
            details: {
              type: "array",
              description: "Each field that does not fit its schema",
              items: {
                type: "object",
                required: ["field", "message"],
                properties: { field: TEXT, message: TEXT },
              },
            },
          },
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

function parametersOf(binding: Binding, { method, path }: RouteSettings): Json[] {
  const { signature } = binding;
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

/** A binding's routes, or what its `methods` and `path` come to, with Meta's handshakes. */
function routesOf({ routes, methods, path, signature }: Binding): RouteSettings[] {
  const own = routes ?? methods.map((method) => ({ method, path, function: HANDLER }));
  if (signature?.scheme !== "meta") return own;
  return [...own, ...own.map(({ path }) => ({ method: "GET" as const, path, function: HANDLER }))];
}

/** The routes that `actor` may read of. A narrow key gets only those that it may call. */
function shownRoutes(actor: Actor, binding: Binding, script: Script): RouteSettings[] {
  const routes = routesOf(binding);
  if (!actor.reach && isVisible(actor, script)) return routes;
  if (!reachesEndpoint(actor, binding.endpoint)) return [];
  if (binding.auth_mode === "signature" || !holdsAllowedRole(binding, actor)) return [];
  return routes.filter(({ allowed_roles }) => holdsOneOf(allowed_roles, actor));
}

/** Generators name a client's methods by it, so it depends on the binding alone. */
function operationName({ endpoint, routes }: Binding, route: RouteSettings): string {
  const method = route.method.toLowerCase();
  if (!routes) return `${method}_${endpoint}`;
  const sharers = routes.filter((each) => each.function === route.function);
  if (route.function !== HANDLER && sharers.length === 1) return `${endpoint}_${route.function}`;
  const words = route.path.replace(/\{/g, "by_").match(/[\p{L}\p{N}]+/gu) ?? [];
  return [method, endpoint, ...words].join("_");
}

class Document {
  readonly paths: Record<string, Json> = {};
  readonly schemas = new ComponentSchemas({ ...COMPONENTS.schemas });
  private readonly operationIds = new Set<string>();
  /** OpenAPI forbids two paths that differ only in their variables' names, so the first stands for both. */
  private readonly pathsByShape = new Map<string, string>();

  add(binding: Binding, script: Script, route: RouteSettings): void {
    const mount = `/endpoints/${binding.endpoint}`;
    const written = route.path.replace(/\/$/, "");
    const shape = mount + written.replace(/\{\w+\}/g, "{}");
    const path = this.pathsByShape.get(shape) ?? written;
    this.pathsByShape.set(shape, path);
    const operations = (this.paths[mount + path] ??= {});
    operations[route.method.toLowerCase()] ??= this.operationOf(binding, script, {
      ...route,
      path,
    });
  }

  private operationOf(binding: Binding, script: Script, route: RouteSettings): Json {
    const { method } = route;
    const doc = script.version.functions.find(({ name }) => name === route.function)?.doc;
    const handshake = isHandshake(binding, method);
    const text = handshake
      ? "Meta's handshake"
      : doc?.trim() || script.description || binding.endpoint;
    const { security, refusals } = accessOf(binding, method);
    const id = takeName(this.operationIds, operationName(binding, route));
    const checksRequest = route.query_schema ?? route.body_schema;
    return {
      operationId: id,
      tags: [script.project],
      summary: text.split("\n", 1)[0],
      description: text,
      "x-auth-mode": binding.auth_mode,
      parameters: [...parametersOf(binding, route), ...this.queryOf(id, route)],
      ...this.bodyOf(id, binding, route),
      security,
      responses: {
        ...(handshake ? { 200: { description: "The challenge" } } : this.answersOf(id, route)),
        ...(checksRequest && {
          400: refusal("The request does not fit; `details` names each field"),
        }),
        ...refusals,
        429: refusal("Past a rate limit; `Retry-After` says when to come back"),
        default: {
          description: "Another answer of the handler, or an error in the usual envelope",
        },
      },
    };
  }

  private queryOf(id: string, { query_schema }: RouteSettings): Json[] {
    if (!query_schema) return [];
    const shape = new Shape(query_schema);
    const place = this.schemas.partsOf(`${id} query`, query_schema);
    return shape.propertyNames().map((name) => {
      const [schema] = shape.schemasOf(name);
      return {
        name,
        in: "query",
        required: Array.isArray(query_schema.required) && query_schema.required.includes(name),
        ...(isObject(schema) && "description" in schema && { description: schema.description }),
        schema: place(schema),
      };
    });
  }

  private bodyOf(id: string, binding: Binding, { method, body_schema }: RouteSettings): Json {
    const description = `At most ${binding.max_body_bytes} bytes`;
    if (body_schema) {
      const schema = this.schemas.add(`${id} body`, body_schema);
      const content = { "application/json": { schema } };
      return { requestBody: { description, required: true, content } };
    }
    if (!["POST", "PUT", "PATCH"].includes(method)) return {};
    const content = { "application/json": { schema: {} }, "*/*": {} };
    return { requestBody: { description, content } };
  }

  /** A handler may answer 201 or 202 too, and not every generator reads the range. */
  private answersOf(id: string, { response_schema }: RouteSettings): Json {
    const description = "The handler's answer";
    if (!response_schema) return { 200: { description } };
    const schema = this.schemas.add(`${id} answer`, response_schema);
    const answer = { description, content: { "application/json": { schema } } };
    return { 200: answer, "2XX": answer };
  }
}

/** The OpenAPI document of the enabled endpoints that `actor` owns or may call. */
export async function describeEndpoints(
  bindings: readonly Binding[],
  scripts: Scripts,
  actor: Actor,
  baseUrl: string,
): Promise<Json> {
  const document = new Document();
  for (const binding of bindings.filter(({ enabled }) => enabled)) {
    const script = await scripts.get(binding.scriptId);
    if (script?.status !== "active") continue;
    for (const route of shownRoutes(actor, binding, script)) document.add(binding, script, route);
  }
  return {
    openapi: "3.1.0",
    info: { title: "Published endpoints", version: porticoVersion },
    servers: [{ url: baseUrl }],
    paths: document.paths,
    components: { ...COMPONENTS, schemas: document.schemas.all },
  };
}
