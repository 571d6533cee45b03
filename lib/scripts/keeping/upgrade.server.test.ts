// Release 0.1.0 made the fixture: `failAtPartner` as `partner`, with its failure saved as a test,
// and again as `private`, without capture_failures. Then it made the backup and the export.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, expect, test } from "vitest";
import { CUSTOMER, FIXED_PARTNER_SCRIPT, PLANTED } from "@/lib/testing/partner";
import { freshEnvironment, TestPortico } from "@/lib/testing/portico";
import { runPortico } from "@/lib/testing/portico-process";
import { addRunnable } from "@/lib/testing/runs";

const FIXTURE = path.join(import.meta.dirname, "fixtures/0.1.0");
const OLD_FOLDER = path.join(FIXTURE, "export");
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "portico-kept-"));
afterAll(() => fs.rmSync(scratch, { recursive: true }));

const env = {
  ...(await freshEnvironment()),
  PORTICO_SECRET_KEY: "the root key of a test fixture, and of nothing else",
};

async function command(args: string[], more = {}): Promise<string> {
  const { code, stdout, stderr } = await runPortico(args, { ...env, ...more });
  expect(code, stderr).toBe(0);
  return stdout;
}

function recordingIn(folder: string): string {
  const directory = path.join(folder, "recordings/default/partner");
  return fs.readFileSync(path.join(directory, fs.readdirSync(directory)[0]!), "utf8");
}

const portico = await new TestPortico({ env }).start();

async function scriptNamed(name: string) {
  const [{ id }] = (await portico.ok("GET", `/portal/scripts?name=${name}`)).items;
  const api = `/portal/scripts/${id}`;
  const [failure] = (await portico.ok("GET", `${api}/failures`)).items;
  return { api, failure: `${api}/failures/${failure?.id}` };
}

async function expectSealedTestToPass() {
  const { failures, script_recordings, script_versions } = await portico.dump();
  expect(JSON.stringify(script_versions)).not.toMatch(PLANTED);
  expect(script_recordings).toHaveLength(1);
  expect(JSON.stringify([failures, script_recordings])).not.toMatch(/planted|Zebedee/);
  const { api } = await scriptNamed("partner");
  const { source } = await portico.ok("GET", api);
  const { tests } = await portico.ok("PUT", `${api}/source`, { source });
  expect(tests).toMatchObject([{ passed: true, log: "signed in with stand-in-000002\n" }]);
}

const OLD_RUN = {
  args: { password: "planted-run-1a" },
  result: CUSTOMER,
  error: CUSTOMER,
  log: "sent stand-in-000001",
};

async function expectRunToOpen() {
  expect(JSON.stringify((await portico.dump()).script_runs)).not.toMatch(/planted|Zebedee/);
  expect(await portico.ok("GET", "/portal/runs/old")).toMatchObject(OLD_RUN);
}

async function expectFailureToReplay() {
  const { failure } = await scriptNamed("partner");
  const detail = await portico.api("GET", failure);
  expect(detail.text).toContain(CUSTOMER);
  expect(detail.text).not.toMatch(PLANTED);
  const replayed = await portico.ok("POST", `${failure}/replay`, { source: FIXED_PARTNER_SCRIPT });
  expect(replayed.result).toEqual({ json: CUSTOMER });
  await portico.sql("DELETE FROM script_recordings WHERE NOT kept");
}

test("an exported folder is imported with stand-ins, and a second import changes nothing", async () => {
  expect(recordingIn(OLD_FOLDER)).toMatch(PLANTED);
  await command(["import", OLD_FOLDER]);
  await command(["import", OLD_FOLDER]);
  expect((await portico.ok("GET", (await scriptNamed("partner")).api)).version).toBe(1);
  await command(["export", path.join(scratch, "export")]);
  expect(recordingIn(path.join(scratch, "export"))).toContain(CUSTOMER);
  expect(recordingIn(path.join(scratch, "export"))).not.toMatch(PLANTED);
  const exported = fs.readFileSync(path.join(scratch, "export/scripts/default/partner.py"), "utf8");
  expect(exported).toMatch(/"x-partner-token": "stand-in-\d+"/);
  expect(exported).toContain(CUSTOMER);
  expect(exported).not.toMatch(PLANTED);
  await expectSealedTestToPass();
});

test("a backup is upgraded as it is restored, under a running server", async () => {
  await command(["restore", path.join(FIXTURE, "portico.backup"), "--replace"]);
  await expectSealedTestToPass();
  await expectFailureToReplay();
  expect(await command(["import", OLD_FOLDER])).toContain("Nothing to change.");
  expect(await portico.ok("GET", (await scriptNamed("private")).failure)).toMatchObject({
    error: "ValueError",
    log: "",
    calls: [{ tool: "http_request", args: null }, { args: null }],
  });
});

test("a database is upgraded at its next start", async () => {
  await portico.sql("UPDATE script_recordings SET sealed = NULL, body = $1", [
    recordingIn(OLD_FOLDER),
  ]);
  await portico.sql("UPDATE script_versions SET source = $1 WHERE source LIKE '%test_failure%'", [
    fs.readFileSync(path.join(OLD_FOLDER, "scripts/default/partner.py"), "utf8"),
  ]);
  const job = await addRunnable(portico, ["return run.params"]);
  await portico.sql(
    `INSERT INTO script_runs (id, script_id, version, trigger, args, timeout_seconds, status,
       queued_at, result, log, error)
     VALUES ('old', $1, 1, 'api', $2, 9, 'succeeded', now(), $3, 'sent planted-run-1a', $4)`,
    [job.id, JSON.stringify(OLD_RUN.args), JSON.stringify(CUSTOMER), `{"message": "${CUSTOMER}"}`],
  );
  await portico.restart();
  await expectSealedTestToPass();
  await expectRunToOpen();
});

test("what is sealed survives a new root key, and then a backup", async () => {
  await portico.stop();
  const newKey = "n".repeat(32);
  await command(["admin", "rotate-key"], { PORTICO_NEW_SECRET_KEY: newKey });
  env.PORTICO_SECRET_KEY = newKey;
  await portico.start();
  await command(["backup", path.join(scratch, "new.backup")]);
  await command(["restore", path.join(scratch, "new.backup"), "--replace"]);
  await expectSealedTestToPass();
  await expectFailureToReplay();
  await expectRunToOpen();
});
