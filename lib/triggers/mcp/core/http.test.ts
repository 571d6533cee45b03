import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { SSEClientTransport } from "@modelcontextprotocol/client";
import { afterAll, beforeEach, describe, expect, test, vi } from "vitest";
import { NodeRequest, sendResponse } from "@/lib/kernel/http/node-adapter";
import {
  connectClient,
  GENERATIONS,
  newClient,
  postRpc,
  textOf,
  watchToolList,
} from "@/lib/testing/mcp-client";
import { McpHttp } from "./http";
import { openPolicy } from "./policy";
import { jsonResult, textResult } from "./results";
import { sampleCatalog, tool, waits } from "./testing/sample-catalog";
import { View } from "./view";

let catalog = sampleCatalog();
const faults: unknown[] = [];
const mcp = new McpHttp({
  publicUrl: "https://portico.example",
  admit: async ({ headers }) => ({
    id: headers.authorization ?? "",
    view: new View(catalog, openPolicy),
  }),
  allowedOrigins: async () => ["https://app.example", "http://localhost:6274"],
  keepAliveMs: 20,
  onError: (error) => faults.push(error),
});
const server = http.createServer(async (incoming, outgoing) =>
  sendResponse(outgoing, await mcp.route.handle(new NodeRequest(incoming, outgoing))),
);
await once(server.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
afterAll(() => void server.close().closeAllConnections());
beforeEach(() => {
  catalog = sampleCatalog();
  Object.assign(waits, { started: 0, aborted: 0 });
});

const call = (name: string, args?: object) => ({
  method: "tools/call",
  params: { name, arguments: args },
});

test("an unknown resource is -32002, and -32602 from 2026-07-28 on", async () => {
  const [method, uri] = ["resources/read", "docs://other"];
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const headers = { "mcp-protocol-version": "2026-07-28", "mcp-method": method, "mcp-name": uri };
  const answers = [
    await postRpc(url, { method, params: { uri } }, { "mcp-protocol-version": "2025-11-25" }),
    await postRpc(url, { method, params: { uri, _meta } }, headers),
  ];
  expect(answers.map(({ body }) => body.error)).toMatchObject([
    { code: -32002, data: { uri } },
    { code: -32602, data: { uri } },
  ]);
});

describe.each(GENERATIONS)("the official client on %s", async (generation) => {
  const client = await connectClient(url, generation);
  afterAll(() => client.close());

  test("lists tools without the discoverable ones, and calls one", async () => {
    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(["echo", "tool_search"]));
    expect(tools.map(({ name }) => name)).not.toContain("add");
    expect(tools.find(({ name }) => name === "echo")?.inputSchema.properties).toEqual({});
    const result = await client.callTool({ name: "echo", arguments: { a: [1] } });
    expect(result).toMatchObject({ structuredContent: { a: [1] } });
  });

  test("finds and calls a discoverable tool", async () => {
    const found = await client.callTool({ name: "tool_search", arguments: { query: "maths" } });
    expect(JSON.parse(textOf(found))).toMatchObject([{ name: "add", keywords: ["math", "sum"] }]);
    for (const field of ["parameters", "arguments"]) {
      const args = { name: "add", [field]: { a: 5, b: "3" } };
      expect(textOf(await client.callTool({ name: "execute_tool", arguments: args }))).toBe("8");
    }
  });

  test("gets a refusal's message, and never a fault's", async () => {
    const refused = await client.callTool({ name: "refuse" });
    expect([refused.isError, textOf(refused)]).toEqual([true, "Not today."]);
    const crashed = await client.callTool({ name: "crash" });
    expect([crashed.isError, textOf(crashed).includes("hunter2")]).toEqual([true, false]);
    expect(String(faults.at(-1))).toContain("hunter2");
    expect(textOf(await client.callTool({ name: "huge" }))).toContain("larger than 10 MiB");
    await expect(client.callTool({ name: "absent" })).rejects.toMatchObject({ code: -32602 });
  });

  test("receives progress, log messages at its level, and every kind of content", async () => {
    const heard: unknown[] = [];
    client.setNotificationHandler(
      "notifications/message",
      ({ params }) => void heard.push(params.data),
    );
    if (generation === "2025") await client.setLoggingLevel("info");
    const result = await client.callTool(
      { name: "report", _meta: { "io.modelcontextprotocol/logLevel": "info" } },
      { onprogress: ({ message }) => heard.push(message) },
    );
    expect(heard).toEqual(["careful", "half"]);
    expect(result.content.map(({ type }) => type)).toEqual([
      "image",
      "audio",
      "resource",
      "resource_link",
    ]);
  });

  test("cancels a call", async () => {
    const controller = new AbortController();
    const calling = client.callTool({ name: "wait" }, { signal: controller.signal });
    await vi.waitFor(() => expect(waits.started).toBe(1));
    controller.abort();
    await expect(calling).rejects.toThrow();
    await vi.waitFor(() => expect(waits.aborted).toBe(1));
  });

  test("reads resources and templates", async () => {
    const read = async (uri: string) =>
      ((await client.readResource({ uri })).contents[0] as any).text;
    expect((await client.listResources()).resources).toMatchObject([{ uri: "docs://readme" }]);
    expect((await client.listResourceTemplates()).resourceTemplates).toHaveLength(2);
    expect(await read("docs://readme")).toBe("hello");
    expect(await read("users://a%20b/c")).toBe("users://{id} a b/c");
    expect(await read("users://7/posts")).toBe("users://{id}/posts 7");
    for (const uri of ["users://nobody", "users://%zz", "docs://other"]) {
      await expect(read(uri)).rejects.toThrow(/not found/i);
    }
  });

  test("gets and completes a prompt", async () => {
    expect((await client.listPrompts()).prompts).toMatchObject([{ name: "greet" }]);
    const prompt = await client.getPrompt({ name: "greet", arguments: { who: "Ada" } });
    expect(prompt.messages).toMatchObject([{ content: { text: "Hi Ada" } }]);
    await expect(client.getPrompt({ name: "greet" })).rejects.toThrow("needs the argument who");
    const { completion } = await client.complete({
      ref: { type: "ref/prompt", name: "greet" },
      argument: { name: "who", value: "A" },
    });
    expect(completion.values).toEqual(["Ada", "Alan"]);
  });

  test("hears that the list has changed", async () => {
    const heard = await watchToolList(client, generation);
    mcp.listChanged("tools");
    await vi.waitFor(() => expect(heard.count).toBe(1));
  });
});

describe("a bare POST", () => {
  test("gets plain JSON, with every digit of its arguments", async () => {
    const args = '{"id":9007199254740993,"x":1.0}';
    const message = `\uFEFF{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":${args}}}`;
    const { body } = await postRpc(url, message);
    expect(body.result).toEqual({ content: [{ type: "text", text: args }] });
  });

  test("may leave out arguments, initialize's params and event streams", async () => {
    expect(textOf((await postRpc(url, call("echo"))).body.result)).toBe("{}");
    const { body } = await postRpc(url, { method: "initialize", params: {} });
    expect(body.result.serverInfo.name).toBe("portico");
    const report = await postRpc(url, call("report"), { accept: "application/json" });
    expect(report.body.result.content).toHaveLength(4);
  });

  test("is refused with too many arguments, or too long a name", async () => {
    const many = Object.fromEntries(Array.from({ length: 1001 }, (_, n) => [`a${n}`, n]));
    for (const args of [many, { ["a".repeat(257)]: 1 }]) {
      expect(textOf((await postRpc(url, call("echo", args))).body.result)).toContain(
        "at most 1000 arguments",
      );
    }
  });

  test("is served at /mcp/ with no redirect", async () => {
    const response = await fetch(`${url}/mcp/`, {
      method: "POST",
      redirect: "manual",
      headers: { "content-type": "application/json" },
      body: '{"jsonrpc":"2.0","id":1,"method":"ping"}',
    });
    expect(await response.json()).toEqual({ jsonrpc: "2.0", id: 1, result: {} });
  });

  test("may be a batch or a notification", async () => {
    const note = '{"jsonrpc":"2.0","method":"notifications/initialized"}';
    expect((await postRpc(url, note)).status).toBe(202);
    const { body } = await postRpc(url, `[${note},{"jsonrpc":"2.0","id":"a","method":"ping"}]`);
    expect(body).toEqual([{ jsonrpc: "2.0", id: "a", result: {} }]);
  });

  test("pages through a long list, and refuses a made-up cursor", async () => {
    const before = (await postRpc(url, { method: "tools/list" })).body.result.tools.length;
    catalog = sampleCatalog(
      ...Array.from({ length: 450 }, (_, n) => tool(`t${n}`, async () => textResult(""))),
    );
    const pages = [];
    let cursor;
    do {
      const { result }: any = (await postRpc(url, { method: "tools/list", params: { cursor } }))
        .body;
      pages.push(result.tools.map((each: any) => each.name));
      cursor = result.nextCursor;
    } while (cursor);
    expect([pages.length, pages.flat().length, new Set(pages.flat()).size]).toEqual([
      3,
      before + 450,
      before + 450,
    ]);
    const { body } = await postRpc(url, { method: "tools/list", params: { cursor: "x" } });
    expect(body.error.code).toBe(-32602);
  });

  test("is cancelled only by its own caller and session", async () => {
    const own = { authorization: "a", "mcp-session-id": "1" };
    const cancel = '{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}';
    const calling = postRpc(url, call("wait"), own);
    await vi.waitFor(() => expect(waits.started).toBe(1));
    await postRpc(url, cancel, { ...own, authorization: "b" });
    await postRpc(url, cancel, { ...own, "mcp-session-id": "2" });
    expect(waits.aborted).toBe(0);
    await postRpc(url, cancel, own);
    expect((await calling).body.error.message).toContain("cancelled");
    expect(waits.aborted).toBe(1);
  });

  test.each([
    ["broken JSON", "{", 400, -32700],
    ["nothing", "", 400, -32700],
    ["deep nesting", "[".repeat(100_000), 400, -32700],
    ["JSON that is no message", '{"id":1}', 400, -32600],
    ["an empty batch", "[]", 400, -32600],
    ["an oversized message", `"${"x".repeat(10 * 1024 * 1024)}"`, 413, -32600],
    ["an unknown method", { method: "nope" }, 200, -32601],
    ["arguments that are a list", call("echo", []), 200, -32602],
  ])("with %s gets an error", async (_name, message, status, code) => {
    const answer = await postRpc(url, message);
    expect([answer.status, answer.body.error.code]).toEqual([status, code]);
  });
});

test("2026-07-28 headers must agree with the body", async () => {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const message = {
    method: "tools/call",
    params: { name: "regional", arguments: { region: "eu" }, _meta },
  };
  const headers = {
    "mcp-protocol-version": "2026-07-28",
    "mcp-method": "tools/call",
    "mcp-name": "regional",
    "mcp-param-region": "eu",
  };
  expect((await postRpc(url, message, headers)).body.result.resultType).toBe("complete");
  for (const name of ["mcp-method", "mcp-name", "mcp-param-region"]) {
    const { status, body } = await postRpc(url, message, { ...headers, [name]: "other" });
    expect([status, body.error.code]).toEqual([400, -32020]);
  }
});

test.each([
  [{ host: "localhost:1" }, 200],
  [{ host: "portico.example", origin: "https://portico.example" }, 200],
  [{ host: "localhost:1", origin: "http://localhost:1" }, 200],
  [{ host: "127.0.0.1:1", origin: "http://localhost:1" }, 200],
  [{ host: "127.0.0.1:1", origin: "http://localhost:2" }, 403],
  [{ host: "localhost:1", origin: "https://app.example" }, 200],
  [{ host: "localhost:1", origin: "http://app.example" }, 403],
  [{ host: "localhost:1", origin: "http://127.0.0.1:6274" }, 200],
  [{ host: "rebound.example", origin: "https://app.example" }, 403],
  [{ host: "rebound.example", origin: "http://rebound.example" }, 403],
  [{ host: "localhost:1", origin: "http://other.example" }, 403],
  [{ host: "localhost:1", origin: "null" }, 403],
])("Host and Origin %o get %i", async (headers, status) => {
  const request = http.request(`${url}/mcp`, {
    method: "POST",
    headers: { ...headers, "content-type": "application/json" },
  });
  const [response] = await once(
    request.end('{"jsonrpc":"2.0","id":1,"method":"ping"}'),
    "response",
  );
  expect(response.resume().statusCode).toBe(status);
});

test("a listed origin's preflight is allowed the headers that it asks for", async () => {
  const asked = "authorization,mcp-param-region";
  const headers = { origin: "https://app.example", "access-control-request-headers": asked };
  const response = await fetch(`${url}/mcp`, { method: "OPTIONS", headers });
  expect(response.status).toBe(204);
  expect(Object.fromEntries(response.headers)).toMatchObject({
    "access-control-allow-origin": headers.origin,
    "access-control-allow-headers": asked,
    "access-control-expose-headers": expect.stringContaining("Mcp-Session-Id"),
  });
});

describe("a slow call", () => {
  const accept = "application/json, text/event-stream";

  /** A tool that ends when the test lets it. */
  function held({ reports = false } = {}) {
    const call = { signal: undefined as AbortSignal | undefined, release: () => {} };
    catalog = sampleCatalog(
      tool("held", (_args, context) => {
        call.signal = context.signal;
        if (reports) context.log("info", "begun");
        return new Promise((resolve) => (call.release = () => resolve(textResult("done"))));
      }),
    );
    return call;
  }

  function send(generation: string, signal?: AbortSignal) {
    const isModern = generation !== "2025";
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": generation,
      "io.modelcontextprotocol/clientCapabilities": {},
    };
    const modern = {
      "mcp-protocol-version": generation,
      "mcp-method": "tools/call",
      "mcp-name": "held",
    };
    const params = { name: "held", ...(isModern && { _meta }) };
    return fetch(`${url}/mcp`, {
      method: "POST",
      signal,
      headers: { "content-type": "application/json", accept, ...(isModern && modern) },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }),
    });
  }

  test.each(GENERATIONS)("on %s streams keep-alives, and then its answer", async (generation) => {
    const call = held();
    const response = await send(generation);
    expect(response.headers.get("x-accel-buffering")).toBe("no");
    let text = "";
    for await (const chunk of response.body!.pipeThrough(new TextDecoderStream())) {
      text += chunk;
      if (text.split(": keepalive").length > 3) call.release();
    }
    expect(text).toMatch(/^(: keepalive\n\n){3,}event: message\ndata: .*"done".*\n\n/);
    const client = await connectClient(url, generation);
    expect(textOf(await client.callTool({ name: "slow" }))).toBe("late");
    await client.close();
  });

  test.each([
    ["2025", false, false],
    ["2025", true, false],
    ["2026-07-28", false, true],
  ])(
    "on %s (reporting: %s) is cancelled by a lost connection: %s",
    async (generation, reports, isCancelled) => {
      const call = held({ reports });
      const line = new AbortController();
      const closed = new Promise((resolve) =>
        server.once("request", (_incoming, outgoing) => outgoing.once("close", resolve)),
      );
      await send(generation, line.signal);
      await vi.waitFor(() => expect(call.signal).toBeDefined());
      line.abort();
      await closed;
      // One more exchange, by the end of which the server has acted on the loss.
      await postRpc(url, { method: "ping" });
      expect(call.signal!.aborted).toBe(isCancelled);
      call.release();
    },
  );
});

test("an HTTP+SSE client is refused, and told what to use", async () => {
  const connecting = newClient("2025").connect(new SSEClientTransport(new URL(`${url}/mcp`)));
  await expect(connecting).rejects.toThrow("405");
  const response = await fetch(`${url}/mcp`, { headers: { accept: "text/event-stream" } });
  expect(await response.text()).toContain("Streamable HTTP");
  const headers = { accept: "text/event-stream", "mcp-protocol-version": "2024-11-05" };
  expect((await fetch(`${url}/mcp`, { headers })).status).toBe(405);
});

test("a stop waits for a call that has no connection to hold it up", async () => {
  const stopping = new McpHttp({
    admit: async () => ({ id: "", view: new View(catalog, openPolicy) }),
    onError: (error) => faults.push(error),
  });
  const events: string[] = [];
  let finishing: Promise<unknown> | undefined;
  catalog = sampleCatalog(
    tool("last", async () => {
      stopping.drain();
      finishing = stopping.finish().then(() => events.push("stopped"));
      await new Promise((resolve) => setTimeout(resolve, 10));
      events.push("ended");
      return textResult("");
    }),
  );
  await stopping.route.handle({
    method: "POST",
    path: "/mcp",
    query: "",
    headers: { host: "localhost", "content-type": "application/json" },
    remoteAddress: undefined,
    readBody: async () => Buffer.from(JSON.stringify({ jsonrpc: "2.0", id: 1, ...call("last") })),
    signal: () => AbortSignal.abort(),
  });
  await finishing;
  expect(events).toEqual(["ended", "stopped"]);
});

test("draining ends open streams and lets calls finish", async () => {
  const headers = { accept: "text/event-stream", "mcp-session-id": "1" };
  const stream = await fetch(`${url}/mcp`, { headers });
  const calling = postRpc(url, call("slow"));
  mcp.drain();
  expect(await stream.text()).toBe("");
  expect(textOf((await calling).body.result)).toBe("late");
});

describe("a large message", () => {
  const rows = Array.from({ length: 5_000 }, (_, id) => ({ id, note: "$& é" }));

  test.each(GENERATIONS)(
    "is answered whole, to a %s client, also in a stream",
    async (generation) => {
      const loud = tool("loud", (args, context) => (context.progress(1), jsonResult(args)), {
        acceptsUnlisted: true,
      });
      catalog = sampleCatalog(loud);
      const client = await connectClient(url, generation);
      const onprogress = vi.fn();
      for (const options of [{}, { onprogress }]) {
        const result = await client.callTool({ name: "loud", arguments: { rows } }, options);
        expect(textOf(result)).toBe(JSON.stringify({ rows }));
        expect(result.structuredContent).toEqual({ rows });
      }
      expect(onprogress).toHaveBeenCalledOnce();
    },
  );

  test("is refused when its bulk is not in a tool's arguments", async () => {
    const { status, body } = await postRpc(url, { method: "ping", params: { _meta: { rows } } });
    expect([status, body.error.message]).toEqual([400, expect.stringContaining("10,000 values")]);
  });
});
