import { randomUUID } from "node:crypto";
import { describe, expect, test, vi } from "vitest";
import { RootKey } from "@/lib/kernel/base/root-key";
import { resealSecrets, unseal } from "@/lib/access/secrets/sealing";
import { startPortico, TestClock } from "@/lib/testing/portico";
import { actorWith, addConnection, toolCaller } from "@/lib/testing/tools";
import { KvOverlay } from "@/lib/platform/kv/kv-overlay";
import { DraftWriteStop, type Tool } from "./tool";

const clock = new TestClock();
const portico = await startPortico({ clock });
const standby = await portico.replica({
  flags: { standby: true },
  env: { PORTICO_TOOL_RATE_LIMIT: "3" },
});
const call = toolCaller(portico);
const select = { sql: "SELECT 1" };

function declaredTool(mutates: boolean, run = vi.fn(async () => "ran")) {
  const tool: Tool = {
    name: "ship",
    providerId: "depot",
    target: "scripting/shop/ship",
    legacyTarget: "scripting/ship",
    description: "Ships an order.",
    inputSchema: {},
    readOnly: !mutates,
    activeOnly: true,
    prepare: () => ({ mutates, run }),
  };
  return { tool, run };
}

async function auditOf(sessionId: string) {
  return (await portico.ok("GET", `/admin/audit?session_id=${sessionId}`)).items;
}

describe("personas", () => {
  test("decide each call, on every replica, from the next one on", async () => {
    const context = { actor: actorWith(["analyst"]) };
    const put = (tools: object, connections: object) =>
      portico.ok("PUT", "/admin/personas/analyst", { roles: ["analyst"], tools, connections });
    const query = () => toolCaller(standby)("sql_query", select, context);

    await expect(query()).rejects.toThrow("may not call the tool sql_query");
    await put({ allow: ["sql_*"] }, { allow: [] });
    await expect(query()).rejects.toThrow('may not use the connection "local"');
    await put({ allow: ["sql_*"] }, { allow: ["*"] });
    expect((await query()).row_count).toBe(1);
    await put({ allow: ["*"], deny: ["platform:sql_query"] }, { allow: ["*"] });
    await expect(query()).rejects.toMatchObject({ code: "forbidden" });
  });

  test("give validation the same answers", async () => {
    const { gate } = portico.services.platform;
    expect(await gate.whyToolUnreachable(["author"], "kv_get")).toBeUndefined();
    expect(await gate.whyToolUnreachable(["author"], "sql_query")).toMatch("may not call");
    expect(await gate.whyToolUnreachable(["admin"], "run_script")).toMatch("A script cannot");
    expect(await gate.whyConnectionUnreachable(["admin"], null)).toBeUndefined();
    expect(await gate.whyConnectionUnreachable(["admin"], "gone")).toMatch("no connection named");
  });

  test("do not let a script call what is not for scripts", async () => {
    await expect(call("run_script", { name: "any" })).rejects.toThrow("A script cannot call");
    const { tool, run } = declaredTool(true);
    await expect(call({ ...tool, scriptAccess: "reads" })).rejects.toThrow("may only read");
    expect(run).not.toHaveBeenCalled();
  });
});

describe("a mutation from an MCP client", () => {
  const attempt = async (mutates: boolean, policy: any, keyList?: string[]) => {
    const { tool, run } = declaredTool(mutates);
    const reach = keyList && { endpoints: null, tools: null, mutationAllowlist: keyList };
    const actor = actorWith(["caller"], { reach });
    await call(tool, {}, { origin: "mcp", actor, policy }).catch((error) => {
      expect(error.code).toBe("forbidden");
    });
    return run.mock.calls.length === 1;
  };

  test.each([
    [null, undefined, true],
    [[], undefined, false],
    [["scripting/shop/ship"], undefined, true],
    [["scripting/shop/"], undefined, true],
    [["scripting/shop"], undefined, false],
    [["depot:ship"], undefined, true],
    [["scripting:script_run"], undefined, false],
    [["scripting/ship"], undefined, true],
    [null, ["scripting/ship"], false],
    [null, ["depot:ship"], true],
    [["scripting/"], [], false],
    [[], ["depot:ship"], false],
  ])("with the server's list %j and the key's %j runs: %s", async (server, key, runs) => {
    expect(await attempt(true, { readOnly: false, mutationAllowlist: server }, key)).toBe(runs);
  });

  test("is refused by a read-only server, where a read passes every list", async () => {
    expect(await attempt(true, { readOnly: true, mutationAllowlist: null })).toBe(false);
    expect(await attempt(false, { readOnly: true, mutationAllowlist: [] }, [])).toBe(true);
  });

  test("runs nothing as a dry run, and is still checked", async () => {
    const { tool, run } = declaredTool(true);
    const context = { origin: "mcp", dryRun: true } as const;
    expect(await call(tool, { id: 1 }, context)).toMatchObject({
      tool: "ship",
      arguments: { id: 1 },
    });
    await expect(call(tool, {}, { ...context, readOnly: true })).rejects.toThrow("read-only");
    expect(run).not.toHaveBeenCalled();
  });
});

test("a standby replica refuses writes and declared tools, and limits each principal", async () => {
  const onStandby = toolCaller(standby);
  await expect(onStandby("kv_set", { key: "k" })).rejects.toThrow("standby");
  await expect(onStandby(declaredTool(false).tool, {}, { origin: "mcp" })).rejects.toThrow(
    "standby",
  );

  const read = (principal: string) =>
    onStandby("kv_get", { key: "k" }, { actor: actorWith(["admin"], { principal }) });
  for (let count = 0; count < 3; count++) await read("script:greedy");
  await expect(read("script:greedy")).rejects.toThrow(/Retry in \d+ s/);
  await read("script:other");
  clock.advance(20_000);
  await read("script:greedy");
});

describe("the audit log", () => {
  test("has a write's row before the write is made", async () => {
    const sessionId = randomUUID();
    const stored = async () =>
      (await standby.ok("GET", `/admin/audit?session_id=${sessionId}`)).items;
    const { tool } = declaredTool(true, vi.fn(stored));
    expect(await call(tool, {}, { origin: "mcp", sessionId })).toMatchObject([{ success: null }]);
    expect(await auditOf(sessionId)).toMatchObject([
      { tool_name: "ship", source: "mcp", success: true },
    ]);
  });

  test("has refusals and failures, with the SQL and without its values", async () => {
    const sessionId = randomUUID();
    const args = { sql: "SELECT :v::text, 1 / 0", params: { v: "personal" } };
    await expect(call("sql_query", args, { sessionId })).rejects.toThrow("division by zero");
    await expect(call("sql_query", args, { sessionId, actor: actorWith([]) })).rejects.toThrow(
      "may not call",
    );
    const rows = await auditOf(sessionId);
    expect(rows).toMatchObject([
      { success: false, error: expect.stringContaining("may not call") },
      {
        success: false,
        principal: "script:test",
        parameters: { connection: "local", sql: args.sql },
      },
    ]);
    expect(JSON.stringify(rows)).not.toContain("personal");
  });
});

test("no write is made in a draft, or when its intent cannot be stored", async () => {
  const create = { sql: "CREATE TABLE never (a int)" };
  const draft = { allowWrites: false, kv: new KvOverlay() };
  await expect(call("sql_execute", create, { draft })).rejects.toThrow(DraftWriteStop);
  const step: any = { intend: () => Promise.reject(new Error("too late")) };
  await expect(call("sql_execute", create, { step })).rejects.toThrow("too late");
  await call("sql_execute", create, { draft: { ...draft, allowWrites: true } });
});

describe("secrets", () => {
  const value = "planted-secret-5d0c";
  const put = (name: string, body: object) => portico.api("PUT", `/admin/secrets/${name}`, body);

  test("are used only by the connections and personas that they name", async () => {
    const { gate, secrets } = portico.services.platform;
    await addConnection(portico, "crm", { kind: "http", base_url: portico.url }, `${value}\n`);
    expect(await secrets.read("crm", "crm")).toMatchObject({ value });
    const other = await addConnection(portico, "other", {
      kind: "http",
      base_url: portico.url,
      secret_name: "crm",
    });
    expect(other.problems).toEqual([expect.stringContaining("allow_connections")]);
    await expect(call("http_request", { connection: "other" })).rejects.toThrow(
      "allow_connections",
    );

    await put("crm", { allow_connections: ["crm"], allow_personas: ["author"] });
    const request = { connection: "crm", path: "/health" };
    await expect(call("http_request", request)).rejects.toThrow("limited to other personas");
    expect(await gate.whyConnectionUnreachable(["admin"], "crm")).toMatch("other personas");
    const actor = actorWith(["admin", "author"]);
    expect((await call("http_request", request, { actor })).status).toBe(200);
  });

  test("show their uses, cannot be deleted in use, and are nowhere in the clear", async () => {
    const listed = await portico.api("GET", "/admin/secrets");
    expect(listed.body.items[0].used_by).toContainEqual({ kind: "connection", name: "crm" });
    const refused = await portico.api("DELETE", "/admin/secrets/crm");
    expect([refused.status, refused.body.error.message]).toEqual([
      409,
      expect.stringContaining('"other"'),
    ]);
    await portico.services.identity.audit.flush();
    const everything = JSON.stringify([listed.text, portico.logs, await portico.dump()]);
    expect(everything).not.toContain(value);
    expect(everything).not.toContain(Buffer.from(value).toString("hex"));
  });

  test.each([
    [{ value, allow_connections: ["webhook"], allow_personas: ["admin"] }, "allow_personas"],
    [{ value, allow_connections: ["bot_check"], allow_personas: ["admin"] }, "allow_personas"],
    [{ allow_connections: [] }, "value"],
    [{ value: "" }, "value"],
  ])("refuse %j", async (body, field) => {
    expect((await put("fresh", body)).body.error.details).toMatchObject([{ field }]);
    expect((await portico.api("GET", "/admin/secrets/fresh")).status).toBe(404);
  });

  test("open under a new root key once resealed, and under no other key or name", async () => {
    const { db, rootKey } = portico.services.core;
    const next = new RootKey("another root key");
    await db.transaction((tx) => resealSecrets(tx, rootKey, next));
    const { sealedValue } = await db.prisma.secret.findUniqueOrThrow({ where: { name: "crm" } });
    expect(unseal(next, "crm", sealedValue)).toBe(value);
    expect(() => unseal(rootKey, "crm", sealedValue)).toThrow("unable to authenticate");
    expect(() => unseal(next, "other", sealedValue)).toThrow("unable to authenticate");
  });
});
