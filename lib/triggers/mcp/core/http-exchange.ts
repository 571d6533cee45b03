import type { HttpRequest, HttpResponse } from "@/lib/kernel/http/records";
import { JSON_TYPE, textResponse } from "@/lib/kernel/http/responses";

export const EVENT_STREAM = "text/event-stream";

/** Only a client that names the type gets a stream: the wildcard that curl sends does not. */
export function acceptsEvents(request: HttpRequest): boolean {
  return request.headers.accept?.includes(EVENT_STREAM) ?? false;
}

/** The protocol's headers alone, with no body: the SDK is handed that already parsed. */
export function toSdkRequest(request: HttpRequest): Request {
  const headers = Object.entries(request.headers)
    .filter(([name]) => name.startsWith("mcp-"))
    .map(([name, value]): [string, string] => [name, String(value)]);
  return new Request("http://localhost/mcp", {
    method: "POST",
    headers: [...headers, ["content-type", JSON_TYPE]],
    signal: request.signal(),
  });
}

export async function fromWebResponse(response: Response): Promise<HttpResponse> {
  const { status, body } = response;
  if (!body) return { status, headers: {} };
  if (response.headers.get("content-type") !== EVENT_STREAM) {
    return textResponse(status, "application/json", await response.text());
  }
  const { connection, ...headers } = Object.fromEntries(response.headers);
  return { status, headers, body };
}
