// Staging is on PostgreSQL, and production on the embedded database. Each test starts where the
// last one ended.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { ADMIN_ENV } from "@/lib/testing/deployment";
import { createDataDirectory } from "@/lib/testing/embedded-template";
import { addUser } from "@/lib/testing/identity";
import { runShell, shellExample } from "@/lib/testing/manual";
import { startPortico, TestPortico } from "@/lib/testing/portico";
import { runPortico } from "@/lib/testing/portico-process";
import { createScript, saveScript } from "@/lib/testing/scripts";
import { readFolder, writeFolder } from "./folder";

const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "portico-promotion-"));
const folder = path.join(cwd, "automations");
const staging = await startPortico();
const flags = { dataDir: await createDataDirectory() };
const production = await new TestPortico({ env: ADMIN_ENV, flags }).start();
afterAll(async () => {
  await production.stop();
  for (const each of [cwd, flags.dataDir]) fs.rmSync(each, { recursive: true, force: true });
});
const ci = await addUser(production, ["admin"], { email: "ci@example.com" });
const author = await addUser(production, ["author"]);

const exported = async (portico = staging) => (await portico.ok("POST", "/admin/export")).files;
async function promote(files, options = {}, portico = production): Promise<string> {
  const { body } = await portico.api("POST", "/admin/import", { files, ...options });
  return body.report?.join("\n") ?? body.error.message;
}
async function scriptIds(portico = production): Promise<Record<string, string>> {
  const { items } = await portico.ok("GET", "/portal/scripts");
  return Object.fromEntries(items.map(({ name, id }) => [name, id]));
}
async function call(endpoint: string) {
  const headers = { "x-api-key": production.adminKey };
  const response = await production.fetch(`/endpoints/${endpoint}`, { headers });
  return response.ok ? response.json() : response.status;
}
const tools = async () => (await production.ok("GET", "/admin/settings/mcp")).scripting.endpoints;
const declare = (...endpoints) =>
  staging.ok("PUT", "/admin/settings/mcp", { scripting: { endpoints } });
const bind = (id: string, endpoint: string) =>
  staging.ok("PUT", `/portal/scripts/${id}/endpoint`, { endpoint, auth_mode: "signed_in" });
const rename = (id: string, name: string, portico = staging) =>
  portico.ok("PATCH", `/portal/scripts/${id}`, { name });
const without = (files, pattern: RegExp) =>
  Object.fromEntries(Object.entries(files).filter(([file]) => !pattern.test(file)));
/** As `git mv` of a script's own two files. */
const moved = (files, from: string, to: string): any =>
  Object.fromEntries(
    Object.entries(files).map(([file, text]) => [file.replace(`/${from}.`, `/${to}.`), text]),
  );

const rates = await createScript(staging, "def rate():\n    return 2\n", { name: "old_rates" });
const COUNTER = `from old_rates import rate
def handle(req):
    return {"json": rate() * platform.kv.increment("calls")}
def main():
    platform.result(rate() * platform.kv.get("calls", 21))
`;
const counter = await createScript(staging, COUNTER, { name: "counter", language: "python" });
const { run_id } = await staging.ok("POST", `/portal/scripts/${counter.id}/dry-run`, {});
const TESTED = `${COUNTER}def test_recorded():
    testing.replay("${run_id}")
    main()
    assert testing.outputs().result == 42
def test_export():
    assert platform.export("rows", [{"a": 1}], "csv")["format"] == "csv"
`;
expect((await saveScript(staging, counter.id, TESTED)).status).toBe(200);
// Its loader still has the old name, which must work offline and on a new server too.
await rename(rates.id, "rates");
await bind(counter.id, "count");
const tool = { name: "total", project: "default", function: "counter.main", description: "Sum." };
await declare(tool);

test("a folder is exported, tested offline and promoted by URL, as the manual shows", async () => {
  const run = (mark: string, { url }, PORTICO_API_KEY: string) =>
    runShell(shellExample("docs/promotion.md", mark).replaceAll(/https:\S+/g, `${url}/`), {
      cwd,
      env: { PORTICO_API_KEY },
    });
  await run("portico export", staging, staging.adminKey);
  // As git on Windows, an editor and the Finder leave it.
  for (const [file, text] of Object.entries(readFolder(folder)))
    fs.writeFileSync(path.join(folder, file), `\ufeff${text.replaceAll("\n", "\r\n")}`);
  const litter = [".git/HEAD", "README.md", "scripts/.DS_Store", "scripts/default/README.md"];
  const beside = ["._counter.py", "counter.py~", "counter.py.orig", "__pycache__/counter.pyc"];
  for (const file of [...litter, ...beside.map((name) => `scripts/default/${name}`)]) {
    fs.mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
    fs.writeFileSync(path.join(folder, file), Buffer.from([0, 255, 254]));
  }

  const output = await run("portico test", production, `${ci.key}\n`);
  expect(output).toContain("ok      automations/scripts/default/counter.py: test_recorded");
  expect(output).toMatch(/2 scripts: 2 tests passed, 0 failed\..*Dry run: 6 .*Made 6 changes/s);
  expect(fs.readdirSync(cwd)).toEqual(["automations"]);
  expect(await call("count")).toBe(2);
  const { id, runs_as } = await production.ok(
    "GET",
    `/portal/scripts/${(await scriptIds()).counter}`,
  );
  expect([id === counter.id, runs_as.email]).toEqual([false, ci.email]);
});

test("every change is audited as the key's user, with --as too", async () => {
  const files = { "scripts/default/theirs.star": "x = 1\n" };
  await production.ok("POST", "/admin/import", { files, as: author.email }, { key: ci.key });
  const { items } = await production.ok("GET", `/admin/audit?principal=user:${ci.email}`);
  const rows = items.map((row) => [row.tool_name, row.parameters.key_id]);
  const routes = ["POST /admin/import", "POST /portal/scripts", "PUT /admin/settings/mcp"];
  expect(routes.map((route) => rows.filter(([name]) => name === route).length)).toEqual([3, 3, 1]);
  expect(new Set(rows.map(([, key]) => key))).toEqual(new Set([ci.keyId]));
  const { theirs } = await scriptIds();
  expect((await production.ok("GET", `/portal/scripts/${theirs}`)).runs_as.roles).toEqual([
    "author",
  ]);
  await production.ok("DELETE", `/portal/scripts/${theirs}`);
});

test("portico test exits with 1, and gives the place of each failure", async () => {
  const broken = path.join(cwd, "broken");
  const route = { method: "GET", path: "/", function: "get", response_schema: { type: "string" } };
  writeFolder(broken, {
    ...readFolder(folder),
    "scripts/default/rates.star": "def rate():\n    return 3\n",
    "scripts/default/syntax.py": "def main(:\n",
    "scripts/default/lonely.star": 'load("absent", "x")\n',
    "scripts/default/lonely.json": '{"schedule": {"cron": "61 * * * *", "timezone": "UTC"}}',
    "scripts/default/api.py": `def get(req):\n    return {"json": 1}\ndef test_get():\n    get(testing.request())\n`,
    "scripts/default/api.json": JSON.stringify({
      endpoint: { endpoint: "api", auth_mode: "signed_in", routes: [route] },
    }),
  });
  const { code, stdout } = await runPortico(["test", broken]);
  expect(code).toBe(1);
  for (const line of [
    /^FAILED .*counter\.py:9:\d+: test_recorded$/m,
    /^FAILED .*api\.py:\d+:\d+: test_get\n[^]*response_schema/m,
    /^error .*syntax\.py:1:/m,
    /^error .*lonely\.star:1:.*absent/m,
    /^error .*lonely\.json: .*cron/m,
    /^5 scripts: 1 test passed, 2 failed, \d errors\.$/m,
  ])
    expect(stdout).toMatch(line);
});

test("a wrong key, address or folder is named", async () => {
  const proxy = http.createServer((_request, response) =>
    response.writeHead(302, { location: `${production.url}/sign-in` }).end(),
  );
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const refusal = async (url: string, PORTICO_API_KEY: string) => {
    const { code, stderr } = await runPortico(["import", folder, "--url", url], {
      PORTICO_API_KEY,
    });
    return code === 1 && stderr;
  };
  try {
    expect(await refusal(production.url, "")).toContain("key in PORTICO_API_KEY");
    expect(await refusal(production.url, author.key)).toContain("Only an administrator");
    expect(await refusal("", ci.key)).toContain("Give the portal's address");
    const { port } = proxy.address() as any;
    expect(await refusal(`http://127.0.0.1:${port}`, ci.key)).toContain("redirects to");
  } finally {
    proxy.close();
  }
  expect(() => readFolder(`${folder}z`)).toThrow("There is no folder");
  expect(() => readFolder(cwd)).toThrow("holds no scripts");
  expect(() => writeFolder(folder, { "../outside.star": "" })).toThrow("no file of an export");
  fs.symlinkSync("nowhere", path.join(folder, "scripts/default/link.py"));
  expect(() => readFolder(folder)).toThrow("link.py could not be read");
});

test("a folder may be larger than other bodies, for an administrator alone", async () => {
  const body = { files: { "README.md": "x".repeat(1_100_000) }, dry_run: true };
  expect((await production.ok("POST", "/admin/import", body)).report).toEqual([
    "Nothing to change.",
  ]);
  expect((await production.api("POST", "/admin/import", "{", { key: author.key })).status).toBe(
    403,
  );
});

describe("a rename", () => {
  test("on staging keeps production's script, with its history, state and tool", async () => {
    const before = await scriptIds();
    await rename(counter.id, "meter");
    await rename(rates.id, "prices");
    await saveScript(staging, counter.id, TESTED.replace("from old_rates", "from prices"));
    const files = await exported();
    expect(await promote(files, { prune: true })).toMatch(/default\/counter: rename to meter/);
    expect(await scriptIds()).toEqual({ meter: before.counter, prices: before.rates });
    expect(await call("count")).toBe(4);
    expect(await tools()).toMatchObject([{ function: "meter.main" }]);
    expect((await production.ok("GET", `/portal/scripts/${before.counter}`)).version).toBe(2);
    expect(await promote(files, { prune: true })).toBe("Nothing to change.");
  });

  test("of the files is one on both servers, once tools.json follows it", async () => {
    const files = moved(await exported(), "meter", "gauge");
    files["scripts/default/gauge.py"] += "# edited too\n";
    expect(await promote(files)).toMatch(/tools.json: .*"total" calls default\/meter.*Write gauge/);
    files["tools.json"] = files["tools.json"].replace("meter.", "gauge.");
    for (const portico of [staging, production]) {
      const { meter, prices } = await scriptIds(portico);
      expect(await promote(files, {}, portico)).toContain("default/meter: rename to gauge");
      expect(await scriptIds(portico)).toEqual({ gauge: meter, prices });
      expect(await promote(files, {}, portico)).toBe("Nothing to change.");
    }
    expect(await call("count")).toBe(6);
  });

  test("on the server is not undone by files that have not seen it", async () => {
    const files = without(await exported(), /tools/);
    const { gauge } = await scriptIds();
    await rename(gauge!, "dial", production);
    expect(await promote(files)).toContain("default/dial: it got this name on the server");
    expect(await promote(files, { force: true })).toContain("default/dial: rename to gauge");
    expect(await tools()).toMatchObject([{ function: "gauge.main" }]);
  });

  test("may swap two names, or free one, and a copy is a new script", async () => {
    const a = await createScript(staging, "a = 1\n", { name: "a" });
    await createScript(staging, "b = 1\n", { name: "b" });
    const files = await exported();
    await promote(files);
    const before = await scriptIds();
    await promote(moved(moved(moved(files, "a", "c"), "b", "a"), "c", "b"));
    expect(await scriptIds()).toEqual({ ...before, a: before.b, b: before.a });
    await promote(files);

    await rename(a.id, "old_a");
    await createScript(staging, "a = 2\n", { name: "a" });
    const later = await exported();
    expect(await promote({ ...moved(later, "b", "copy"), ...later })).toContain("Made 3 changes");
    const after = await scriptIds();
    expect([after.old_a, after.b]).toEqual([before.a, before.b]);
    expect(Object.keys(after).sort()).toEqual(["a", "b", "copy", "gauge", "old_a", "prices"]);
  });

  test("of a file with no id is known by its source", async () => {
    const files = await exported();
    files["scripts/default/old_a.json"] = "{}";
    const { old_a } = await scriptIds();
    await promote(moved(files, "old_a", "first"));
    expect((await scriptIds()).first).toBe(old_a);
  });
});

describe("--prune", () => {
  const prune = (files, options = {}) => promote(files, { prune: true, ...options });

  test("refuses an empty folder and a stranger's, even with --force", async () => {
    const before = await scriptIds();
    expect(await prune({ "tools.json": "[]" }, { force: true })).toContain("has no scripts");
    expect(await prune({ "scripts/default/deploy.py": "x = 9" }, { force: true })).toContain(
      "none of this server's scripts",
    );
    expect(await scriptIds()).toEqual(before);
  });

  test("refuses to delete what is still used, or what the files never saw", async () => {
    const files = await exported();
    expect(await prune(without(files, /prices/), { dry_run: true })).toContain(
      "gauge.py: It loads default/prices, which --prune would delete",
    );
    expect(await prune(without(files, /gauge/), { dry_run: true })).toMatch(
      /tools.json: .*"total" calls default\/gauge, which --prune would delete/,
    );
    const hotfix = await createScript(production, "fix = 1\n", { name: "hotfix" });
    await saveScript(production, (await scriptIds()).copy!, "b = 7\n");
    expect(await prune(files)).toMatch(/copy: its source was changed on the server/);
    expect(await prune(files)).toContain("default/hotfix: it was added on the server");
    expect(await prune(files, { force: true, dry_run: true })).toContain("default/hotfix: DELETE");
    expect((await scriptIds()).hotfix).toBe(hotfix.id);
    await prune(files, { force: true });
    expect(Object.keys(await scriptIds())).toEqual(Object.keys(await scriptIds(staging)));
  });

  test("deletes a published script and its library, and hands on its name and endpoint", async () => {
    await staging.ok("PUT", `/portal/scripts/${counter.id}/schedule`, {
      cron: "0 9 1 1 *",
      timezone: "UTC",
    });
    const next = await createScript(staging, 'def handle(req):\n    return {"json": "new"}\n', {
      name: "next",
    });
    await declare({ ...tool, function: "gauge.main" }, { ...tool, name: "dead", function: "x.y" });
    await prune(await exported());
    const before = await scriptIds();

    await declare();
    for (const part of ["/endpoint", "/schedule", ""])
      await staging.ok("DELETE", `/portal/scripts/${counter.id}${part}`);
    await staging.ok("DELETE", `/portal/scripts/${rates.id}`);
    await rename(next.id, "gauge");
    await bind(next.id, "count");
    const files = await exported();
    expect(await promote(files)).toContain("Pass --prune");
    expect(await prune(files)).toMatch(/default\/gauge: DELETE.*default\/prices: DELETE/s);
    const { a, b, old_a } = before;
    expect(await scriptIds()).toEqual({ a, b, old_a, gauge: before.next });
    expect([await call("count"), await tools()]).toEqual(["new", []]);
    expect(await prune(files)).toBe("Nothing to change.");
  });
});
