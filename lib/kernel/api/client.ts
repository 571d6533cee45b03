import type { z } from "zod";
import type { ErrorCode, ErrorDetail, ErrorEnvelope } from "@/lib/kernel/base/errors";
import type { Download } from "@/lib/kernel/operations/operation";

type Shapes = Record<string, { input: z.ZodType; output: z.ZodType }>;

export type InputOf<Table extends Shapes, Key extends keyof Table> = z.input<Table[Key]["input"]>;
/** The client reads JSON. A file is fetched by a link to its address. */
export type OutputOf<Table extends Shapes, Key extends keyof Table> = Exclude<
  z.output<Table[Key]["output"]>,
  Download
>;

export class ApiError extends Error {
  override readonly name = "ApiError";
  readonly code: ErrorCode;
  readonly details: ErrorDetail[];

  constructor(
    readonly status: number,
    { error }: ErrorEnvelope,
  ) {
    super(error.message);
    this.code = error.code;
    this.details = error.details ?? [];
  }
}

/** Spreads an operation's flat input over the path, and the query or the body. */
export function toRequest(
  route: string,
  input: object,
): { method: string; url: string; body: string | undefined } {
  const [method = "GET", template = "/"] = route.split(" ");
  const rest = new Map<string, unknown>(Object.entries(input));
  const path = template.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = String(rest.get(name));
    rest.delete(name);
    return encodeURIComponent(value);
  });
  const url = `/api/v1${path}`;
  if (method !== "GET" && method !== "DELETE") {
    return { method, url, body: JSON.stringify(Object.fromEntries(rest)) };
  }
  const given = [...rest].filter(([, value]) => value !== undefined && value !== null);
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return { method, url: query.size > 0 ? `${url}?${query.toString()}` : url, body: undefined };
}

type ApiClient<Table extends Shapes> = <Key extends keyof Table & string>(
  route: Key,
  input: InputOf<Table, Key>,
  signal?: AbortSignal,
  moreHeaders?: Record<string, string>,
) => Promise<OutputOf<Table, Key>>;

/** A typed client that needs the operations' types alone, and so runs in a browser. */
export function createClient<Table extends Shapes>(
  baseUrl: string,
  headers: () => Record<string, string>,
  parse: (text: string, headers: Headers) => unknown = (text) => JSON.parse(text),
): ApiClient<Table> {
  return async (route, input, signal, moreHeaders) => {
    const { method, url, body } = toRequest(route, input as object);
    const response = await fetch(baseUrl + url, {
      method,
      body,
      signal,
      headers: { "content-type": "application/json", ...headers(), ...moreHeaders },
    });
    if (response.ok)
      return parse(await response.text(), response.headers) as OutputOf<Table, typeof route>;
    // A proxy in front of Portico answers in its own format.
    const message = `The server answered ${response.status} ${response.statusText}.`;
    const foreign: ErrorEnvelope = { error: { code: "unavailable", message } };
    const envelope = (await response.json().catch(() => foreign)) as Partial<ErrorEnvelope>;
    throw new ApiError(response.status, { error: envelope.error ?? foreign.error });
  };
}
