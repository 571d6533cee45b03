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

  async function failOnce(source = broken, options = {}) {
    const { id, name } = await createScript(portico, source, options);
    await portico.ok("PUT", `/portal/scripts/${id}/endpoint`, {
      endpoint: name,
      auth_mode: "signed_in",
      methods: ["POST"],
    });
    const headers = { "x-api-key": portico.adminKey, "content-type": "application/json" };
    const response = await portico.fetch(`/endpoints/${name}?t=%22é&t=2`, {
      method: "POST",
      headers,
      body: '{ "id": "42" }',
    });
    expect(response.status).toBe(500);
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
