import { z } from "zod";
import { STATUS_BY_CODE } from "@/lib/kernel/base/errors";
import { porticoVersion } from "@/lib/kernel/base/paths";
import { pathParameters } from "@/lib/kernel/operations/invoker";
import {
  Download,
  type OpenOperation,
  type Operation,
  type OperationTable,
  type Permission,
} from "@/lib/kernel/operations/operation";
import { API_ROOT } from "./route-table";

type JsonSchema = z.core.JSONSchema.JSONSchema;

const WHO_MAY_CALL: Record<Permission, string> = {
  anyone: "Needs no credential.",
  any_credential: "For any user, and for a narrow key.",
  signed_in: "For any user.",
  scripts: "For a user whose persona allows manage_script.",
  admin: "For administrators.",
};

const errorEnvelope = z.object({
  error: z.object({
    code: z.enum(Object.keys(STATUS_BY_CODE)),
    message: z.string(),
    details: z
      .array(
        z.object({
          message: z.string(),
          field: z.string().optional(),
          line: z.int().optional(),
          column: z.int().optional(),
        }),
      )
      .optional(),
  }),
});

function jsonSchema(schema: z.ZodType, io: "input" | "output"): JsonSchema {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io, unrepresentable: "any" });
  return rest;
}

function without(schema: JsonSchema, names: string[]): JsonSchema {
  const kept = Object.entries(schema.properties ?? {}).filter(([name]) => !names.includes(name));
  const variants = (list?: JsonSchema[]): JsonSchema[] | undefined =>
    list?.map((variant) => without(variant, names));
  return {
    ...schema,
    properties: schema.properties && Object.fromEntries(kept),
    required: schema.required?.filter((name) => !names.includes(name)),
    oneOf: variants(schema.oneOf),
    anyOf: variants(schema.anyOf),
  };
}

function isDownload(schema: z.ZodType): boolean {
  return schema.safeParse(new Download("", "", "")).data instanceof Download;
}

function describeSuccess(output: z.ZodType): object {
  const json = (schema: z.ZodType): object => ({
    "application/json": { schema: jsonSchema(schema, "output") },
  });
  const variants = output instanceof z.ZodUnion ? (output.options as z.ZodType[]) : [output];
  if (!variants.some(isDownload)) return { description: "Success.", content: json(output) };
  const other = variants.find((variant) => !isDownload(variant));
  return other
    ? { description: "JSON, or a file.", content: { ...json(other), "*/*": {} } }
    : { description: "A file.", content: { "*/*": {} } };
}

const ETAG = {
  description: "Send it as If-Match, and a write is refused if someone else has edited since.",
  schema: { type: "string" },
};

function describeConditions({ edits }: Operation | OpenOperation): object[] {
  if (!edits) return [];
  return Object.entries({
    "If-Match": `The ETag of ${edits.read}. The write is made only if it is still current.`,
    "If-None-Match": "With *, the write is made only if the resource does not exist yet.",
  }).map(([name, description]) => ({
    name,
    in: "header",
    description,
    schema: { type: "string" },
  }));
}

function describeOperation(
  method: string,
  path: string,
  operation: Operation | OpenOperation,
): object {
  const inPath = pathParameters(path);
  const input = without(jsonSchema(operation.input, "input"), inPath);
  const hasBody = method !== "GET" && method !== "DELETE";
  const inQuery = Object.entries(hasBody ? {} : (input.properties ?? {}));
  return {
    operationId: `${method} ${path}`.toLowerCase().replace(/\W+/g, "_").replace(/_$/, ""),
    summary: operation.summary,
    description: WHO_MAY_CALL[operation.permission],
    tags: [path.split("/").slice(1, 3).join("/")],
    security: operation.permission === "anyone" ? [] : undefined,
    parameters: [
      ...inPath.map((name) => ({ name, in: "path", required: true, schema: { type: "string" } })),
      ...inQuery.map(([name, schema]) => ({
        name,
        in: "query",
        required: input.required?.includes(name) ?? false,
        schema,
      })),
      ...describeConditions(operation),
    ],
    requestBody: hasBody ? { content: { "application/json": { schema: input } } } : undefined,
    responses: {
      [operation.status ?? 200]: {
        ...describeSuccess(operation.output),
        headers: operation.shows && { ETag: ETAG },
      },
      412: operation.edits && { $ref: "#/components/responses/Stale" },
      default: { $ref: "#/components/responses/Error" },
    },
  };
}

/** The OpenAPI document, from the same schemas that parse the requests. */
export function describeApi(operations: OperationTable): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const [route, operation] of Object.entries(operations)) {
    const [method = "", path = ""] = route.split(" ");
    const methods = (paths[API_ROOT + path] ??= {});
    methods[method.toLowerCase()] = describeOperation(method, path, operation);
  }
  const content = { "application/json": { schema: jsonSchema(errorEnvelope, "output") } };
  return {
    openapi: "3.1.0",
    info: { title: "Portico", version: porticoVersion },
    security: [{ bearer: [] }, { apiKey: [] }],
    paths,
    components: {
      securitySchemes: {
        bearer: { type: "http", scheme: "bearer" },
        apiKey: { type: "apiKey", in: "header", name: "X-API-Key" },
      },
      responses: {
        Error: { description: "A refusal or a failure.", content },
        Stale: { description: "A condition does not hold, and nothing was changed.", content },
      },
    },
  };
}
