import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { commands } from "@/lib/host/server/commands";
import { addKey, addUser } from "@/lib/testing/identity";
import { examplesIn } from "@/lib/testing/manual";
import { bareCaller, connectClient, GENERATIONS } from "@/lib/testing/mcp-client";
import { startPortico } from "@/lib/testing/portico";

const SOURCE = `
def policy():
    return "Returns are free."

def logo():
    return b"\\xff\\x00"

def order(id: int):
    if id == 13:
        return {}["private detail"]
    return {"id": id, "asked_by": run.caller["auth_type"]} if id < 100 else None

def bump():
    return platform.kv.increment("count")

def apology(customer, tone = "warm"):
    """Drafts an apology.

    customer: Who it is for
    """
    if tone == "broken":
        return [{"role": "nobody", "content": "x"}]
    return "Apologise to %s in a %s tone." % (customer, tone)
`;

const portico = await startPortico();
const admin = bareCaller(portico.url, portico.adminKey);
const script = await portico.ok("POST", "/portal/scripts", {
  name: "shop",
  language: "python",
  source: SOURCE,
});
const host: any = { services: async () => portico.services };
const path = `/portal/scripts/${script.id}`;

const declare = (name: string, kind: string, more = {}) => ({
  name,
  kind,
  project: "default",
  function: `shop.${name}`,
  description: `The ${name}`,
  ...more,
});
const CONTENT = [
  declare("policy", "resource", {
    uri: "shop://policy",
    mimeType: "text/markdown",
    title: "Policy",
  }),
  declare("logo", "resource", { uri: "shop://logo" }),
  declare("order", "resource", { uri: "shop://orders/{id}" }),
  declare("bump", "resource", { uri: "shop://bump" }),
  declare("apology", "prompt"),
];
const configure = (endpoints: unknown[] = CONTENT, more = {}) =>
  portico.ok("PUT", "/admin/settings/mcp", {
    providers: { scripting: true },
    scripting: { endpoints },
    ...more,
  });

const clients: { close(): Promise<void> }[] = [];
async function connect(key = portico.adminKey, generation: (typeof GENERATIONS)[number] = "2025") {
  const client = await connectClient(portico.url, generation, key);
  clients.push(client);
  return client;
}
beforeEach(() => configure());
afterEach(() => Promise.all(clients.splice(0).map((client) => client.close())));

describe.each(GENERATIONS)("the official client on %s", (generation) => {
  test("lists and reads resources and templates, and gets prompts", async () => {
    const client = await connect(portico.adminKey, generation);
    expect((await client.listResources()).resources).toMatchObject([
      { uri: "shop://bump" },
      { uri: "shop://logo" },
      { uri: "shop://policy", name: "policy", title: "Policy", mimeType: "text/markdown" },
    ]);
    expect((await client.listResourceTemplates()).resourceTemplates).toMatchObject([
      { uriTemplate: "shop://orders/{id}", description: "The order" },
    ]);
    const read = async (uri: string) => (await client.readResource({ uri })).contents;
    expect(await read("shop://policy")).toEqual([
      { uri: "shop://policy", mimeType: "text/markdown", text: "Returns are free." },
    ]);
    expect(await read("shop://logo")).toMatchObject([{ blob: "/wA=" }]);
    expect(await read("shop://orders/42")).toMatchObject([
      { mimeType: "application/json", text: '{"id":42,"asked_by":"api_key"}' },
    ]);
    await expect(read("shop://orders/404")).rejects.toThrow(/not found/i);
    await expect(read("shop://orders/many")).rejects.toThrow("id must be integer");

    expect((await client.listPrompts()).prompts).toMatchObject([
      {
        name: "apology",
        arguments: [
          { name: "customer", description: "Who it is for", required: true },
          { name: "tone", required: false },
        ],
      },
    ]);
    const get = (args: Record<string, string>) =>
      client.getPrompt({ name: "apology", arguments: args });
    expect((await get({ customer: "Ada", tone: "" })).messages).toEqual([
      { role: "user", content: { type: "text", text: "Apologise to Ada in a warm tone." } },
    ]);
    await expect(get({})).rejects.toThrow("customer");
    await expect(get({ customer: "Ada", mood: "x" })).rejects.toThrow("mood");
    expect(await admin.toolNames()).not.toContain("policy");
  });

  test("hears that the lists have changed", async () => {
    const client = await connect(portico.adminKey, generation);
    const heard = new Set<string>();
    for (const list of ["resources", "prompts"] as const) {
      client.setNotificationHandler(
        `notifications/${list}/list_changed`,
        () => void heard.add(list),
      );
    }
    if (generation !== "2025") {
      await client.listen({ resourcesListChanged: true, promptsListChanged: true });
    }
    // A 2025 client opens its stream in the background, so one change may come too early.
    await vi.waitFor(async () => {
      await configure([]);
      expect(heard.size).toBe(2);
    }, 10_000);
  });
});

test("personas and keys decide who sees and reads them", async () => {
  await portico.ok("PUT", "/admin/personas/support", {
    roles: ["support"],
    tools: { allow: ["@declared"], deny: ["order"] },
  });
  const support = await connect((await addUser(portico, ["support"])).key);
  expect((await support.listResources()).resources).toHaveLength(3);
  expect((await support.listPrompts()).prompts).toHaveLength(1);
  expect((await support.listResourceTemplates()).resourceTemplates).toEqual([]);
  await expect(support.readResource({ uri: "shop://orders/1" })).rejects.toThrow(/not found/i);

  const narrow = await connect((await addKey(portico, { tools: ["policy"] })).key);
  expect((await narrow.listResources()).resources).toMatchObject([{ name: "policy" }]);
  await narrow.readResource({ uri: "shop://policy" });
  await expect(narrow.readResource({ uri: "shop://logo" })).rejects.toThrow(/not found/i);
  await expect(narrow.getPrompt({ name: "apology" })).rejects.toThrow("Unknown prompt");
});

test("a read is audited, cannot write, and works on a read-only server", async () => {
  await configure([...CONTENT.slice(3), { ...CONTENT[2], name: "audited" }], { readOnly: true });
  const client = await connect();
  await client.readResource({ uri: "shop://orders/7" });
  await vi.waitFor(async () => {
    expect((await portico.ok("GET", "/admin/audit?tool_name=audited")).items).toMatchObject([
      { source: "mcp", success: true, parameters: { kind: "resource", arguments: ["id"] } },
    ]);
  }, 10_000);
  await configure();
  await expect(client.readResource({ uri: "shop://bump" })).rejects.toThrow("write was refused");
});

test("a failure is kept and replayed, and so is an answer that is no prompt", async () => {
  const client = await connect();
  const error = await client.readResource({ uri: "shop://orders/13" }).catch((thrown) => thrown);
  expect(error.message).toContain("order failed");
  expect(error.message).not.toContain("private detail");
  await expect(
    client.getPrompt({ name: "apology", arguments: { customer: "Ada", tone: "broken" } }),
  ).rejects.toThrow("not valid");
  const kept = (query: string) =>
    vi.waitFor(async () => {
      const { items } = await portico.ok("GET", `${path}/failures?${query}`);
      expect(items).toHaveLength(1);
      return items[0];
    }, 10_000);
  expect(await kept("source=prompt")).toMatchObject({ name: "apology" });
  const { id } = await kept("source=resource&q=private");
  const source = SOURCE.replace('{}["private detail"]', '"unlucky"');
  expect((await portico.ok("POST", `${path}/failures/${id}/replay`, { source })).result).toBe(
    "unlucky",
  );
});

test("a bad declaration is refused on its own", async () => {
  const resource = (name: string, more: object) => ({ ...CONTENT[2], name, ...more });
  const bad = {
    "needs one": resource("a", { uri: undefined }),
    "percent-encoded": resource("b", { uri: "shop://my orders/{id}" }),
    "orders://{id}": resource("c", { uri: "shop://orders{?id}" }),
    "each parameter once": resource("d", { uri: "shop://{id}/{id}" }),
    "another declared resource": resource("e", {}),
    "always read-only": resource("f", { uri: "f://{id}", readOnly: false }),
    "A resource cannot": resource("g", { uri: "g://{id}", approval: { roles: ["admin"] } }),
    "A tool cannot": resource("h", { kind: undefined }),
    "needs {id}": resource("i", { uri: "i://{number}" }),
  };
  await configure([...CONTENT, ...Object.values(bad)]);
  const { endpoints } = await portico.ok("GET", "/admin/mcp/status");
  expect(endpoints.map((each: any) => each.registrationError)).toEqual([
    ...CONTENT.map(() => null),
    ...Object.keys(bad).map((words) => expect.stringContaining(words)),
  ]);
});

test("one is published, tried and removed through its script", async () => {
  await configure([]);
  const order = { name: "order", kind: "resource", function: "order", description: "An order" };
  const publish = (more: object) => portico.api("POST", `${path}/tools`, { ...order, ...more });
  expect((await publish({ uri: "shop://orders" })).text).toContain("needs {id}");
  expect((await publish({ uri: "shop://{id}/{line}" })).text).toContain("no parameter");
  expect((await publish({ uri: "shop://orders/{id}" })).status).toBe(201);
  expect((await publish({ uri: "shop://orders/{id}", replaces: "order" })).status).toBe(201);
  expect((await publish({ uri: "shop://orders/{id}", name: "twin" })).status).toBe(409);
  const call = (args: object) =>
    portico.ok("POST", `${path}/tools/order/call`, { arguments: args });
  expect(JSON.parse((await call({ id: 5 })).text).contents[0].uri).toBe("shop://orders/5");
  expect(await call({ id: 500 })).toMatchObject({ is_error: true });
  await portico.ok("DELETE", `${path}/tools/order`);
  expect((await (await connect()).listResourceTemplates()).resourceTemplates).toEqual([]);
});

test("they are exported and imported", async () => {
  await configure([]);
  const { files } = await commands.exportFiles(host, {});
  const withContent = { ...files, "tools.json": JSON.stringify(CONTENT) };
  const report = await commands.importFiles(host, { files: withContent, dryRun: false });
  expect(report.join("\n")).toMatch(/resource order: declare.*prompt apology: declare/s);
  expect((await (await connect()).readResource({ uri: "shop://orders/1" })).contents).toHaveLength(
    1,
  );
  expect(JSON.parse((await commands.exportFiles(host, {})).files["tools.json"]!)).toEqual(CONTENT);
});

test("the manual's example works", async () => {
  const [source] = examplesIn("docs/resources.md", "python");
  await portico.ok("POST", "/portal/scripts", { name: "support", language: "python", source });
  await portico.ok("PUT", "/admin/settings/mcp", examplesIn("docs/resources.md", "json")[0]);
  const client = await connect();
  expect((await client.readResource({ uri: "orders://42" })).contents).toMatchObject([
    { text: '{"status":"shipped"}' },
  ]);
  const { messages } = await client.getPrompt({ name: "apology", arguments: { customer: "Ada" } });
  expect(messages).toMatchObject([{ content: { text: expect.stringContaining("warm apology") } }]);
});

test("a save cannot break a resource, and a prompt follows its function", async () => {
  const save = (source: string) => portico.api("PUT", `${path}/source`, { source });
  expect((await save(SOURCE.replace("def policy", "def terms"))).text).toContain("MCP resource");
  expect((await save(SOURCE.replace("(id: int)", "(id: int, shop)"))).text).toContain(
    "needs {shop}",
  );
  expect((await portico.ok("GET", path)).version).toBe(1);
  expect((await save(SOURCE.replace('"warm")', '"warm", length = 3)'))).status).toBe(200);
  const [prompt] = (await (await connect()).listPrompts()).prompts;
  expect(prompt?.arguments?.map(({ name }) => name)).toEqual(["customer", "tone", "length"]);
});

test("an import renames a parameter together with its place in the URI", async () => {
  const source = "def line(id):\n    return id\n";
  await portico.ok("POST", "/portal/scripts", { name: "lines", source });
  await configure([declare("line", "resource", { function: "lines.line", uri: "lines://{id}" })]);
  const { files } = await commands.exportFiles(host, {});
  files["scripts/default/lines.star"] = source.replaceAll("id", "key");
  await expect(commands.importFiles(host, { files, dryRun: false })).rejects.toThrow("needs {key}");
  files["tools.json"] = files["tools.json"]!.replace("{id}", "{key}");
  await commands.importFiles(host, { files, dryRun: false });
  const { contents } = await (await connect()).readResource({ uri: "lines://7" });
  expect(contents).toMatchObject([{ text: "7" }]);
});

test("a caller names positional-only parameters too", async () => {
  const source =
    "def ship(sku, count = 1, depot = 'north', /, note = '', **more):\n" +
    "    return [sku, count, depot, note, more]\n";
  const { id } = await portico.ok("POST", "/portal/scripts", {
    name: "depot",
    language: "python",
    source,
  });
  await configure([declare("ship", "tool", { function: "depot.ship" })]);
  expect(await admin.json("ship", { note: "n", sku: "A" })).toEqual(["A", 1, "north", "n", {}]);
  const args = { depot: "south", other: 2, sku: "A" };
  const draft = await portico.ok("POST", `/portal/scripts/${id}/dry-run`, {
    function: "ship",
    args,
  });
  expect(draft.result).toEqual(["A", 1, "south", "", { other: 2 }]);
});

test("a form that is out of date is told so, before what is wrong with it", async () => {
  const tools = `${path}/tools`;
  const headers = { "if-match": (await portico.api("GET", tools)).headers.get("etag")! };
  await configure([]);
  const uncallable = {
    name: "late",
    function: "order",
    description: "Late.",
    input_schema: { properties: { other: {} } },
  };
  expect((await portico.api("POST", tools, uncallable, { headers })).status).toBe(412);
  expect((await portico.api("POST", tools, uncallable)).status).toBe(400);
});
