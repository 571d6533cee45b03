import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, expect, it } from "vitest";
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

  const dry = await run(target, "import", "--dry-run");
  expect(dry.stdout).toMatch(
    /default\/rates: save \(new\).*\(admin\)\. IT GAINS ROLES: it ran as author@.*default\/app: save/s,
  );
  expect((await target.ok("GET", "/portal/scripts")).items).toEqual([]);

  expect(await importInto(target, files)).toContain("default/app: bind /endpoints/app");
  expect(await call(target, "app")).toBe(42);
  const rates = "scripts/default/rates.json";
  expect({ ...(await exported(target)), [rates]: files[rates] }).toEqual(files);
  expect(JSON.parse((await exported(target))[rates]).owner).toBe(email);
  expect(files["scripts/default/app.json"]).toMatch(/9007199254740993,\s+"x": 1\.0/);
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
  expect(await importInto(origin, edited)).toContain("default/app: save (library changed)");
  expect(await call(origin, "app")).toBe(63);

  await importInto(origin, {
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
