import { describe, expect, it } from "vitest";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { startDrafting } from "@/lib/testing/drafting";
import { createScript, saveScript } from "@/lib/testing/scripts";
import { writeTest } from "./write-test";

const { portico, author, draft, runTests } = await startDrafting();

describe("a kept failure", () => {
  const broken = `def handle(req):
    rows = platform.query("SELECT status FROM orders WHERE id = :id", params = req["json"])["rows"]
    return {"json": [rows[0]["state"], req["query_all"]["t"]]}
`;
  const fixed = broken.replace("state", "status");

  async function failOnce(source = broken, options = {}, binding = {}, status = 500) {
    const { id, name } = await createScript(portico, source, options);
    await portico.ok("PUT", `/portal/scripts/${id}/endpoint`, {
      endpoint: name,
      auth_mode: "signed_in",
      methods: ["POST"],
      timeout_seconds: 30,
      ...binding,
    });
    const headers = { "x-api-key": portico.adminKey, "content-type": "application/json" };
    const response = await portico.fetch(`/endpoints/${name}?t=%22é&t=2`, {
      method: "POST",
      headers,
      body: '{ "id": "42" }',
    });
    expect(response.status).toBe(status);
    const { failures } = await portico.ok("GET", `/portal/scripts/${id}/endpoint`);
    return { id, path: `/portal/scripts/${id}/failures/${failures[0].id}` };
  }

  it("is replayed against a fix, and becomes a test that only the fix passes", async () => {
    const { id, path } = await failOnce();
    expect(await portico.ok("POST", `${path}/replay`, {})).toMatchObject({
      status: "failed",
      frames: [{ line: 3 }],
    });
    expect((await portico.ok("POST", `${path}/replay`, { source: fixed })).result).toEqual({
      json: ["shipped", ['"é', "2"]],
    });
    const { source, test } = await portico.ok("POST", `${path}/test`, { source: fixed });
    expect((await saveScript(portico, id, broken + test)).status).toBe(400);
    for (const language of ["starlark", "python"]) {
      expect((await saveScript(portico, id, source, { language })).body.tests).toMatchObject([
        { name: "test_failure_1", passed: true },
      ]);
    }
  });

  it("in Python becomes a test with an assert statement", async () => {
    const { id, path } = await failOnce(broken, { language: "python" });
    const { source, test } = await portico.ok("POST", `${path}/test`, { source: fixed });
    expect(test).toContain('    assert testing.response(response).get("status", 200) < 500\n');
    expect((await saveScript(portico, id, source)).body.tests).toMatchObject([{ passed: true }]);
    const unavailable = `def handle(req):\n    return {"status": 503}\n${test}`;
    expect((await saveScript(portico, id, unavailable)).text).toContain("503 is not less than 500");
  });

  it("writes arguments that are Decimals, or have tuples as keys", async () => {
    const { id, path } = await failOnce(broken, { language: "python" });
    const { run_id } = await portico.ok("POST", `${path}/test`, {});
    const call: any = { function: "f", kwargs: { by: new Map([[[1], new ExactDecimal("1.50")]]) } };
    const checker = `def f(by):\n    assert repr(by) == "{(1,): Decimal('1.50')}"`;
    const { source } = writeTest(call, run_id, checker, "python");
    expect(await runTests(source, { id })).toMatchObject([{ error: null }]);
  });

  it("that returned no response fails its draft, its replay and its test until it is fixed", async () => {
    const bare = 'def handle(req):\n    return {"orders": []}\n';
    const { id, path } = await failOnce(bare);
    const failed = { status: "failed", error: expect.stringContaining('no "orders"') };
    expect(await draft(bare, { id, request: {} })).toMatchObject(failed);
    expect(await portico.ok("POST", `${path}/replay`, {})).toMatchObject(failed);
    const { source } = await portico.ok("POST", `${path}/test`, {});
    expect((await saveScript(portico, id, source)).body.error.message).toContain('no "orders"');
    expect((await saveScript(portico, id, source.replace('"orders"', '"json"'))).status).toBe(200);
  });

  const replay = (path: string, fields: object) => portico.ok("POST", `${path}/replay`, fields);

  it.each([
    ["a typo in its SQL", fixed.replace("FROM orders", "FROM ordres")],
    ["a bug above its first query", fixed.replace("    rows =", '    req["no"]\n    rows =')],
  ])("with %s is mended with live reads, and its test lets the fix be saved", async (_, bad) => {
    const { id, path } = await failOnce(bad);
    const source = fixed;
    expect(await replay(path, { source })).toMatchObject({ status: "failed", unanswered: true });
    expect((await portico.api("POST", `${path}/test`, { source })).text).toContain("live reads");
    const live = await portico.api("POST", `${path}/replay`, { source, live_reads: true });
    const { run_id } = live.body;
    expect(live.body).toMatchObject({
      unanswered: false,
      result: { json: ["shipped", ['"é', "2"]] },
    });
    const rows = `/admin/audit?tool_name=sql_query&session_id=${live.headers.get("x-request-id")}`;
    expect((await portico.ok("GET", rows)).items).toMatchObject([{ caller: "admin@example.com" }]);

    for (const failing of [bad, broken, fixed.replace('{"json"', '{"status": 503, "json"')]) {
      const refused = await portico.api("POST", `${path}/test`, { source: failing, run_id });
      expect(refused.status).toBe(409);
    }
    expect((await portico.api("POST", `${path}/test`, { source, run_id: "x" })).status).toBe(400);
    const test = await portico.ok("POST", `${path}/test`, { source, run_id });
    expect((await saveScript(portico, id, test.source)).body.tests).toMatchObject([
      { passed: true },
    ]);
    expect((await saveScript(portico, id, bad + test.test)).status).toBe(400);
  });

  it("keeps its recorded answers, and shows the writes of a fix without making them", async () => {
    const start = `def handle(req):
    first = platform.kv.increment("n")
`;
    const { id, path } = await failOnce(`${start}    return 1 // 0`);
    const source = `${start}    with platform.transaction():
        [order] = platform.query("SELECT status FROM orders FOR UPDATE")["rows"]
        added = platform.execute("INSERT INTO orders VALUES (:id, 'new') RETURNING id", params={"id": "7"})
    return {"json": [first, platform.kv.increment("n"), order["status"], added["rows"]]}
`;
    const fix = { source, language: "python" };
    expect((await replay(path, { source })).error).toContain("The source is refused");
    const live = await replay(path, { ...fix, live_reads: true });
    expect(live).toMatchObject({
      result: { json: [1, 2, "shipped", [{ id: "7" }]] },
      skipped_writes: [{ tool: "sql_execute" }, { tool: "kv_increment" }],
    });
    const stored = `def main():
    return [platform.kv.get("n"), platform.query("SELECT id FROM orders")["rows"]]`;
    expect((await draft(stored, { id })).result).toEqual([1, [{ id: "42" }]]);
    const test = await portico.ok("POST", `${path}/test`, { ...fix, run_id: live.run_id });
    expect(test.test).toContain("    assert testing.response(");
    expect((await saveScript(portico, id, test.source, { language: "python" })).status).toBe(200);
  });

  async function rebind(id: string, limits: object) {
    const { endpoint } = await portico.ok("GET", `/portal/scripts/${id}/endpoint`);
    const binding = { endpoint, auth_mode: "signed_in", methods: ["POST"], ...limits };
    await portico.ok("PUT", `/portal/scripts/${id}/endpoint`, binding);
  }

  it("is replayed within its endpoint's time and memory", async () => {
    const slow = 'import time\ndef handle(req):\n    time.sleep(3)\n    return {"json": 1}\n';
    const { id, path } = await failOnce(slow, { language: "python" }, { timeout_seconds: 1 }, 504);
    expect((await replay(path, {})).error).toMatch(/time/i);
    await rebind(id, { timeout_seconds: 30, max_memory_bytes: 8 * 2 ** 20 });
    const large = 'def handle(req):\n    return {"json": len([str(n) * 99 for n in range(60000)])}';
    expect((await replay(path, { source: large })).error).toMatch(/memory/i);
  });

  it("is charged the time that its recorded calls took", async () => {
    const waits =
      'def handle(req):\n    platform.query("SELECT 1 FROM pg_sleep(1.1)")\n    return ';
    const { id, path } = await failOnce(`${waits}1 // 0`);
    const source = `${waits}{"json": 1}`;
    expect((await replay(path, { source })).status).toBe("succeeded");
    await rebind(id, { timeout_seconds: 1 });
    expect(await replay(path, { source })).toMatchObject({ status: "failed", unanswered: false });
  });

  it("does not show an owner what an administrator's version read", async () => {
    const { id, path } = await failOnce();
    await portico.ok("PATCH", `/portal/scripts/${id}`, { owner_email: author.email });
    for (const action of ["replay", "test"]) {
      const { status, text } = await portico.api(
        "POST",
        `${path}/${action}`,
        { source: fixed },
        { key: author.key },
      );
      expect(status).toBe(403);
      expect(text).not.toContain("shipped");
    }
  });
});
