import { describe, expect, test } from "vitest";
import { handler, publish } from "@/lib/testing/endpoints";
import { bareCaller } from "@/lib/testing/mcp-client";
import { CUSTOMER, failAtPartner, FIXED_PARTNER_SCRIPT, PLANTED } from "@/lib/testing/partner";
import { startPortico } from "@/lib/testing/portico";
import { addRunnable } from "@/lib/testing/runs";
import { createScript, saveScript } from "@/lib/testing/scripts";

const portico = await startPortico();

/** All that Portico has stored and logged, but for the scripts' own source and state. */
async function stored(): Promise<string> {
  await portico.services.identity.audit.flush();
  const { script_versions, kv_entries, ...tables } = await portico.dump();
  return JSON.stringify(tables) + portico.logs.join("");
}

describe("credentials", () => {
  test("are not in a failure, its test or its recording, which still replay", async () => {
    const { id, failure, route } = await failAtPartner(portico);
    expect(failure.calls[1].args.headers).toEqual({
      Authorization: `Bearer ${failure.calls[0].result.json.access_token}`,
    });
    expect(failure.calls[1].result.json.customer).toBe(CUSTOMER);
    expect(await portico.ok("POST", `${route}/replay`)).toMatchObject({ error: failure.error });
    const source = FIXED_PARTNER_SCRIPT;
    const replayed = await portico.ok("POST", `${route}/replay`, { source });
    expect(replayed.result).toEqual({ json: CUSTOMER });

    const made = await portico.ok("POST", `${route}/test`, { source });
    const wrongToken = made.source.replace('["access_token"]', '["refresh_token"]');
    expect((await saveScript(portico, id, wrongToken)).text).toContain("Nothing answers");
    expect((await saveScript(portico, id, made.source)).body.tests).toMatchObject([
      { passed: true },
    ]);

    expect(JSON.stringify([failure, replayed, made])).not.toMatch(PLANTED);
    expect(await stored()).not.toMatch(PLANTED);
    expect(await stored()).not.toContain(CUSTOMER);
  });

  test("that the source spells out are not kept either, and the script still knows them", async () => {
    const source = handler(
      'if req["headers"].get("x-partner-token") != "planted-literal-4d":',
      '    return {"status": 401}',
      'platform.kv.get("seen", {"client_secret": "planted-literal-4d"})',
      'return {"json": 1 // int(req["query"]["n"])}',
    );
    const endpoint = await publish(portico, source);
    await endpoint.call("?n=0", { headers: { "x-partner-token": "planted-literal-4d" } });
    const [failure] = await endpoint.failures();
    const route = `${endpoint.api}/failures/${failure.id}`;
    expect(await portico.ok("POST", `${route}/replay`)).toMatchObject({ error: failure.error });
    const made = await portico.ok("POST", `${route}/test`);
    expect(JSON.stringify([failure, made.test])).not.toMatch(PLANTED);
    expect((await saveScript(portico, endpoint.id, made.source)).text).toContain("by zero");
    expect((await saveScript(portico, endpoint.id, made.source.replace("//", "*"))).status).toBe(
      200,
    );
  });

  test("are not in a failure that is too large to keep whole", async () => {
    const source = handler(
      `platform.query("SELECT repeat('x', 3000000) AS text")`,
      'print(platform.kv.get("access_token", "planted-" + "large-6c"))',
      'fail("too much")',
    );
    const endpoint = await publish(portico, source);
    await endpoint.call();
    const [failure] = await endpoint.failures();
    expect(failure).toMatchObject({
      log: "stand-in-000001\n",
      not_replayable: expect.stringContaining("1 MiB"),
    });
    expect(JSON.stringify(failure)).not.toMatch(PLANTED);
  });

  test("are not in a draft's recording", async () => {
    const source = `def main():
    platform.kv.set("api_token", run.params["api_token"])
    return platform.kv.get("api_token")
`;
    const { id } = await createScript(portico, source);
    const args = { api_token: "planted-draft-3e" };
    const draft = await portico.ok("POST", `/portal/scripts/${id}/dry-run`, { args });
    expect(draft.result).toBe(args.api_token);
    const test = `def test_main():\n    testing.replay("${draft.run_id}")\n    print(main())\n`;
    const saved = await saveScript(portico, id, source + test);
    expect(saved.body.tests).toMatchObject([{ passed: true, log: "stand-in-000001\n" }]);
  });

  // A journal meets the arguments first, and a failure's evidence the calls.
  test.each([
    ["succeeded", 'return run.params["name"]', "stand-in-000002 stand-in-000001"],
    ["failed", 'fail("refused " + token)', "stand-in-000001 stand-in-000002"],
  ])("are not in the log of a run that %s, whose row is encrypted", async (status, last, both) => {
    const job = await addRunnable(portico, [
      'token = platform.kv.get("access_token", "planted-" + "run-5b")',
      'print(token, run.params["password"], run.params["name"])',
      last,
    ]);
    const args = { password: "planted-argument-8d", name: CUSTOMER };
    const run = await job.run({ args });
    expect(run).toMatchObject({ status, args });
    expect(run.log).toBe(`${both} ${CUSTOMER}\n`);
    expect(JSON.stringify([run.error, run.traceback])).not.toMatch(PLANTED);
    expect(await stored()).not.toMatch(/planted|Zebedee/);
  });

  test("are not in the audit row of a call whose error quotes one", async () => {
    const job = await addRunnable(portico, [
      'platform.query("SELECT :api_token::int", params={"api_token": "planted-" + "quoted-7a"})',
    ]);
    const { run_id } = await job.run();
    expect(await stored()).not.toMatch(PLANTED);
    const audited = await portico.api(
      "GET",
      `/admin/audit?session_id=${run_id}&tool_name=sql_query`,
    );
    expect(audited.text).toContain("stand-in-000001");
  });

  test("are not in the audit row of an execute_script that failed", async () => {
    await portico.ok("PUT", "/admin/settings/mcp", { execScript: true });
    const code = 'fail("refused " + platform.kv.get("access_token", "plan" + "ted-once-2f"))';
    const told = await bareCaller(portico.url, portico.adminKey).refusal("execute_script", {
      code,
    });
    expect(told).toContain("refused stand-in-000001");
    expect(await stored()).not.toMatch(PLANTED);
  });

  test("are not in what a failed tool call leaves in the server's log", async () => {
    await createScript(portico, "def enter(password):\n    return {}[password]\n", {
      name: "door",
    });
    const tool = { name: "enter", project: "default", function: "door.enter", description: "In" };
    await portico.ok("PUT", "/admin/settings/mcp", {
      providers: { scripting: true },
      scripting: { endpoints: [tool] },
    });
    await bareCaller(portico.url, portico.adminKey).refusal("enter", { password: "planted" });
    expect(portico.logs.join("")).toContain("A tool failed");
    expect(await stored()).not.toMatch(PLANTED);
  });
});

test("a sealed value opens only in its own row", async () => {
  const [one, other] = [await failAtPartner(portico), await failAtPartner(portico)];
  await portico.sql(
    "UPDATE failures SET sealed = (SELECT sealed FROM failures WHERE id = $1) WHERE id = $2",
    [one.failure.id, other.failure.id],
  );
  expect((await portico.api("GET", other.route)).status).toBe(500);
});

test.each(["starlark", "python"])(
  "without capture_failures, %s keeps only the error's type, its frames and the calls' names",
  async (language) => {
    const source = handler(
      'name = req["query"]["name"]',
      "print(name)",
      "platform.kv.get(name)",
      'platform.query("SELECT :name::text", params={"name": name})',
      'platform.query("SELECT :name::int", params={"name": name})',
    );
    const endpoint = await publish(portico, source, { language, capture_failures: false });
    const answer = await endpoint.call("?name=Ysolde");
    const [failure] = await endpoint.failures();
    expect(failure).toMatchObject({
      error: expect.stringMatching(/^\w+Error$/),
      line: 6,
      frames: [{ function: "handle" }],
      calls: [{ tool: "kv_get" }, { tool: "sql_query" }, { error: expect.any(String) }],
    });
    expect(JSON.stringify(failure) + (await stored())).not.toContain("Ysolde");
    const audited = `/admin/audit?session_id=${answer.headers.get("x-request-id")}`;
    expect(JSON.stringify(await portico.ok("GET", audited))).toContain("SELECT :name::int");
  },
);
