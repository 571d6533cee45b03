import { describe, expect, test, vi } from "vitest";
import { ADMIN } from "@/lib/testing/deployment";
import { addKey, addUser } from "@/lib/testing/identity";
import { bareCaller } from "@/lib/testing/mcp-client";
import { startPortico } from "@/lib/testing/portico";
import { commandsOf } from "./script-commands";
import { EXAMPLE_SOURCE } from "./script-help";

const portico = await startPortico();
const admin = bareCaller(portico.url, portico.adminKey);
const configure = (settings: object) => portico.ok("PUT", "/admin/settings/mcp", settings);
const manage = (command: string, fields = {}, who = admin) =>
  who.json("manage_script", { command, ...fields });
const refusal = (command: string, fields = {}, who = admin) =>
  who.refusal("manage_script", { command, ...fields });

const MAIN = "def main():\n    return run.params\n";

test("the built-in tools are listed, and two of them only when turned on", async () => {
  const always = [
    "execute_tool",
    "http_request",
    "kv_delete",
    "kv_get",
    "kv_increment",
    "kv_list",
    "kv_set",
    "manage_script",
    "mcp_status",
    "run_script",
    "script_endpoints_list",
    "send_email",
    "sign_data",
    "sign_jwt",
    "sql_execute",
    "sql_query",
    "tool_search",
  ];
  expect(await admin.toolNames()).toEqual(always);
  await configure({ execScript: true, restBridge: true });
  const tools = await admin.tools();
  expect(tools.map(({ name }) => name)).toEqual(
    [...always, "execute_script", "rest_api_call"].sort(),
  );
  expect(JSON.stringify(tools)).not.toContain("$ref");
});

describe("manage_script", () => {
  test("stands on operations that exist, and mutates when they do", () => {
    const { invoker, triggers } = portico.services;
    for (const [name, { mutates, ofScript = [], general }] of Object.entries(
      commandsOf(triggers),
    )) {
      for (const route of general ? [...ofScript, general] : ofScript) {
        expect([name, route in invoker.table, invoker.mutates(route)]).toEqual([
          name,
          true,
          mutates,
        ]);
      }
    }
  });

  test("has a manual whose example can be created, bound and called", async () => {
    const { help } = await manage("help");
    expect(help).toContain(EXAMPLE_SOURCE);
    expect(help).toMatch(/^platform\.query\(sql/m);
    expect((await manage("help", { topic: "re", language: "python" })).help).toContain("re.sub(");

    await admin.json("sql_execute", {
      sql: "CREATE TABLE orders AS SELECT '42' AS id, 'shipped' AS status",
    });
    expect(
      (await manage("validate", { name: "order-lookup", source: EXAMPLE_SOURCE })).findings,
    ).toEqual([]);
    const created = await manage("create", { name: "order-lookup", source: EXAMPLE_SOURCE });
    expect(created.tests).toMatchObject([{ passed: true }]);
    const draft = await manage("run_draft", {
      name: "order-lookup",
      request: { params: { id: "42" } },
    });
    expect(draft).toMatchObject({ status: "succeeded", result: { json: { status: "shipped" } } });

    const binding = JSON.parse(/\{"command": "endpoint_set"[^]*?"signed_in"\}/.exec(help)![0]);
    await admin.json("manage_script", {
      ...binding,
      owner_email: ADMIN.email,
      timeout_seconds: 10,
    });
    const get = () =>
      portico.fetch("/endpoints/orders/42", { headers: { "x-api-key": portico.adminKey } });
    expect(await (await get()).json()).toEqual({ status: "shipped" });

    await manage("endpoint_disable", { name: "order-lookup" });
    expect((await get()).status).toBe(404);
    await manage("endpoint_enable", { name: "order-lookup" });
    expect(await manage("endpoint_list", { name: "order-lookup" })).toMatchObject({
      enabled: true,
      failures: [],
    });
    expect((await manage("endpoint_list")).items).toMatchObject([{ endpoint: "orders" }]);
    expect(await refusal("delete", { name: "order-lookup" })).toContain("orders");
  });

  test("updates, compares and deletes, and names what is wrong", async () => {
    const name = "edited";
    await manage("create", { name, source: MAIN, project: "other" });
    const updated = await manage("update", { name, source: `${MAIN}# more\n`, description: "New" });
    expect(updated).toMatchObject({ version: 2, description: "New", findings: [] });
    expect((await manage("diff", { name })).diff).toContain("+# more");
    expect((await manage("diff", { name, from: 2, to: 1 })).diff).toContain("-# more");
    expect(await refusal("update", { name, source: MAIN, base_version: 1 })).toMatch(/version/);
    expect(await refusal("update", { name, source: "def main():\n    return nothing\n" })).toMatch(
      /2\D+12/,
    );
    expect(await refusal("update", { name, cron: "* * * * *" })).toContain("cron");
    expect(await refusal("update", { name })).toContain("Give something to change");
    expect(await refusal("get")).toContain("name");
    expect(await refusal("explode")).toContain("command must be one of");
    expect(await manage("delete", { id: updated.id })).toEqual({ deleted: true });
  });

  test("drafts any function with arguments", async () => {
    const name = "drafted";
    const source = "def total(price, count = 1):\n    return price * count\n";
    await manage("create", { name, source: MAIN });
    const draft = { name, source, function: "total" };
    expect((await manage("run_draft", { ...draft, args: { price: 7, count: 6 } })).result).toBe(42);
    expect(await refusal("run_draft", draft)).toContain('needs "price"');
    expect(await refusal("run_draft", { ...draft, args: { cost: 1 } })).toContain('"cost"');
    expect((await manage("run_draft", { ...draft, function: "absent" })).error).toContain("absent");
    const main = await manage("run_draft", { name, function: "main", args: { n: 1 } });
    expect(main.result).toEqual({ n: 1 });
    const writer = "def bump(key):\n    return platform.execute('DELETE FROM ' + key)\n";
    const bump = { name, source: writer, function: "bump", args: { key: "orders" } };
    expect((await manage("run_draft", bump)).error).toContain("stopped before sql_execute");
  });

  test("lists, reads and replays a failure", async () => {
    const name = "faulty";
    const source = 'def share(parts):\n    return platform.kv.increment("n") * 6 // parts\n';
    const { id } = await manage("create", { name, source });
    const tool = { name: "share", function: "share", description: "Shares", enable_provider: true };
    await portico.ok("POST", `/portal/scripts/${id}/tools`, tool);
    const [, q] = /request (\S+)\.$/.exec(await admin.refusal("share", { parts: 0 }))!;
    const filter = { name, q, source: "tool", status: 500, from: "2020-01-01T00:00:00Z" };
    const failure_id = await vi.waitFor(
      async () => (await manage("failures", filter)).items[0].id,
      10_000,
    );
    expect((await manage("failures")).items).toMatchObject([{ id: failure_id, script_id: id }]);
    expect(await manage("get_failure", { name, failure_id })).toMatchObject({
      line: 2,
      traceback: expect.stringContaining("division by zero"),
      calls: [{ tool: "kv_increment" }],
    });
    expect((await manage("replay", { name, failure_id })).status).toBe("failed");
    const fix = source.replace("// parts", "// max(parts, 1)");
    expect((await manage("replay", { name, failure_id, source: fix })).result).toBe(6);
    // The replays did not count.
    expect(await admin.json("share", { parts: 1 })).toBe(12);

    const other = bareCaller(portico.url, (await addUser(portico, ["author"])).key);
    expect((await manage("failures", {}, other)).items).toEqual([]);
    for (const command of ["get_failure", "replay"]) {
      expect(await refusal(command, { id, failure_id }, other)).toMatch(/no such script/i);
    }
  });

  test("runs and schedules", async () => {
    const name = "nightly";
    await manage("create", { name, source: MAIN });
    const { run_id } = await admin.json("run_script", { name, args: { n: 1 } });
    await vi.waitFor(
      async () => expect((await manage("get_run", { run_id })).result).toEqual({ n: 1 }),
      10_000,
    );
    expect((await manage("runs", { name })).items).toMatchObject([{ run_id }]);
    await manage("schedule_set", { name, cron: "0 3 * * *", timezone: "Europe/Oslo" });
    expect((await manage("schedule_disable", { name })).enabled).toBe(false);
    expect((await manage("schedule_enable", { name })).enabled).toBe(true);
    expect((await manage("schedule_list")).items).toMatchObject([{ cron: "0 3 * * *" }]);
  });

  test("gives an author their own scripts alone, and no binding", async () => {
    const author = bareCaller(portico.url, (await addUser(portico, ["author"])).key);
    await manage("create", { name: "private", source: MAIN });
    await manage("create", { name: "own", source: "def handle(req):\n    return {}\n" }, author);
    expect((await manage("list", {}, author)).items).toMatchObject([{ name: "own" }]);
    expect(await refusal("get", { name: "private" }, author)).toBe(
      await refusal("get", { name: "absent" }, author),
    );
    const binding = { name: "own", endpoint: "own", auth_mode: "signed_in" };
    expect(await refusal("endpoint_set", binding, author)).toContain("administrator");
    expect(await refusal("get", { name: "own", owner_email: ADMIN.email })).toContain(
      "no such script",
    );
  });

  test("only reads for a script, and on a read-only server", async () => {
    const draft = (command: string) =>
      manage("run_draft", {
        name: "private",
        allow_writes: true,
        source: `def main():\n    return platform.call("manage_script", {"command": "${command}", "name": "private"})["name"]\n`,
      });
    expect((await draft("get")).result).toBe("private");
    expect((await draft("delete")).error).toContain("only read");
    await configure({ readOnly: true });
    expect((await manage("get", { name: "private" })).source).toBe(MAIN);
    expect(await refusal("run_draft", { name: "private" })).toContain("read-only");
  });
});

test("execute_script runs as the caller, and is a mutation", async () => {
  await configure({ execScript: true });
  const run = async (code: string, language?: string) =>
    (await admin.call("execute_script", { code, language })).text;
  expect(await run("print(2 + 2)")).toBe("4");
  expect(await run('print("x")\n{"a": 1}')).toBe('{"a":1}');
  expect(await run("import math\nf'{math.floor(2.5)}!'", "python")).toBe("2!");
  await admin.json("kv_set", { key: "mine", value: 7 });
  expect(await run('platform.kv.get("mine")')).toBe("7");
  expect(await admin.refusal("execute_script", { code: "x = 1\n1 // 0" })).toMatch(
    /division by zero/,
  );
  await configure({ execScript: true, mutationAllowlist: [] });
  expect(await admin.refusal("execute_script", { code: "1" })).toContain("platform/execute_script");
});

test("rest_api_call is the REST API as the caller, and mutates unless it is a GET", async () => {
  await configure({ restBridge: true });
  const create = (name: string) => ({
    method: "POST",
    path: "/api/v1/portal/scripts",
    body: { name, source: MAIN },
  });
  expect(await admin.json("rest_api_call", create("bridged"))).toMatchObject({ status: 201 });
  expect((await admin.json("rest_api_call", { path: "/" })).body).toHaveProperty("GET /portal/me");
  expect(await admin.refusal("rest_api_call", { path: "/absent" })).toMatch(/^404/);

  await portico.ok("PUT", "/admin/personas/bridge", {
    roles: ["bridge"],
    tools: { allow: ["rest_api_call"] },
  });
  const member = bareCaller(portico.url, (await addUser(portico, ["bridge"])).key);
  expect(await member.refusal("rest_api_call", { path: "/admin/users" })).toMatch(/^403/);
  const narrow = bareCaller(portico.url, (await addKey(portico, { tools: ["rest_api_call"] })).key);
  expect(await narrow.refusal("rest_api_call", { path: "/portal/me" })).toMatch(/^403/);

  await configure({ restBridge: true, readOnly: true });
  expect(await admin.refusal("rest_api_call", create("second"))).toContain("read-only");
  const { body } = await admin.json("rest_api_call", {
    path: "/portal/scripts?limit=5",
    query: { q: "bridged" },
  });
  expect(body.items).toMatchObject([{ name: "bridged" }]);
});
