import type { Input } from "@/components/api/client";
import { hasBody } from "@/components/endpoint/snippets";
import type { SampleRequest } from "@/lib/host/examples/schemas";

export interface RequestValues {
  target: "draft" | "live";
  method: string;
  path: string;
  /** For a script with no binding. */
  path_template: string;
  function: string;
  query: string;
  headers: string;
  body: string;
  allow_writes: boolean;
}

export const BLANK_REQUEST: RequestValues = {
  target: "draft",
  method: "GET",
  path: "",
  path_template: "",
  function: "",
  query: "",
  headers: "Content-Type: application/json",
  body: "{}",
  allow_writes: false,
};

/** Where the console keeps its last request. A header may be a credential, so it goes with the tab. */
export function requestKey(userId: string, scriptId: string): string {
  return `portico:request:${userId}:${scriptId}`;
}

export function rememberRequest(userId: string, scriptId: string, sample: SampleRequest): void {
  const headers = Object.entries(sample.headers)
    .map((header) => header.join(": "))
    .join("\n");
  const values: RequestValues = { ...BLANK_REQUEST, ...sample, headers };
  sessionStorage.setItem(requestKey(userId, scriptId), JSON.stringify(values));
}

const HEADER_LINE = /^([^\s:]+)\s*:\s*(.*)$/;

function linesOf(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}

export function validateHeaders(text: string): true | string {
  const bad = linesOf(text).find((line) => !HEADER_LINE.test(line));
  return bad === undefined || `Write each header as Name: value, unlike “${bad}”`;
}

function parseHeaders(text: string): Record<string, string> {
  const headers = new Map<string, string>();
  for (const line of linesOf(text)) {
    const [, name = "", value = ""] = HEADER_LINE.exec(line) ?? [];
    const earlier = headers.get(name.toLowerCase());
    headers.set(name.toLowerCase(), earlier === undefined ? value : `${earlier},${value}`);
  }
  return Object.fromEntries(headers);
}

type Request = Omit<Input<"POST /portal/scripts/{id}/console">, "id">;

/** The path may lack its slash, and may bring a query along, as when it is pasted. */
export function toConsoleRequest(
  values: RequestValues,
  withBody = hasBody(values.method),
): Request {
  const { target, method } = values;
  const [path = "", ...pasted] = values.path.trim().split("?");
  const queries = [pasted.join("?"), values.query.trim().replace(/^\?/, "")];
  return {
    target,
    method,
    path: path && !path.startsWith("/") ? `/${path}` : path,
    query: queries.filter(Boolean).join("&"),
    headers: parseHeaders(values.headers),
    body: withBody ? values.body : "",
  };
}
