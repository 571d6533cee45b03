import { beforeEach, describe, expect, test, vi } from "vitest";
import { commands } from "@/lib/host/server/commands";
import { addKey, addUser, browserSession } from "@/lib/testing/identity";
import {
  bareCaller,
  connectClient,
  GENERATIONS,
  postRpc,
  textOf,
  watchToolList,
} from "@/lib/testing/mcp-client";
import { startPortico } from "@/lib/testing/portico";
import { textResult } from "./core/results";

const SOURCE = `
def heat(heatId, scale = 1):
    """Looks a heat up."""
    return {"id": heatId, "scale": scale}

def anything(**kwargs):
    return kwargs

def bump():
    return platform.kv.increment("count")

def count():
    return platform.kv.get("count") or 0

def caller():
    return run.caller

def refuse():
    fail("No such heat.")

def crash(key = "private detail"):
    return {}[key]

def huge():
    return "x" * (11 << 20)

def spin():
    while True:
        pass
`;

const portico = await startPortico();
const admin = bareCaller(portico.url, portico.adminKey);
const script = await portico.ok("POST", "/portal/scripts", {
  name: "pkg.module",
  project: "Plant",
  source: SOURCE,
});

const declare = (name: string, more = {}) => ({
  name,
  project: "Plant",
  function: `pkg.module.${name}`,
  description: `The ${name} tool`,
  ...more,
});
const HEAT = {
  name: "get_heat_analysis",
  project: "Plant",
  function: "pkg.module.heat",
  description: "Return the heat's melt chemistry. Reads only.",
  readOnly: true,
  timeoutSeconds: 10,
  providerId: "heat",
  inputSchema: {
    type: "object",
    required: ["heatId"],
    properties: { heatId: { type: "string" }, scale: { type: "integer" } },
  },
};
const TOOLS = [HEAT, declare("bump"), declare("count", { readOnly: true })];

const configure = (endpoints: unknown[] = TOOLS, more = {}) =>
  portico.ok("PUT", "/admin/settings/mcp", {
    providers: { scripting: true },
    scripting: { endpoints },
    ...more,
  });
const withKey = async (fields: object) =>
  bareCaller(portico.url, (await addKey(portico, fields)).key);
const isUnknown = async (name: string) =>
  (await admin.send({ method: "tools/call", params: { name } })).body.error?.code === -32602;

const initialSettings = await portico.ok("GET", "/admin/settings/mcp");
beforeEach(() => configure());

describe("the settings", () => {
  test("start with everything off, and a PUT replaces the whole", async () => {
    expect(initialSettings).toEqual({
      providers: { scripting: false },
      scripting: { endpoints: [] },
      readOnly: false,
      mutationAllowlist: null,
      execScript: false,
      restBridge: false,
      allowedOrigins: [],
    });
    expect((await portico.ok("GET", "/admin/settings/mcp")).scripting.endpoints).toEqual(TOOLS);
    await portico.ok("PUT", "/admin/settings/mcp", { scripting: { endpoints: TOOLS } });
    expect(await isUnknown("count")).toBe(true);
    const { endpoints } = await admin.json("script_endpoints_list");
    expect(endpoints[0]).toMatchObject({
      registered: false,
      registrationError: expect.stringContaining("disabled"),
    });
  });

  test.each([
    [{ description: undefined }, "description"],
    [{ description: " " }, "description"],
    [{ name: "count" }, "another declared tool"],
    [{ name: "sql_query" }, "built-in"],
    [{ name: "execute_script" }, "built-in"],
    [{ name: "9lives" }, "valid tool name"],
    [{ providerId: "platform" }, "providerId"],
    [{ providerId: "files" }, "providerId"],
    [{ function: "pkg.module.absent" }, "does not exist"],
    [{ project: "Other" }, "does not exist"],
    [{ inputSchema: { type: "object", properties: { dryRun: {} } } }, "dryRun"],
    [{ inputSchema: { type: "object", properties: { a: { type: 5 } } } }, "Not a valid schema"],
    [
      { inputSchema: { type: "object", $ref: "https://schemas.example/a" } },
      "nothing is ever fetched",
    ],
    [{ readonly: true }, "readonly"],
    [{ timeoutSeconds: 0 }, "timeoutSeconds"],
  ])("store a declaration with %j, and refuse it alone", async (fault, reason) => {
    const logged = portico.logs.length;
    await configure([...TOOLS, declare("caller", fault), "nonsense"]);
    const { endpoints } = await admin.json("script_endpoints_list");
    expect(endpoints.map((each: any) => each.registered)).toEqual([true, true, true, false, false]);
    const { name, registrationError } = endpoints[3];
    expect(registrationError).toContain(reason);
    expect((await admin.json("mcp_status")).scripting.refusals[0]).toEqual({
      name,
      registrationError,
    });
    expect((await portico.ok("GET", "/admin/mcp/status")).endpoints).toEqual(endpoints);
    const errors = portico.logs
      .slice(logged)
      .map((line) => JSON.parse(line))
      .filter(({ level }) => level === "error");
    expect(errors[0].msg).toContain(registrationError);
    expect((await admin.call("count")).isError).toBe(false);
  });

  test("do not publish a script that takes a declared name later", async () => {
    const late = { ...declare("late"), function: "latecomer.late" };
    await configure([late]);
    await portico.ok("POST", "/portal/scripts", {
      name: "latecomer",
      project: "Plant",
      source: "def late():\n    return 1\n",
    });
    await portico.ok("POST", `/portal/scripts/${script.id}/tools`, {
      name: "c",
      function: "count",
      description: "d",
    });
    expect(await isUnknown("late")).toBe(true);
    await configure([late]);
    expect(await admin.json("late")).toBe(1);
  });

  test("keep a declared function from being dropped or deleted", async () => {
    const source = SOURCE.replace("def bump", "def other");
    const saved = await portico.api("PUT", `/portal/scripts/${script.id}/source`, { source });
    expect([saved.status, saved.text.includes("bump")]).toEqual([400, true]);
    expect((await portico.api("DELETE", `/portal/scripts/${script.id}`)).text).toContain(
      "get_heat_analysis",
    );
  });
});

describe("a call", () => {
  test.each(GENERATIONS)("from the official client on %s follows each save", async (generation) => {
    const client = await connectClient(portico.url, generation, portico.adminKey);
    const heard = await watchToolList(client, generation);
    expect((await client.listTools()).tools.find(({ name }) => name === HEAT.name)).toEqual({
      name: HEAT.name,
      description: HEAT.description,
      annotations: { readOnlyHint: true },
      inputSchema: {
        ...HEAT.inputSchema,
        properties: {
          ...HEAT.inputSchema.properties,
          dryRun: expect.objectContaining({ type: "boolean" }),
        },
      },
    });
    const call = { name: HEAT.name, arguments: { heatId: "123", scale: "5" } };
    expect((await client.callTool(call)).structuredContent).toEqual({ id: "123", scale: 5 });
    await configure([]);
    await expect(client.callTool(call)).rejects.toThrow("Unknown tool");
    await vi.waitFor(() => expect(heard.count).toBeGreaterThan(0));
    await client.close();
  });

  test("needs a key, and a browser session is none", async () => {
    const { headers } = await browserSession(portico);
    for (const sent of [{}, headers, { authorization: "Bearer wrong" }]) {
      const answer = await postRpc(portico.url, { method: "tools/list" }, sent);
      expect(answer.status).toBe(401);
      expect(answer.headers.get("www-authenticate")).toContain(
        `resource_metadata="${portico.url}/.well-known/`,
      );
    }
  });

  test("has its arguments checked against the schema, or else the signature", async () => {
    await configure([HEAT, declare("heat"), declare("anything")]);
    for (const name of [HEAT.name, "heat"]) {
      expect(await admin.refusal(name)).toContain("heatId is required");
      expect(await admin.refusal(name, { heatId: "1", extra: 1 })).toContain(
        "extra is not an argument",
      );
      expect(await admin.json(name, { heatId: "1", scale: null })).toEqual({ id: "1", scale: 1 });
    }
    const args = '{"id":9007199254740993,"x":1.0,"none":null}';
    const message = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"anything","arguments":${args}}}`;
    const { body } = await postRpc(portico.url, message, { "x-api-key": portico.adminKey });
    expect(textOf(body.result)).toBe(args);
  });

  test("with no schema is offered one from the signature, which follows each save", async () => {
    const source = (parameters: string) => `def pack(${parameters}):\n    return [box, count]\n`;
    const fields = { name: "packing", project: "Plant", language: "python" };
    const { id } = await portico.ok("POST", "/portal/scripts", {
      ...fields,
      source: source('box = "private detail", *, count: int'),
    });
    await configure([declare("pack", { function: "packing.pack" })]);
    const client = await connectClient(portico.url, GENERATIONS[0], portico.adminKey);
    const listed = async () =>
      (await client.listTools()).tools.find(({ name }) => name === "pack")!.inputSchema;
    const dryRun = expect.objectContaining({ type: "boolean" });
    expect(await listed()).toEqual({
      type: "object",
      properties: { box: { type: "string" }, count: { type: "integer" }, dryRun },
      required: ["count"],
      additionalProperties: false,
    });
    expect(await admin.json("pack", { box: 1.5, count: "5" })).toEqual(["1.5", 5]);
    expect(await admin.json("pack", { box: [1], count: 1.5 })).toEqual([[1], 1.5]);

    const heard = await watchToolList(client, GENERATIONS[0]);
    const save = { source: source("box, count, **more") };
    await portico.ok("PUT", `/portal/scripts/${id}/source`, save);
    expect(await listed()).toEqual({
      type: "object",
      properties: { box: {}, count: {}, dryRun },
      required: ["box", "count"],
      additionalProperties: true,
    });
    await expect.poll(() => heard.count).toBeGreaterThan(0);
    await client.close();
  });

  test("may have a schema that leaves out its type", async () => {
    await configure([{ ...HEAT, inputSchema: { properties: { heatId: { type: "string" } } } }]);
    const listed = (await admin.tools()).find(({ name }) => name === HEAT.name);
    expect(listed.inputSchema.type).toBe("object");
    expect(await admin.json(HEAT.name, { heatId: "7" })).toEqual({ id: "7", scale: 1 });
  });

  test("with dryRun passes every check and runs nothing", async () => {
    const before = await admin.json("count");
    expect(await admin.json("bump", { dryRun: true })).toMatchObject({
      dryRun: true,
      target: "scripting/Plant/bump",
    });
    const tried = await admin.json(HEAT.name, { heatId: "7", dryRun: true });
    expect(tried.arguments).toEqual({ heatId: "7" });
    expect(await admin.refusal("bump", { dryRun: "yes" })).toContain("dryRun must be boolean");
    expect(await admin.refusal(HEAT.name, { dryRun: true })).toContain("heatId is required");
    expect(await admin.json("bump", { dryRun: false })).toBe(before + 1);
    await configure(TOOLS, { readOnly: true });
    expect(await admin.refusal("bump", { dryRun: true })).toContain("read-only");
  });

  test("runs as the script, knows its caller, and is audited for both", async () => {
    await configure([...TOOLS, declare("caller")]);
    const user = await addUser(portico, ["caller"]);
    const agent = bareCaller(portico.url, user.key);
    expect(await agent.json("caller")).toMatchObject({
      user_id: user.id,
      email: user.email,
      auth_type: "api_key",
    });
    const { headers } = await agent.send({ method: "tools/call", params: { name: "bump" } });
    const { items } = await portico.ok(
      "GET",
      `/admin/audit?session_id=${headers.get("x-request-id")}`,
    );
    expect(
      items.map((row: any) => `${row.source} ${row.principal} ${row.tool_name}`).sort(),
    ).toEqual([`mcp user:${user.email} bump`, "script script:Plant/pkg.module kv_increment"]);
  });

  test("that fails tells the caller fail's message alone, and its owner everything", async () => {
    await configure([declare("refuse"), declare("crash")]);
    expect(await admin.refusal("refuse")).toBe("No such heat.");
    expect(await admin.refusal("crash")).toMatch(
      /^crash failed\. Its owner can see more under request [\w-]+\.$/,
    );
    const { items } = await portico.ok("GET", `/portal/scripts/${script.id}/failures?source=tool`);
    expect(items[0]).toMatchObject({
      name: "crash",
      status: 500,
      error: expect.stringContaining("private detail"),
    });
    expect(portico.logs.join("")).toContain("private detail");
  });

  test("whose result is too large says so", async () => {
    await configure([declare("huge")]);
    expect(await admin.refusal("huge")).toBe("huge ran. The result is past the limit of 10 MiB.");
  });

  test("is stopped at its time limit", async () => {
    await configure([declare("spin", { timeoutSeconds: 0.2 })]);
    expect(await admin.refusal("spin")).toContain("timed out after 0.2 s");
  });

  test("is refused while its script is disabled", async () => {
    await portico.ok("PATCH", `/portal/scripts/${script.id}`, { status: "disabled" });
    expect(await admin.refusal("count")).toContain("its script is disabled");
    await portico.ok("PATCH", `/portal/scripts/${script.id}`, { status: "active" });
  });
});

describe("a changed signature", () => {
  const sourceOf = (parameters: string) => `def ship(${parameters}):\n    return "shipped"\n`;
  const BY_HAND = {
    type: "object",
    properties: { sku: { type: "string", minLength: 2 }, count: { type: "integer" } },
    required: ["sku"],
  };
  let made = 0;

  /** Publishes `ship(sku, count = 1)`, by default with the schema that the portal offers. */
  async function published(schema?: object) {
    const name = `shipping${++made}`;
    const source = sourceOf("sku, count = 1");
    const { id } = await portico.ok("POST", "/portal/scripts", { name, source });
    const path = `/portal/scripts/${id}`;
    const offered = async () =>
      (await portico.ok("GET", `${path}/tools`)).functions[0].input_schema;
    const tool = { name: "ship", function: "ship", description: "Ships." };
    await portico.ok("POST", `${path}/tools`, {
      ...tool,
      input_schema: schema ?? (await offered()),
    });
    const host: any = { services: async () => portico.services };
    return {
      path,
      tool,
      offered,
      status: async () => (await portico.ok("GET", `${path}/tools`)).tools[0],
      save: (parameters: string) =>
        portico.api("PUT", `${path}/source`, { source: sourceOf(parameters) }),
      /** Exports now, and gives a way to import that folder with edits. */
      async checkOut() {
        const { files } = await commands.exportFiles(host, {});
        return async (parameters: string, edit = {}) => {
          const tools = JSON.parse(files["tools.json"]!).map((each: any) =>
            each.name === "ship" ? { ...each, ...edit } : each,
          );
          const folder = {
            "portico.lock": files["portico.lock"]!,
            "tools.json": JSON.stringify(tools),
            [`scripts/default/${name}.star`]: sourceOf(parameters),
          };
          return (await commands.importFiles(host, { files: folder, dryRun: false })).join("\n");
        };
      },
      /** Stores a schema whatever it is, as a save under an earlier release left it. */
      store: (inputSchema: object) =>
        configure([{ ...tool, project: "default", function: `${name}.ship`, inputSchema }]),
    };
  }

  test("is followed by a schema that was read from it, in a save and a restore", async () => {
    const { path, save, status, offered } = await published();
    const first = await offered();
    const client = await connectClient(portico.url, GENERATIONS[0], portico.adminKey);
    const heard = await watchToolList(client, GENERATIONS[0]);
    expect((await save("article, depot, count = 2")).status).toBe(200);
    expect((await status()).inputSchema).toEqual(await offered());
    expect(await admin.json("ship", { article: "A", depot: "B" })).toBe("shipped");
    expect(await admin.refusal("ship", { article: "A", depot: "B", count: [] })).toContain("count");
    await expect.poll(() => heard.count).toBeGreaterThan(0);
    await client.close();
    expect((await save("article, dryRun = False")).text).toContain("keeps the argument dryRun");
    await portico.ok("POST", `${path}/versions/1/restore`, {});
    expect((await status()).inputSchema).toEqual(first);
  });

  test("is followed by a schema as 0.1.0 read it", async () => {
    const properties = { sku: {}, count: { type: "integer", default: 1 } };
    const { save } = await published({ type: "object", properties, required: ["sku"] });
    await save("article, count = 1");
    expect(await admin.json("ship", { article: "A" })).toBe("shipped");
  });

  test("is refused if a hand-written schema could not call it", async () => {
    const { path, save, status, tool } = await published(BY_HAND);
    for (const [parameters, reason] of [
      ["sku, depot, count = 1", "does not list depot, which ship() requires"],
      ["article = 1, count = 1", "lists sku, which ship() does not take"],
      ["sku, amount = 1", "lists count, which ship() does not take"],
    ] as const) {
      const { status, text } = await save(parameters);
      expect([status, text]).toEqual([400, expect.stringContaining(reason)]);
    }
    expect((await save("**more")).status).toBe(200);
    expect((await save("sku, count = 1, depot = 1")).status).toBe(200);
    expect((await status()).inputSchema).toEqual(BY_HAND);

    const change = (properties: object) =>
      portico.api("POST", `${path}/tools`, {
        ...tool,
        replaces: "ship",
        input_schema: { properties },
      });
    expect((await change({ depot: {} })).body.error.details).toMatchObject([
      { field: "input_schema" },
    ]);
    expect((await change({ sku: {}, depot: {} })).status).toBe(201);
    expect((await portico.api("POST", `${path}/versions/1/restore`, {})).text).toContain(
      "lists depot",
    );
  });

  test("that left a tool uncallable shows, stops no save, and can be mended by one", async () => {
    const { save, status, store } = await published();
    await save("article");
    await store(BY_HAND);
    expect(await status()).toMatchObject({
      refused: true,
      registrationError: expect.stringContaining("does not list article"),
    });
    expect((await save("article, note = 1")).status).toBe(200);
    await save("sku, count = 1");
    expect(await admin.json("ship", { sku: "A1" })).toBe("shipped");
  });

  test("is caught up with at a start, unless the schema still fits", async () => {
    const { save, status, store, offered } = await published();
    const { follower } = portico.services.mcp;
    const first = await offered();
    await save("sku, count = 1, free = False");
    await store(first);
    await follower.catchUp();
    await save("sku, count = 1, free = False, note = 1");
    expect(await admin.refusal("ship", { sku: "A", free: true })).toContain("not an argument");
    await configure([]);
    await save("article");
    await store(first);
    await follower.catchUp();
    expect(await status()).toMatchObject({ registered: true, inputSchema: await offered() });
  });

  test("is followed in an import whose tools.json is left as it was", async () => {
    const { checkOut, status, offered } = await published();
    const importWith = await checkOut();
    await importWith("article", { description: "Ships an article." });
    expect(await admin.json("ship", { article: "A" })).toBe("shipped");
    for (const parameters of ["sku, count = 1, depot = 1", "item"]) {
      await importWith(parameters);
      expect((await status()).inputSchema).toEqual(await offered());
      expect(await importWith(parameters)).toMatch(/follows the function[^]*Nothing to change/);
    }
  });

  test("is imported only together with the hand-written schema that can call it", async () => {
    const importWith = await (await published(BY_HAND)).checkOut();
    await expect(importWith("article")).rejects.toThrow(/Nothing was imported[^]*:1:1: .*article/);
    // The tool is renamed too, and its key must still come along.
    const agent = await withKey({ tools: ["ship"] });
    const inputSchema = { properties: { article: { type: "string" } } };
    await importWith("article", { name: "send", inputSchema });
    expect(await agent.json("send", { article: "A" })).toBe("shipped");
  });
});

describe("policy", () => {
  /** Whether `bump` ran, directly and through execute_tool alike. A read always does. */
  async function mayBump(agent = admin): Promise<boolean> {
    const before = await agent.json("count");
    const direct = await agent.call("bump");
    const indirect = await agent.call("execute_tool", { name: "bump" });
    expect([indirect.isError, await agent.json("count")]).toEqual([
      direct.isError,
      before + (direct.isError ? 0 : 2),
    ]);
    return !direct.isError;
  }

  test("a read-only server refuses mutations", async () => {
    await configure(TOOLS, { readOnly: true });
    expect(await mayBump()).toBe(false);
  });

  test("a tool that is declared read-only cannot write", async () => {
    await configure([declare("bump", { readOnly: true }), declare("count")]);
    const before = await admin.json("count");
    expect(await admin.refusal("bump")).toContain("read-only");
    expect(await admin.json("count")).toBe(before);
  });

  test.each([
    [[], false, false],
    [["scripting/Plant/bump"], true, true],
    [["scripting/Plant/"], true, true],
    [["Plant:bump"], true, true],
    [["scripting/bump"], true, false],
    [["scripting/Plant"], false, false],
    [["scripting/bump/"], false, false],
    [["scripting:script_run"], false, false],
  ])(
    "the allowlist %j admits it on the server: %s, on a key: %s",
    async (list, onServer, onKey) => {
      expect(await mayBump(await withKey({ mutation_allowlist: list }))).toBe(onKey);
      await configure(TOOLS, { mutationAllowlist: list });
      expect(await mayBump()).toBe(onServer);
    },
  );

  test("a key's allowlist cannot widen the server's", async () => {
    await configure(TOOLS, { mutationAllowlist: [] });
    expect(await mayBump(await withKey({ mutation_allowlist: ["scripting/"] }))).toBe(false);
  });

  test("a caller sees and calls only what their persona and key allow", async () => {
    const agent = bareCaller(portico.url, (await addUser(portico, ["caller"])).key);
    expect(await agent.toolNames()).toEqual(["bump", "count", HEAT.name]);
    expect(await agent.refusal("sql_query")).toContain("may not call");

    const analyst = bareCaller(portico.url, (await addUser(portico, ["analyst"])).key);
    await portico.ok("PUT", "/admin/personas/analyst", {
      roles: ["analyst"],
      tools: { allow: ["heat:*"] },
    });
    expect(await analyst.toolNames()).toEqual([HEAT.name]);
    expect(await analyst.refusal("count")).toContain("may not call");

    const narrow = await withKey({ tools: ["count", "execute_tool"] });
    expect(await narrow.toolNames()).toEqual(["count", "execute_tool"]);
    expect(await narrow.refusal("execute_tool", { name: "bump" })).toContain("does not reach");
    expect(await (await withKey({ tools: [] })).toolNames()).toEqual([]);
  });

  test("a discoverable tool brings the two that find and call it", async () => {
    await configure([{ ...HEAT, discoverable: true, keywords: ["furnace"] }]);
    const agent = bareCaller(portico.url, (await addUser(portico, ["caller"])).key);
    expect(await agent.toolNames()).toEqual(["execute_tool", "tool_search"]);
    expect(await agent.json("tool_search", { query: "furnace" })).toMatchObject([
      { name: HEAT.name },
    ]);
    expect(await agent.json("tool_search")).toHaveLength(1);
    expect(
      await agent.json("execute_tool", { name: HEAT.name, parameters: { heatId: "7" } }),
    ).toMatchObject({ id: "7" });
    expect(await agent.refusal("execute_tool", { name: "mcp_status" })).toContain("may not call");
  });

  test("another source is governed as the provider files", async () => {
    const { registry } = portico.services.mcp;
    const read = async () => ({ contents: [{ uri: "docs://a", text: "a" }] });
    registry.offerFiles({
      tools: [
        {
          name: "hello",
          description: "Greets",
          inputSchema: { type: "object" },
          run: async () => textResult("hi"),
        },
      ],
      resources: [{ uri: "docs://a", name: "a", read }],
      resourceTemplates: [{ uriTemplate: "source://{x}", name: "source", restricted: true, read }],
    });
    const agent = bareCaller(portico.url, (await addUser(portico, ["caller"])).key);
    const resourcesOf = async (who: typeof admin) =>
      (await who.send({ method: "resources/list" })).body.result.resources;
    expect([await resourcesOf(admin), await resourcesOf(agent)]).toEqual([
      [{ uri: "docs://a", name: "a" }],
      [],
    ]);
    const readSource = { method: "resources/read", params: { uri: "source://hello" } };
    expect((await admin.send(readSource)).body.result.contents).toHaveLength(1);
    const narrow = await withKey({ tools: ["files:*"] });
    expect(await resourcesOf(narrow)).toHaveLength(1);
    expect((await narrow.send(readSource)).body.error.message).toContain("not found");
    expect(await agent.refusal("hello")).toContain("may not call");
    expect((await admin.call("hello")).text).toBe("hi");
    await configure(TOOLS, { mutationAllowlist: [] });
    expect(await admin.refusal("hello")).toContain("files/hello");
    registry.offerFiles({});
  });
});

describe("a script's own tools", () => {
  const path = `/portal/scripts/${script.id}/tools`;

  test("are declared from a signature, tried, changed and removed", async () => {
    await portico.ok("PUT", "/admin/settings/mcp", {});
    const { functions } = await portico.ok("GET", path);
    const { input_schema, doc } = functions.find(({ name }: any) => name === "heat");
    const tool = {
      name: "heat",
      function: "heat",
      description: doc,
      input_schema,
      enable_provider: true,
    };
    await portico.ok("POST", path, tool);
    const tried = await portico.ok("POST", `${path}/heat/call`, {
      arguments: { heatId: 1, scale: "2" },
    });
    expect(tried).toMatchObject({ is_error: false, text: '{"id":1,"scale":2}' });

    expect((await portico.api("POST", path, tool)).status).toBe(409);
    const bad = await portico.api("POST", path, {
      ...tool,
      name: "b",
      input_schema: { type: "array" },
    });
    expect(bad.body.error.details).toMatchObject([{ field: "input_schema" }]);
    await portico.ok("POST", path, { ...tool, name: "melt", replaces: "heat" });
    expect((await portico.ok("GET", path)).tools).toMatchObject([
      { name: "melt", registered: true },
    ]);
    await portico.ok("DELETE", `${path}/melt`);
    expect(await isUnknown("melt")).toBe(true);
  });

  test("say what blocks them, and count the calls that are refused", async () => {
    const blocked = async () => (await portico.ok("GET", path)).tools.map((it: any) => it.blocked);
    const refused = async () =>
      (await portico.ok("GET", `/portal/scripts/${script.id}/statistics?source=tool`)).totals
        .refused;
    const before = await refused();
    expect(await blocked()).toEqual([null, null, null]);

    await configure(TOOLS, { readOnly: true });
    expect(await blocked()).toEqual([null, expect.stringContaining("Read-only"), null]);
    await admin.refusal("bump");
    await admin.refusal("bump", { dryRun: true });
    await configure(TOOLS, { mutationAllowlist: ["scripting/Other/"] });
    expect(await blocked()).toEqual([null, expect.stringContaining("scripting/Plant/bump"), null]);
    await admin.refusal("bump");
    await configure([...TOOLS, declare("refuse", { readOnly: true })], {
      mutationAllowlist: ["scripting/bump"],
    });
    expect(await blocked()).toEqual([null, null, null, null]);
    // This one reaches its function, so it is an error and no refusal.
    await admin.refusal("refuse");

    await portico.ok("PATCH", `/portal/scripts/${script.id}`, { status: "deprecated" });
    const { endpoints } = await admin.json("script_endpoints_list");
    await admin.refusal("count");
    await portico.ok("PATCH", `/portal/scripts/${script.id}`, { status: "active" });
    expect(endpoints[0].blocked).toBe("Its script is deprecated.");
    expect((await refused()) - before).toBe(3);
  });

  test("are not shown as live on their script when they are blocked or malformed", async () => {
    const live = async () =>
      (await portico.ok("GET", `/portal/scripts/${script.id}`)).uses.map((use: any) => use.enabled);
    const tools = [
      declare("count", { readOnly: true }),
      declare("bump"),
      declare("count", { readOnly: true }),
      declare("count", { name: "slow", timeoutSeconds: "long" }),
    ];
    await configure(tools);
    expect(await live()).toEqual([true, true, false, false]);
    for (const policy of [{ readOnly: true }, { mutationAllowlist: [] }]) {
      await configure(tools, policy);
      expect(await live()).toEqual([true, false, false, false]);
    }
    await configure(tools, { mutationAllowlist: ["scripting/Plant/bump"] });
    expect(await live()).toEqual([true, true, false, false]);
  });

  test("with one name are edited and removed apart", async () => {
    const copies = ["first", "second", "third"].map((description) =>
      declare("count", { description }),
    );
    const left = async () => (await portico.ok("GET", path)).tools.map((it: any) => it.description);
    const edit = { function: "count", replaces: "count" };
    await configure(copies);
    await portico.ok("DELETE", `${path}/count?copy=1`);
    expect(await left()).toEqual(["first", "third"]);
    await portico.ok("POST", path, { ...edit, name: "count", description: "edited" });
    await portico.ok("POST", path, {
      ...edit,
      replaces_copy: 1,
      name: "tally",
      description: "moved",
    });
    expect(await left()).toEqual(["edited", "moved"]);
    await configure(copies);
    await portico.ok("DELETE", `${path}/count`);
    expect(await left()).toEqual(["first", "second"]);
  });

  test("are named in vain by an entry with a slip, which is warned of", async () => {
    const key = await portico.ok("POST", "/admin/api-keys", {
      name: "slips",
      endpoints: ["no-such"],
      tools: ["count", "heat:*", "@declared", "kv_*", "execute_script", "cuont"],
      mutation_allowlist: ["scripting/Plant/", "platform:manage_script", "bump", "scripting/bump"],
    });
    expect(key.warnings).toEqual([
      'No endpoint matches "no-such".',
      'No tool matches "cuont".',
      'No tool matches "bump", "scripting/bump". For bump, write scripting/Plant/bump.',
    ]);
    await configure(TOOLS, { mutationAllowlist: ["scripting/bump", "scripting/plant/"] });
    expect((await portico.ok("GET", "/portal/attention")).items).toContainEqual(
      expect.objectContaining({ detail: 'No tool matches "scripting/plant/".' }),
    );
  });

  test("are listed before a persona's change cuts their script off", async () => {
    const persona = await portico.ok("GET", "/admin/personas/admin");
    const impact = async (change: object) =>
      (await portico.ok("POST", "/admin/personas/admin/impact", { ...persona, ...change })).items;
    expect(await impact({ description: "Harmless" })).toEqual([]);
    expect(await impact({ tools: { allow: ["*"], deny: ["kv_get", "sql_query"] } })).toMatchObject([
      { name: "pkg.module", loses: ["the tool kv_get"] },
    ]);
    const [stopped] = await impact({ roles: [] });
    expect(stopped.uses).toContain('the MCP tool "bump"');
    expect(stopped.loses).toEqual(["the tool kv_increment", "the tool kv_get"]);
    expect(await portico.ok("GET", "/admin/personas/admin")).toEqual(persona);
    await portico.ok("PUT", "/admin/settings/mcp", { scripting: { endpoints: TOOLS } });
    expect(await impact({ roles: [] })).toEqual([]);
  });

  test("are declared by administrators alone", async () => {
    const author = await addUser(portico, ["author"]);
    const own = await portico.ok(
      "POST",
      "/portal/scripts",
      { name: "mine", source: SOURCE },
      author,
    );
    const tool = { name: "mine", function: "count", description: "d" };
    expect(
      (await portico.api("POST", `/portal/scripts/${own.id}/tools`, tool, author)).status,
    ).toBe(403);
    expect((await portico.api("POST", path, tool, author)).status).toBe(404);
    expect(
      (await portico.api("POST", `/portal/scripts/${own.id}/tools/count/call`, {}, author)).status,
    ).toBe(400);
    expect(await isUnknown("mine")).toBe(true);
  });
});
