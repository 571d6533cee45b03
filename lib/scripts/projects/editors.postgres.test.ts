import { describe, expect, test } from "vitest";
import { newName } from "@/lib/testing/caller-fixtures";
import { addUser } from "@/lib/testing/identity";
import { bareCaller } from "@/lib/testing/mcp-client";
import { startPortico } from "@/lib/testing/portico";
import { createScript, dedent, saveScript } from "@/lib/testing/scripts";
import { HIDDEN } from "./authority";

const portico = await startPortico();
const reach = { tools: { allow: ["sql_*"] }, connections: { allow: ["local"] } };
const setPersona = (name: string, rules: object = reach) =>
  portico.ok("PUT", `/admin/personas/${name}`, { roles: [name], ...rules });
await setPersona("finance");
await setPersona("audit");

// The peer reaches what the senior does, through another role. The junior reaches no connection.
const senior = await addUser(portico, ["author", "finance"]);
const peer = await addUser(portico, ["author", "audit"]);
const junior = await addUser(portico, ["author"]);
const admin = { key: portico.adminKey };
type User = { key: string };

const setEditors = (project: string, editors: object) =>
  portico.ok("PUT", `/portal/projects/${project}/editors`, editors);
await setEditors("team", { users: [senior.email, junior.email], roles: ["audit"] });

/** No source spells it out, so it is in an answer only if a query's result is. */
const SALARY = "86419753";
const READ = `platform.query("SELECT 86419752 + 1 AS n")["rows"][0]["n"]`;
const HARMLESS = "def main():\n    return 1\n";

async function addScript(owner: User, source: string, project = "team") {
  const { id, name } = await createScript(portico, source, { key: owner.key, project });
  const path = `/portal/scripts/${id}`;
  return {
    id,
    name,
    path,
    save: (user: User, text: string) => saveScript(portico, id, text, { key: user.key }),
    start: (user: User, wait_seconds = 20) =>
      portico.api("POST", `${path}/runs`, { wait_seconds }, user),
    draft: (user: User, text?: string, more = {}) =>
      portico.ok("POST", `${path}/dry-run`, { source: text && dedent(text), ...more }, user),
  };
}

const get = (user: User, path: string) => portico.api("GET", path, undefined, user);
const statusOf = async (answer: Promise<{ status: number }>) => (await answer).status;
const untilRun = (runId: string, status: string) =>
  expect
    .poll(async () => (await get(admin, `/portal/runs/${runId}`)).body.status, { timeout: 20_000 })
    .toBe(status);

test("editors share a project's scripts and libraries until they are taken off it", async () => {
  const replica = await portico.replica();
  const project = newName();
  const script = await addScript(senior, HARMLESS, project);
  await createScript(portico, "RATE = 2\n", { name: "rates", project, key: senior.key });
  const onReplica = () => statusOf(replica.api("POST", `${script.path}/validate`, {}, junior));
  expect(await onReplica()).toBe(404);

  const asAdmin = bareCaller(portico.url, portico.adminKey);
  const asJunior = bareCaller(portico.url, junior.key);
  const share = { command: "set_editors", project, users: [` ${junior.email.toUpperCase()}`] };
  expect(await asJunior.refusal("manage_script", share)).toContain("administrator");
  expect(await asAdmin.refusal("manage_script", { ...share, users: ["no@example.com"] })).toContain(
    "no user with the address no@example.com",
  );
  await asAdmin.json("manage_script", share);
  expect(await onReplica()).toBe(200);
  expect((await asJunior.json("manage_script", { command: "projects" })).items).toContainEqual({
    project,
    users: [junior.email],
    roles: [],
    scripts: 2,
  });
  const source = 'load("rates", "RATE")\ndef main():\n    return RATE\n';
  const named = { name: script.name, project };
  expect(
    await asJunior.json("manage_script", { command: "update", ...named, source }),
  ).toMatchObject({
    owner_email: senior.email,
    runs_as: { email: junior.email, roles: ["author"] },
  });
  expect((await asJunior.json("run_script", named)).result).toBe(2);
  expect((await script.start(senior)).body.result).toBe(2);

  await setEditors(project, {});
  expect(await onReplica()).toBe(404);
  expect((await get(junior, "/portal/runs")).text).not.toContain(script.id);
  await portico.services.identity.audit.flush();
  const { items } = await portico.ok("GET", "/admin/audit?source=api&success=true&limit=1");
  expect(items[0].parameters).toMatchObject({
    project,
    changes: { users: { from: [junior.email], to: [] } },
  });
  await replica.stop();
});

describe.each([
  ["an editor", senior],
  ["the owner", junior],
])("what a version read is kept from %s who reaches less", (_who, owner) => {
  test("in every answer that could quote it", async () => {
    const script = await addScript(owner, HARMLESS);
    const { path } = script;
    const source = `
      def leak():
          n = ${READ}
          print(n)
          platform.query("SELECT %d" % n)
          return n

      def handle(req):
          fail("got %d" % leak())

      def asks(n):
          platform.ask("Pay %d?" % n, roles = ["admin"])

      def main():
          n = leak()
          if run.params.get("fail"):
              fail("got %d" % n)
          platform.export("pay", [{"n": n}], "csv")
          platform.result([n, platform.enqueue("asks", {"n": n})])
      `;
    const saved = await script.save(senior, source);
    expect(saved.status, saved.text).toBe(200);
    const binding = { endpoint: script.name, auth_mode: "signed_in", history_days: 1 };
    await portico.ok("PUT", `${path}/endpoint`, binding);
    await portico.fetch(`/endpoints/${script.name}`, { headers: { "x-api-key": admin.key } });
    const [failure] = (await get(admin, `${path}/failures`)).body.items;
    const done = (await script.start(peer)).body;
    const waiting = done.result[1];
    const failing = { args: { fail: true }, wait_seconds: 20 };
    const failed = await portico.ok("POST", `${path}/runs`, failing, senior);
    await untilRun(waiting, "waiting");

    const pages = [
      "/portal/failures",
      "/portal/failure-groups",
      "/portal/runs",
      "/portal/approvals",
      `/portal/runs/${done.run_id}`,
      `/portal/runs/${done.run_id}/calls`,
      `/portal/runs/${waiting}`,
      `/portal/runs/${failed.run_id}`,
      ...[
        "runs",
        "endpoint",
        "failures",
        "failure-groups",
        `failures/${failure.id}`,
        `requests/${failure.request_id}`,
        "outputs/pay",
      ].map((rest) => `${path}/${rest}`),
    ];
    for (const page of pages) {
      expect((await get(peer, page)).text, page).toContain(SALARY);
      expect((await get(junior, page)).text, page).not.toContain(SALARY);
    }
    for (const list of ["failures", "failure-groups", "requests"]) {
      expect((await get(peer, `${path}/${list}?q=${SALARY}`)).body.items, list).not.toEqual([]);
      expect((await get(junior, `${path}/${list}?q=${SALARY}`)).body.items, list).toEqual([]);
    }
    expect((await get(junior, `${path}/failures/${failure.id}`)).body.error).toBe(HIDDEN);
    expect(await statusOf(script.start(junior))).toBe(403);
    expect((await script.draft(junior)).error).toContain("may not call");
    const signal = `def main():\n    platform.signal("${waiting}", "go")\n`;
    expect((await script.draft(junior, signal, { allow_writes: true })).error).toContain(
      "personas",
    );

    // Nor does saving a version of their own bring the old runs within reach.
    await portico.ok("DELETE", `${path}/endpoint`);
    expect(await statusOf(script.save(junior, HARMLESS))).toBe(200);
    for (const user of [junior, senior]) {
      for (const afresh of [true, false]) {
        const retry = { run_ids: [failed.run_id], afresh };
        const { items } = await portico.ok("POST", "/portal/runs/retry", retry, user);
        expect(items[0].error).toMatch(/personas allow|reach less/);
      }
    }
    const send = portico.api("POST", `/portal/runs/${waiting}/signals/go`, {}, junior);
    expect(await statusOf(send)).toBe(403);
  });
});

test("a version is judged by what its source names, or else by all that its roles allow", async () => {
  const withinReach = async (author: User, body: string) => {
    const { path } = await addScript(author, `def main():\n    ${body}\n`);
    return Promise.all([peer, junior].map(async (it) => (await get(it, path)).body.within_reach));
  };
  const aliased = 'query = platform.query; query("SELECT 1")';
  const byVariable = 'platform.query("SELECT 1", run.params["on"])';
  expect(await withinReach(admin, "return platform.now()")).toEqual([true, true]);
  expect(await withinReach(admin, READ)).toEqual([true, false]);
  expect(await withinReach(senior, aliased)).toEqual([true, false]);
  expect(await withinReach(admin, aliased)).toEqual([false, false]);
  expect(await withinReach(senior, 'platform.call(run.params["tool"])')).toEqual([false, false]);
  expect(await withinReach(senior, 'platform.call("manage_script", {})')).toEqual([false, false]);
  await portico.ok("PUT", "/admin/connections/bank", { kind: "http", base_url: portico.url });
  expect(await withinReach(senior, byVariable)).toEqual([true, false]);
  expect(await withinReach(admin, byVariable)).toEqual([false, false]);

  // What it read before its persona was narrowed is still there.
  await setPersona("finance", {});
  expect(await withinReach(senior, READ)).toEqual([true, false]);
  await setPersona("finance");
});

test("what a version has used counts after its personas are narrowed", async () => {
  const role = newName();
  await setPersona(role);
  const author = await addUser(portico, ["author", role]);
  const pages = [];
  for (const call of [
    'on = "local"; n = platform.query("SELECT 86419752 + 1 AS n", on)',
    'query = platform.query; n = query("SELECT 86419752 + 1 AS n")',
    `n = ${READ}`,
  ]) {
    const script = await addScript(author, `def main():\n    ${call}\n    return n\n`);
    pages.push(`/portal/runs/${(await script.start(author)).body.run_id}`);
  }
  await setPersona(role, { tools: reach.tools });
  // The newcomer was given the role after it was narrowed.
  const newcomer = await addUser(portico, ["author", role]);
  await setEditors("team", {
    users: [senior.email, junior.email, newcomer.email],
    roles: ["audit"],
  });
  for (const page of pages) {
    expect((await get(peer, page)).text).toContain(SALARY);
    expect(await get(newcomer, page)).toMatchObject({ status: 200 });
    expect((await get(newcomer, page)).text).not.toContain(SALARY);
  }

  // As an upgrade leaves them. The analyst may query, but not `local`.
  const analysts = newName();
  await setPersona(analysts, { tools: reach.tools });
  const analyst = await addUser(portico, ["author", analysts]);
  await setEditors("team", { users: [senior.email, junior.email], roles: ["audit", analysts] });
  await portico.sql(
    `UPDATE script_versions SET used_tools = DEFAULT, used_connections = DEFAULT, uses_recorded = DEFAULT
     WHERE author_id = $1`,
    [author.id],
  );
  for (const page of pages) {
    const { status, text } = await get(analyst, page);
    expect([status, text.includes(SALARY)]).toEqual([200, false]);
  }
});

test("a test's recording is for the editors who could have made its calls", async () => {
  const source = `def main():\n    return ${READ}\n`;
  const script = await addScript(senior, source);
  const { run_id } = await script.draft(senior);
  const tested = `${source}\ndef test_it():\n    testing.replay("${run_id}")\n    print(main())\n`;
  expect(await statusOf(script.save(senior, tested))).toBe(200);
  const runTests = (user: User) => portico.api("POST", `${script.path}/test`, {}, user);
  expect((await runTests(peer)).text).toContain(SALARY);
  const { text, body } = await runTests(junior);
  expect(text).not.toContain(SALARY);
  expect(body.tests[0].error).toContain("your personas do not reach");
  expect(await statusOf(script.save(junior, tested))).toBe(400);
  expect(await statusOf(script.save(peer, tested))).toBe(200);
});

test("state is kept from a draft, a save and a waiting run that reach less", async () => {
  const peek = 'def main():\n    return platform.kv.get("pay")\n';
  const script = await addScript(
    junior,
    peek.replace("    ", '    platform.wait("go", 600)\n    '),
  );
  const { run_id } = (await script.start(junior, 0)).body;
  await untilRun(run_id, "waiting");
  await script.save(senior, `def main():\n    platform.kv.set("pay", ${READ})\n`);
  await script.start(senior);

  expect(String((await script.draft(peer, peek)).result)).toBe(SALARY);
  expect((await script.draft(junior, peek)).error).toContain("may hold what version 2 read");
  expect(await statusOf(script.save(junior, peek))).toBe(403);
  await portico.ok("POST", `/portal/runs/${run_id}/signals/go`, {}, junior);
  await untilRun(run_id, "failed");
  expect((await get(junior, `/portal/runs/${run_id}`)).body.error).toContain("version 2 read");

  // A later version that names no connection can still print the state.
  await script.save(peer, peek);
  const printed = (await script.start(senior)).body;
  expect(String(printed.result)).toBe(SALARY);
  expect((await get(junior, `/portal/runs/${printed.run_id}`)).text).not.toContain(SALARY);
});

test("a stored page is not copied by a version that reaches less", async () => {
  const page = `'<p>%d</p><script id="data" type="application/json">0</script>' % ${READ}`;
  const script = await addScript(
    senior,
    `def main():\n    platform.export("p", ${page}, "html")\n`,
  );
  expect((await script.start(senior)).body.error).toBeNull();
  const copy = 'def main():\n    platform.publish_data("p", 1)\n';
  await script.save(junior, copy);
  expect((await script.start(junior)).body.error).toContain("reach less");
  await script.save(peer, copy);
  expect((await script.start(peer)).body.error).toBeNull();
  expect((await get(peer, `${script.path}/outputs/p`)).text).toContain(SALARY);
  expect(await statusOf(get(junior, `${script.path}/outputs/p`))).toBe(403);
  await portico.sql("DELETE FROM script_runs WHERE script_id = $1", [script.id]);
  expect(await statusOf(get(junior, `${script.path}/outputs/p`))).toBe(403);
});

test("adopting an editor's version does not hand its roles to the owner", async () => {
  const script = await addScript(junior, HARMLESS);
  await script.save(senior, `def main():\n    return ${READ}\n`);
  await portico.ok("POST", `/admin/orphaned-scripts/${script.id}/adopt`, {});
  expect(await statusOf(script.start(junior))).toBe(403);
});
