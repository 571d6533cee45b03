import { describe, expect, it } from "vitest";
import { commands } from "@/lib/host/server/commands";
import { addKey, addUser } from "@/lib/testing/identity";
import { bareCaller } from "@/lib/testing/mcp-client";
import { startPortico } from "@/lib/testing/portico";
import { createScript, saveScript } from "@/lib/testing/scripts";

const portico = await startPortico();
const [api, ok] = [portico.api.bind(portico), portico.ok.bind(portico)];
const author = await addUser(portico, ["author"]);
const MCP = "/admin/settings/mcp";

const rename = (id, name, key?) => api("PATCH", `/portal/scripts/${id}`, { name }, { key });
const bind = (id, endpoint) =>
  ok("PUT", `/portal/scripts/${id}/endpoint`, { endpoint, auth_mode: "signed_in" });
const declare = (id, tool) =>
  ok("POST", `/portal/scripts/${id}/tools`, {
    function: "count",
    description: "Counts",
    enable_provider: true,
    ...tool,
  });
const readKey = ({ id }) => ok("GET", `/admin/api-keys/${id}`);
const changeSettings = async (edit) => ok("PUT", MCP, edit(await ok("GET", MCP)));
const withTools = (edit) => (settings) => ({
  ...settings,
  scripting: { endpoints: edit(settings.scripting.endpoints) },
});

async function call(endpoint, key = portico.adminKey) {
  const response = await portico.fetch(`/endpoints/${endpoint}`, { headers: { "x-api-key": key } });
  return response.ok ? response.json() : response.status;
}

const COUNTER = `
  def count():
      return platform.kv.increment("n")
  def handle(req):
      return {"json": count()}
`;

describe("a renamed script", () => {
  it("keeps its versions, state, endpoint and tools", async () => {
    const { id } = await createScript(portico, COUNTER, { name: "a.b", key: author.key });
    await saveScript(portico, id, COUNTER, { key: author.key, message: " Count visits " });
    await bind(id, "counter");
    await declare(id, { name: "counter" });
    expect(await call("counter")).toBe(1);
    expect(await ok("GET", `/portal/scripts/${id}/rename?name=tally`)).toMatchObject({
      principal: { from: "script:a.b", to: "script:tally" },
      uses: [{ kind: "endpoint" }, { kind: "tool" }],
    });

    expect((await rename(id, "tally", author.key)).body).toMatchObject({
      name: "tally",
      former_names: ["a.b"],
      principal: "script:tally",
      version: 2,
    });
    expect(await call("counter")).toBe(2);
    expect(await bareCaller(portico.url, portico.adminKey).json("counter")).toBe(3);
    expect((await ok("GET", MCP)).scripting.endpoints).toMatchObject([{ function: "tally.count" }]);
    await ok("POST", `/portal/scripts/${id}/versions/1/restore`, { message: "Undo" });
    const { items } = await ok("GET", `/portal/scripts/${id}/versions`);
    expect(items.map((each) => each.message)).toEqual(["Undo", "Count visits", null]);
    // The tool is still tied to it.
    expect((await saveScript(portico, id, "def handle(req):\n    pass\n")).text).toMatch(/count/);
  });

  it("is refused a name that is taken, or that would bring a declaration to life", async () => {
    const { id } = await createScript(portico, COUNTER, { name: "first" });
    await createScript(portico, COUNTER, { name: "second" });
    expect((await api("GET", `/portal/scripts/${id}/rename?name=second`)).status).toBe(409);
    expect((await rename(id, "second")).status).toBe(409);
    expect((await rename(id, "no spaces")).status).toBe(400);
    expect((await rename(id, "first")).body.former_names).toEqual([]);

    await declare(id, { name: "first" });
    const dead = { name: "dead", project: "default", function: "third.count", description: "x" };
    await changeSettings(withTools((tools) => [...tools, dead]));
    expect((await rename(id, "third")).text).toMatch(/already declare third\.count/);
    expect((await ok("GET", `/portal/scripts/${id}`)).name).toBe("first");
  });

  it("stays with its loaders, at the version that they have", async () => {
    const rate = (n) => `def rate():\n    return ${n}\n`;
    const loading = (name) =>
      `load("${name}", "rate")\ndef handle(req):\n    return {"json": rate()}\n`;
    const { key } = author;
    const library = await createScript(portico, rate(1), { name: "rates", key });
    const { id } = await createScript(portico, loading("rates"));
    await bind(id, "rated");
    await saveScript(portico, library.id, rate(2), { key });
    const preview = `/portal/scripts/${library.id}/rename?name=prices`;
    expect(await ok("GET", preview)).toMatchObject({ loaders: { items: [{ id }] }, warning: null });
    expect(await ok("GET", preview, undefined, { key })).toMatchObject({
      loaders: { items: [], others: 1 },
    });
    expect((await ok("GET", `${preview}-2`)).warning).toMatch(/Python cannot import/);

    await rename(library.id, "prices", key);
    // Reading the library first puts the same version in memory under its new name.
    await ok("GET", `/portal/scripts/${library.id}/diff`);
    expect(await call("rated")).toBe(1);
    expect((await createScript(portico, loading("rates"))).findings).toMatchObject([
      { severity: "warning", message: expect.stringContaining("now named prices") },
    ]);
    await createScript(portico, rate(99), { name: "rates" });
    for (const name of ["rates", "prices"]) {
      expect((await saveScript(portico, id, loading(name))).body.libraries).toMatchObject([
        { name, script_id: library.id, version: 1 },
      ]);
      expect(await call("rated")).toBe(1);
    }
    await ok("POST", `/portal/scripts/${id}/versions/1/restore`, {});
    expect(await call("rated")).toBe(1);
    const { notes } = await commands.exportFiles(
      { services: async () => portico.services } as any,
      {},
    );
    expect(notes.join()).toMatch(/loads a renamed library as rates/);
  });
});

describe("keys", () => {
  it("follow a renamed endpoint", async () => {
    const { id } = await createScript(portico, COUNTER);
    await bind(id, "before");
    const key = await addKey(portico, { endpoints: ["before", "other"] });
    expect(await call("before", key.key)).toBe(1);
    await bind(id, "after");
    expect(await call("after", key.key)).toBe(2);
    expect(await readKey(key)).toMatchObject({ endpoints: ["after", "other"], tools: null });
  });

  it("can be edited, and never become full", async () => {
    await bind((await createScript(portico, COUNTER)).id, "listed");
    const key = await addKey(portico, { tools: ["x"] });
    const edit = (body) => api("PATCH", `/admin/api-keys/${key.id}`, body);
    expect(await call("listed", key.key)).toBe(403);
    expect((await edit({ endpoints: ["listed"] })).body.tools).toEqual(["x"]);
    expect(await call("listed", key.key)).toBe(1);
    expect((await edit({ endpoints: null, tools: null })).status).toBe(400);
    await edit({ endpoints: [] });
    expect(await call("listed", key.key)).toBe(403);
    await ok("DELETE", `/admin/api-keys/${key.id}`);
    expect((await edit({ endpoints: ["listed"] })).status).toBe(404);
  });
});

describe("a renamed tool", () => {
  it("takes keys, grants, personas and allowlists along", async () => {
    const { id } = await createScript(portico, COUNTER);
    await declare(id, { name: "pay_out" });
    const persona = (name, tools) => ok("PUT", `/admin/personas/${name}`, { roles: [name], tools });
    await persona("payer", { allow: ["pay_out"] });
    await persona("wary", { allow: ["*"], deny: ["pay_*"] });
    const [payer, wary] = [await addUser(portico, ["payer"]), await addUser(portico, ["wary"])];
    const key = await addKey(portico, {
      user_email: payer.email,
      tools: ["default:pay_out"],
      mutation_allowlist: ["scripting/default/pay_out"],
    });
    await changeSettings((settings) => ({ ...settings, mutationAllowlist: ["scripting/pay_out"] }));
    const { oauthGrant } = portico.services.core.db.prisma;
    const now = new Date();
    const grant = await oauthGrant.create({
      data: {
        userId: payer.id,
        clientId: "c",
        clientName: "Agent",
        redirectUri: "",
        resource: "",
        tools: ["pay_out"],
        readOnly: false,
        createdAt: now,
        expiresAt: new Date(+now + 6e5),
      },
    });
    const agent = bareCaller(portico.url, key.key);
    expect(await agent.json("pay_out")).toBe(1);

    await declare(id, { name: "settle", replaces: "pay_out" });
    expect(await agent.json("settle")).toBe(2);
    expect(await bareCaller(portico.url, wary.key).toolNames()).not.toContain("settle");

    // The whole settings, as an import sends them.
    const renamed = (tool) => (tool.name === "settle" ? { ...tool, name: "remit" } : tool);
    const saved = await changeSettings(withTools((tools) => tools.map(renamed)));
    expect(saved.mutationAllowlist).toEqual(["scripting/remit"]);
    expect(await agent.json("remit")).toBe(3);
    expect((await oauthGrant.findUnique({ where: { id: grant.id } }))?.tools).toEqual(["remit"]);
  });

  it("moves nothing to or from a built-in tool's name", async () => {
    const { id } = await createScript(portico, COUNTER);
    await declare(id, { name: "mine" });
    const key = await addKey(portico, { tools: ["mine", "sql_query"] });
    for (const [from, name] of [
      ["mine", "sql_query"],
      ["sql_query", "yours"],
    ]) {
      const renamed = (tool) => (tool.name === from ? { ...tool, name } : tool);
      await changeSettings(withTools((tools) => tools.map(renamed)));
      expect((await readKey(key)).tools).toEqual(["mine", "sql_query"]);
    }
  });
});
