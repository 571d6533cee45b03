import { isReadMethod } from "@/lib/platform/connections/driver";
import { declareTool } from "./declaration";

const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"] as const;

export const HTTP_REQUEST = declareTool({
  name: "http_request",
  description:
    "Sends a request under an HTTP connection's base URL, with its credential. Returns " +
    "{status, headers, body, json} for any status. Every method but GET and HEAD is a write.",
  input: ({ z, dict, anyValue }) =>
    z.strictObject({
      connection: z.string().describe("An HTTP connection."),
      path: z.string().max(8192).default("").describe("Under the connection's base URL."),
      method: z.string().toUpperCase().pipe(z.enum(METHODS)).default("GET"),
      query: dict.optional().describe("A list value repeats its parameter."),
      headers: dict.optional(),
      json: anyValue.optional().describe("Sent as a JSON body."),
      body: anyValue.optional().describe("Text or bytes to send as they are, or a dict as a form."),
    }),
  writes: ({ method }) => !isReadMethod(method),
  connection: "http",
  script: {
    header:
      'platform.http(connection, path, method="GET", query=None, headers=None, json=None, body=None)',
    help: 'Sends a request under the connection\'s base URL. Gives {"status", "headers", "body", "json"}, whatever the status.',
  },
});
