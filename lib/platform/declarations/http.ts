import { isReadMethod } from "@/lib/platform/connections/driver";
import { declareTool } from "./declaration";

const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"] as const;
const MAX_RETRIES = 10;

export const HTTP_REQUEST = declareTool({
  name: "http_request",
  description:
    "Sends a request under an HTTP connection's base URL, with its credential. Returns " +
    "{status, headers, body, json} for any status. Every method but GET and HEAD is a write.",
  input: ({ z, dict, anyValue, numeric }) =>
    z.strictObject({
      connection: z.string().describe("An HTTP connection."),
      path: z.string().max(8192).default("").describe("Under the connection's base URL."),
      method: z.string().toUpperCase().pipe(z.enum(METHODS)).default("GET"),
      query: dict.optional().describe("A list value repeats its parameter."),
      headers: dict.optional(),
      json: anyValue.optional().describe("Sent as a JSON body."),
      body: anyValue.optional().describe("Text or bytes to send as they are, or a dict as a form."),
      files: dict
        .optional()
        .describe(
          "By field, a {filename, content_type, body} or a list of them, as a multipart form.",
        ),
      timeout_seconds: numeric(z.number().positive().max(3600))
        .optional()
        .describe("For each attempt. The connection's own limit holds too."),
      retries: numeric(z.int().min(0).max(MAX_RETRIES))
        .default(0)
        .describe(
          "After 429, 502 to 504 or a network error. A POST or PATCH needs an Idempotency-Key.",
        ),
    }),
  writes: ({ method }) => !isReadMethod(method),
  connection: "http",
  script: {
    header:
      'platform.http(connection, path, method="GET", query=None, headers=None, json=None, body=None, files=None, timeout_seconds=None, retries=None)',
    help: 'Sends a request under the connection\'s base URL. Gives {"status", "headers", "body", "json"}, whatever the status. The bytes are in ["content"].',
  },
});
