import { once } from "node:events";
import { PorticoError } from "@/lib/kernel/base/errors";
import { Catalog } from "../catalog";
import { discovery } from "../discovery";
import type { Source, Tool } from "../entries";
import { jsonResult, textResult } from "../results";

export function tool(name: string, run: Tool["run"], more: Partial<Tool> = {}): Tool {
  return { name, description: `The ${name} tool`, inputSchema: { type: "object" }, run, ...more };
}

/** What has happened to calls of `wait`. */
export const waits = { started: 0, aborted: 0 };

const sample: Source = {
  tools: [
    tool("echo", async (args) => jsonResult(args), { acceptsUnlisted: true }),
    tool("regional", async (args) => jsonResult(args), {
      inputSchema: {
        type: "object",
        properties: { region: { type: "string", "x-mcp-header": "Region" } },
      },
    }),
    tool("refuse", () => Promise.reject(new PorticoError("conflict", "Not today."))),
    tool("crash", () => Promise.reject(new Error("password=hunter2"))),
    tool("huge", async () => textResult("é".repeat(6 * 1024 * 1024))),
    tool("slow", () => new Promise((resolve) => setTimeout(resolve, 50, textResult("late")))),
    tool("wait", async (_args, { signal }) => {
      waits.started++;
      await once(signal, "abort");
      waits.aborted++;
      return textResult("stopped");
    }),
    tool("report", async (_args, context) => {
      context.log("debug", "detail");
      context.log("warning", "careful");
      context.progress(1, 2, "half");
      await new Promise((resolve) => setTimeout(resolve, 20));
      return {
        content: [
          { type: "image", data: "AAAA", mimeType: "image/png" },
          { type: "audio", data: "AAAA", mimeType: "audio/wav" },
          { type: "resource", resource: { uri: "docs://readme", text: "hello" } },
          { type: "resource_link", uri: "docs://readme", name: "readme" },
        ],
      };
    }),
    tool("add", async ({ a, b }) => jsonResult(Number(a) + Number(b)), {
      discoverable: true,
      keywords: ["math", "sum"],
      inputSchema: {
        type: "object",
        properties: { a: { type: "integer" }, b: { type: "integer" } },
        required: ["a", "b"],
      },
    }),
  ],
  resources: [
    {
      uri: "docs://readme",
      name: "readme",
      read: async () => ({ contents: [{ uri: "docs://readme", text: "hello" }] }),
    },
  ],
  resourceTemplates: ["users://{id}", "users://{id}/posts"].map((uriTemplate) => ({
    uriTemplate,
    name: uriTemplate,
    async read(uri, { id }) {
      if (id === "nobody") throw new PorticoError("not_found", "No such user.");
      return { contents: [{ uri, text: `${uriTemplate} ${id}` }] };
    },
  })),
  prompts: [
    {
      name: "greet",
      arguments: [{ name: "who", required: true }],
      get: async ({ who }) => ({
        messages: [{ role: "user", content: { type: "text", text: `Hi ${who}` } }],
      }),
      complete: async (_name, typed) =>
        ["Ada", "Alan", "Grace"].filter((each) => each.startsWith(typed)),
    },
  ],
};

export function sampleCatalog(...more: Tool[]): Catalog {
  return new Catalog([discovery, sample, { tools: more }]);
}
