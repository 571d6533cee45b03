import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { commands } from "@/lib/host/server/commands";
import { addUser } from "@/lib/testing/identity";
import { startPortico } from "@/lib/testing/portico";
import { runPortico } from "@/lib/testing/portico-process";
import { createScript, saveScript } from "@/lib/testing/scripts";
import { readFolder, writeFolder } from "./folder";

const root = fs.mkdtempSync(path.join(os.tmpdir(), "portico-files-"));
afterAll(() => fs.rmSync(root, { recursive: true }));

const [origin, target] = await Promise.all([startPortico(), startPortico()]);
const email = "author@example.com";
const author = await addUser(origin, ["author"], { email });
await addUser(target, ["author"], { email });

const hostOf = (portico): any => ({ services: async () => portico.services });
const exported = async (portico) => (await commands.exportFiles(hostOf(portico), {})).files;
const importInto = async (portico, files, options = {}) =>
  (await commands.importFiles(hostOf(portico), { files, dryRun: false, ...options })).join("\n");

async function call(portico, endpoint) {
  const headers = { "x-api-key": portico.adminKey };
  const response = await portico.fetch(`/endpoints/${endpoint}`, { headers });
  return response.ok ? response.json() : response.status;
}

// `app` sorts before the library that it loads, and its test needs a recording.
await createScript(origin, "def rate():\n    return 2\n", { name: "rates", key: author.key });
const APP = `load("rates", "rate")
def handle(req):
    return {"json": rate() * platform.kv.get("n", 21)}
def main():
    platform.result(handle(None))
def tool():
    return rate()
`;
const app = await createScript(origin, APP, { name: "app", description: "Multiplies" });
const { run_id } = await origin.ok("POST", `/portal/scripts/${app.id}/dry-run`, {});
await saveScript(
  origin,
  app.id,
  `${APP}def test_it():\n    testing.replay("${run_id}")\n    main()\n`,
);
await origin.ok("PUT", `/portal/scripts/${app.id}/endpoint`, {
  endpoint: "app",
  auth_mode: "signed_in",
});
await origin.ok(
  "PUT",
  `/portal/scripts/${app.id}/schedule`,
  '{"cron":"0 9 1 1 *","timezone":"UTC","args":{"id":9007199254740993,"x":1.0}}',
);
await origin.ok("PATCH", `/portal/scripts/${app.id}`, { max_concurrent_runs: 2 });
const declaration = {
  name: "rate",
  project: "default",
  function: "app.tool",
  description: "The rate.",
};
await origin.ok("PUT", "/admin/settings/mcp", { scripting: { endpoints: [declaration] } });
for (const name of ["Twin", "twin"])
  await createScript(origin, "", { name, project: "..", language: "python" });
const files = await exported(origin);

it("carries everything to another deployment, and then has nothing to change", async () => {
  const directory = path.join(root, "moved");
  const run = (portico, ...args) => runPortico([...args, directory], portico.options.env);
  expect((await run(origin, "export")).stdout).toContain("files written");
  expect(readFolder(directory)).toEqual(files);
  expect(Object.keys(files)).toEqual(
    expect.arrayContaining(["scripts/%2e./%54win.py", `recordings/default/app/${run_id}.json`]),
  );

  expect(await run(target, "import")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/default\/rates: it ran as author@.*--grant-roles/s),
  });
  const dry = await run(target, "import", "--dry-run", "--grant-roles", "--force");
  expect(dry.stdout).toMatch(
    /default\/rates: save \(new\).*\(admin\)\. IT GAINS ROLES: it ran as author@.*default\/app: save/s,
  );
  expect((await target.ok("GET", "/portal/scripts")).items).toEqual([]);

  expect(await importInto(target, files, { grantRoles: true })).toContain(
    "default/app: bind /endpoints/app",
  );
  expect(await call(target, "app")).toBe(42);
  const rates = "scripts/default/rates.json";
  expect({ ...(await exported(target)), [rates]: files[rates] }).toEqual(files);
  expect(JSON.parse((await exported(target))[rates]).owner).toBe(email);
  expect(files["scripts/default/app.json"]).toMatch(/9007199254740993,\s+"x": 1\.0/);
  expect(JSON.parse(files["scripts/default/app.json"]).max_concurrent_runs).toBe(2);
  for (const portico of [origin, target])
    expect(await importInto(portico, files)).toBe("Nothing to change.");
});

it("reads files as people save them", async () => {
  const directory = path.join(root, "windows");
  const saved = Object.entries(files).map(([file, text]) => [
    file,
    "\ufeff" + text.trimEnd().replaceAll("\n", "\r\n"),
  ]);
  writeFolder(directory, Object.fromEntries(saved));
  expect(await importInto(origin, readFolder(directory))).toBe("Nothing to change.");
  fs.writeFileSync(
    path.join(directory, "scripts/default/app.star"),
    Buffer.from("x = 'é'", "latin1"),
  );
  expect(() => readFolder(directory)).toThrow(/app\.star.*UTF-8/);
});

it("changes nothing when anything is wrong, and names each problem", async () => {
  const before = await exported(origin);
  const good = { "scripts/default/good.star": "def main():\n    pass\n" };
  const refusal = (changes, options = {}) =>
    importInto(origin, { ...files, ...good, ...changes }, options).catch(String);
  const report = await refusal({
    "scripts/default/rates.star": "def rate():\n    return None\n",
    "scripts/default/good.json": JSON.stringify({
      endpoint: { endpoint: "app", auth_mode: "signature" },
      schedule: { cron: "61 * * * *", timezone: "UTC" },
    }),
  });
  for (const problem of [
    "app.star:3:",
    "test_it failed",
    "handle(req)",
    "bound to /endpoints/app",
    "signature",
    "cron",
  ]) {
    expect(report).toContain(problem);
  }
  expect(await refusal({ "scripts/default/good.json": '{\n"stauts": 1,}' })).toMatch(
    /good\.json: .*line 2/,
  );
  expect(await refusal({ "scripts/default/good.json": '{"stauts": 1}' })).toContain("stauts");
  expect(await refusal({ "scripts/default/app.star": APP + "x = 1" }, { as: email })).toContain(
    "belongs to someone else",
  );
  expect(await refusal({}, { as: "nobody@example.com" })).toContain("not a user");
  expect(await exported(origin)).toEqual(before);
});

it("saves what loads a changed library, and removes what the files no longer publish", async () => {
  const edited = { ...files, "scripts/default/rates.star": "def rate():\n    return 3\n" };
  expect(await importInto(origin, edited).catch(String)).toContain("would gain roles");
  expect(await call(origin, "app")).toBe(42);
  expect(await importInto(origin, edited, { grantRoles: true })).toContain(
    "default/app: save (library changed)",
  );
  expect(await call(origin, "app")).toBe(63);

  await importInto(origin, {
    "portico.lock": files["portico.lock"],
    "scripts/default/app.star": "",
    "scripts/default/app.json": "{}",
    "tools.json": "[]",
  });
  expect(await call(origin, "app")).toBe(404);
  expect(await origin.ok("GET", `/portal/scripts/${app.id}`)).toMatchObject({
    kind: "library",
    uses: [],
  });
});

it("leaves another person's unchanged script with its library version and roles", async () => {
  const source = 'load("rates", "rate")\ndef main():\n    return rate()\n';
  const { id } = await createScript(origin, source, { name: "theirs", key: author.key });
  const report = await importInto(origin, {
    "portico.lock": files["portico.lock"],
    "scripts/default/rates.star": "def rate():\n    return 4\n",
    "scripts/default/theirs.star": source,
  });
  expect(report).toContain("theirs.star:1:1: It keeps the library versions");
  expect(await origin.ok("GET", `/portal/scripts/${id}`)).toMatchObject({
    version: 1,
    runs_as: { roles: ["author"] },
  });
});

it("saves with the roles of --as", async () => {
  await importInto(origin, { "scripts/default/mine.py": "x = 1" }, { as: email });
  const [{ id }] = (await origin.ok("GET", "/portal/scripts?name=mine")).items;
  expect(await origin.ok("GET", `/portal/scripts/${id}`)).toMatchObject({
    owner_email: email,
    runs_as: { roles: ["author"] },
  });
});

describe("a change on the server that the files have not seen", () => {
  const sourceOf = (n) => `def handle(req):\n    return {"json": ${n}}\ndef main():\n    pass\n`;
  const schedule = { cron: "0 9 1 1 *", timezone: "UTC" };

  /** A published script on `origin`, and a checkout of its export. */
  async function checkOut(name) {
    const { id } = await createScript(origin, sourceOf(1), { name });
    const api = `/portal/scripts/${id}`;
    const binding = { endpoint: name, auth_mode: "signed_in" };
    const bind = (fields = {}) => origin.ok("PUT", `${api}/endpoint`, { ...binding, ...fields });
    const tool = { name, project: "default", function: `${name}.main`, description: "Old." };
    const declare = (...endpoints) =>
      origin.ok("PUT", "/admin/settings/mcp", { scripting: { endpoints } });
    await bind();
    await origin.ok("PUT", `${api}/schedule`, schedule);
    await declare(tool);
    const stem = `scripts/default/${name}`;
    const pull = async () => {
      const all = await exported(origin);
      const own = [`${stem}.star`, `${stem}.json`, "tools.json", "portico.lock"];
      return Object.fromEntries(own.map((file) => [file, all[file]]));
    };
    const edit = (folder, n, fields = {}) => {
      const manifest = JSON.parse(folder[`${stem}.json`]);
      Object.assign(manifest.endpoint, fields);
      return {
        ...folder,
        [`${stem}.star`]: sourceOf(n),
        [`${stem}.json`]: JSON.stringify(manifest),
      };
    };
    return { id, api, bind, tool, declare, pull, edit, folder: await pull() };
  }
  const refusal = (portico, folder, options = {}) =>
    importInto(portico, folder, options).then((report) => `NOT REFUSED: ${report}`, String);

  it("is not found in a folder that is edited and imported, here or on a second server", async () => {
    const { folder, edit, pull, id, bind } = await checkOut("daily");
    for (const n of [2, 3, 1]) {
      for (const portico of [origin, target]) {
        await importInto(portico, edit(folder, n, { rate_limit: 100 * n }));
        expect(await call(portico, "daily")).toBe(n);
      }
    }
    // The first server is edited in the portal, and its next export goes to the second.
    await exported(target);
    await saveScript(origin, id, sourceOf(4));
    await bind({ allowed_roles: ["admin"] });
    await importInto(target, await pull());
    expect(await call(target, "daily")).toBe(4);
  });

  it("is refused by name, until --force overwrites it", async () => {
    const { folder, edit, id, api, bind, tool, declare } = await checkOut("urgent");
    await saveScript(origin, id, sourceOf(9));
    await bind({ enabled: false, allowed_roles: ["admin"] });
    await origin.ok("DELETE", `${api}/schedule`);
    await declare({ ...tool, description: "New." }, { ...tool, name: "added" });
    const before = await exported(origin);

    for (const options of [{}, { dryRun: true }, { grantRoles: true }]) {
      expect((await refusal(origin, edit(folder, 2), options)).split("\n  ").slice(1)).toEqual([
        expect.stringMatching(
          /^default\/urgent: endpoint.allowed_roles is \["admin"\] on the server/,
        ),
        "default/urgent: endpoint.enabled is false on the server, and true in the files.",
        "default/urgent: its schedule was removed on the server.",
        "default/urgent: its source was changed on the server.",
        "tool added: it was added on the server.",
        expect.stringMatching(/^tool urgent: declaration.description is "New." on.*--force/s),
      ]);
    }
    expect(await exported(origin)).toEqual(before);

    expect(await importInto(origin, edit(folder, 2), { force: true })).toContain(
      "endpoint.enabled",
    );
    await importInto(origin, edit(folder, 3));
    expect(await call(origin, "urgent")).toBe(3);
  });

  it("is refused when it goes back to the exported value, and seen by a new export", async () => {
    const { edit, pull, bind } = await checkOut("again");
    await bind({ enabled: false });
    const switchedOn = edit(await pull(), 1, { enabled: true });
    await importInto(origin, switchedOn);
    await bind({ enabled: false });
    expect(await refusal(origin, switchedOn)).toContain("endpoint.enabled is false");
    await importInto(origin, edit(await pull(), 2, { enabled: true }));
    expect(await call(origin, "again")).toBe(2);
  });

  it("is refused to an old checkout after a newer one has been imported", async () => {
    const { folder, edit, pull, id } = await checkOut("two");
    await saveScript(origin, id, sourceOf(2));
    await importInto(origin, edit(await pull(), 3));
    expect(await refusal(origin, folder)).toContain("its source was changed");
    // Copying the server's text by hand is seeing it too.
    await importInto(origin, edit(folder, 3));
    await importInto(origin, edit(folder, 4));
    expect(await call(origin, "two")).toBe(4);
  });

  it("is refused when it deleted a script or a tool, or the folder has no lock file", async () => {
    const { folder, edit, api, declare } = await checkOut("gone");
    const { "portico.lock": _lock, ...handWritten } = edit(folder, 2);
    expect(await refusal(origin, handWritten)).toContain("its source was changed");
    expect(await refusal(origin, { ...folder, "portico.lock": "<<<<<<<" })).toContain(
      "portico.lock:",
    );
    await declare();
    for (const part of ["/endpoint", "/schedule", ""]) await origin.ok("DELETE", api + part);
    expect(await refusal(origin, folder)).toMatch(
      /default\/gone: it was deleted on the server.\n {2}tool gone: it was deleted/,
    );
  });

  it("is refused when it is made while the import is checking its files", async () => {
    const { folder, edit, bind } = await checkOut("race");
    const { services } = origin;
    const atomically = (work) => bind({ enabled: false }).then(() => services.atomically(work));
    const racing = { services: { ...services, atomically } };
    expect(await refusal(racing, edit(folder, 2, { rate_limit: 7 }))).toContain("changed just now");
  });

  it("an import that fails at its last step changes nothing, and one that works is audited", async () => {
    const { folder, edit } = await checkOut("whole");
    const edited = {
      ...edit(folder, 2, { rate_limit: 777 }),
      "scripts/default/extra.star": "x = 1\n",
    };
    const saves = async () =>
      (await origin.ok("GET", "/admin/audit?limit=200&tool_name=PUT /portal/scripts/{id}/source"))
        .items.length;
    const [before, savesBefore] = [await exported(origin), await saves()];
    await origin.sql(
      "ALTER TABLE endpoints ADD CONSTRAINT fault CHECK (settings->>'rate_limit' <> '777')",
    );
    expect(await refusal(origin, edited)).toMatch(/Nothing was imported.\ndefault\/whole: bind/);
    expect([await exported(origin), await saves()]).toEqual([before, savesBefore]);
    expect(await call(origin, "whole")).toBe(1);

    await origin.sql("ALTER TABLE endpoints DROP CONSTRAINT fault");
    await importInto(origin, edited);
    expect([await call(origin, "whole"), await saves()]).toEqual([2, savesBefore + 1]);
  });
});

it("removes the files of a deleted script, and no others", () => {
  const directory = path.join(root, "shared", "folder");
  writeFolder(directory, files);
  const strangers = ["README.md", "scripts/default/unimported.star", "../outside.star"];
  for (const file of strangers) fs.writeFileSync(path.join(directory, file), "mine");
  const listed = [...Object.keys(files), "README.md", "scripts/../../outside.star"];
  fs.writeFileSync(
    path.join(directory, "portico.json"),
    JSON.stringify({ format: 1, files: listed }),
  );

  writeFolder(directory, { "tools.json": "[]\n" });
  expect(Object.keys(readFolder(directory))).toEqual([
    "scripts/default/unimported.star",
    "tools.json",
  ]);
  expect(strangers.map((file) => fs.readFileSync(path.join(directory, file), "utf8"))).toEqual([
    "mine",
    "mine",
    "mine",
  ]);
  expect(fs.existsSync(path.join(directory, "recordings"))).toBe(false);
  expect(writeFolder(directory, { "tools.json": "[]\n" })).toEqual({ written: 0, removed: 0 });
});
