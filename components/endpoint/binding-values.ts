import type { Input } from "@/components/api/client";
import type { BindingFields, SignatureSettings } from "@/lib/triggers/endpoints/binding";
import type { RouteSettings } from "@/lib/triggers/endpoints/route-settings";

const KIB = 1024;
const MIB = 1024 * KIB;

/** A route as the form holds it, with its schemas as text. */
export interface RouteValues extends Pick<RouteSettings, "method" | "path" | "function"> {
  allowed_roles: string[];
  query_schema: string;
  body_schema: string;
  response_schema: string;
}

/** A binding as its form holds it: memory in MiB, the body in KiB, and every signature field. */
export interface BindingValues extends Omit<BindingFields, "signature" | "routes"> {
  /** Empty for a binding that has `methods` and `path`. */
  routes: RouteValues[];
  signature: {
    scheme: SignatureSettings["scheme"];
    secret_name: string;
    verify_secret_name: string;
    header: string;
    encoding: "hex" | "base64";
    prefix: string;
  };
}

const SIGNATURE = {
  scheme: "github",
  secret_name: "",
  verify_secret_name: "",
  header: "X-Signature",
  encoding: "hex",
  prefix: "",
} as const;

export function newBinding(scriptName: string): BindingValues {
  return {
    endpoint: scriptName.toLowerCase().replaceAll(".", "-"),
    methods: ["GET"],
    path: "",
    routes: [],
    auth_mode: "signed_in",
    allowed_roles: null,
    open_reads: false,
    signature: SIGNATURE,
    timeout_seconds: 10,
    max_memory_bytes: 64,
    max_body_bytes: 1024,
    allowed_origins: [],
    rate_limit: 600,
    caller_rate_limit: 120,
    capture_failures: true,
    history_days: 0,
  };
}

export function schemaText(schema: object | null | undefined): string {
  return schema ? JSON.stringify(schema, null, 2) : "";
}

export function takesBody(method: string): boolean {
  return method !== "GET" && method !== "HEAD";
}

export function toRouteValues(route: RouteSettings): RouteValues {
  return {
    method: route.method,
    path: route.path,
    function: route.function,
    allowed_roles: route.allowed_roles ?? [],
    query_schema: schemaText(route.query_schema),
    body_schema: schemaText(route.body_schema),
    response_schema: schemaText(route.response_schema),
  };
}

function routeOf(values: RouteValues, isSignedIn: boolean): RouteSettings {
  const { method, allowed_roles } = values;
  const schemaOf = (text: string): RouteSettings["body_schema"] =>
    text.trim() ? (JSON.parse(text.trim()) as Record<string, unknown>) : undefined;
  return {
    method,
    path: values.path.trim(),
    function: values.function,
    allowed_roles: isSignedIn && allowed_roles.length > 0 ? allowed_roles : undefined,
    query_schema: schemaOf(values.query_schema),
    body_schema: takesBody(method) ? schemaOf(values.body_schema) : undefined,
    response_schema: schemaOf(values.response_schema),
  };
}

export function toValues(binding: BindingFields): BindingValues {
  const names = Object.keys(newBinding("")) as (keyof BindingFields)[];
  return {
    ...(Object.fromEntries(names.map((name) => [name, binding[name]])) as BindingFields),
    routes: binding.routes?.map(toRouteValues) ?? [],
    signature: { ...SIGNATURE, ...binding.signature },
    max_memory_bytes: binding.max_memory_bytes / MIB,
    max_body_bytes: binding.max_body_bytes / KIB,
  };
}

function signatureOf(values: BindingValues["signature"]): SignatureSettings {
  const { scheme, secret_name, verify_secret_name, ...hmac } = values;
  if (scheme === "hmac") return { scheme, secret_name, ...hmac };
  return scheme === "meta" ? { scheme, secret_name, verify_secret_name } : { scheme, secret_name };
}

/** Leaves out what belongs to an auth mode that is not the chosen one. */
export function toInput(
  id: string,
  values: BindingValues,
): Input<"PUT /portal/scripts/{id}/endpoint"> {
  const { auth_mode, allowed_roles } = values;
  const routes = values.routes.map((route) => routeOf(route, auth_mode === "signed_in"));
  return {
    ...values,
    ...(routes.length > 0 ? { routes, methods: [], path: "" } : { routes: null }),
    id,
    allowed_roles: auth_mode === "signed_in" && allowed_roles?.length ? allowed_roles : null,
    open_reads: auth_mode === "public" && values.open_reads,
    signature: auth_mode === "signature" ? signatureOf(values.signature) : null,
    max_memory_bytes: Math.round(values.max_memory_bytes * MIB),
    max_body_bytes: Math.round(values.max_body_bytes * KIB),
  };
}
