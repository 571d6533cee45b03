import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, expect, test } from "vitest";
import { ADMIN_ENV, createDeployment } from "@/lib/testing/deployment";
import { freshEnvironment, TestPortico } from "@/lib/testing/portico";
import { runPortico } from "@/lib/testing/portico-process";
import { queryOnce } from "@/lib/testing/postgres-server";

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "portico-backup-"));
const file = path.join(folder, "portico.backup");
const embedded = await createDeployment();
const original = await new TestPortico({ env: { ...ADMIN_ENV, ...embedded.env } }).start();
afterAll(async () => {
  await original.stop();
  await embedded.remove();
  fs.rmSync(folder, { recursive: true });
});

const keyPath = path.join(embedded.env.PORTICO_DATA_DIR!, "secret.key");
const rootKey = fs.readFileSync(keyPath, "utf8").trim();
const server = { ...(await freshEnvironment()), PORTICO_SECRET_KEY: rootKey } as Record<
  string,
  string
>;

const order = async (portico: TestPortico) => {
  const headers = { "x-api-key": portico.adminKey };
  const response = await portico.fetch("/endpoints/orders/42", { headers });
  return [response.status, await response.text()];
};
async function secretOf(portico: TestPortico) {
  const secret: any = await portico.services.platform.secrets.read("hook", "webhook");
  return `${secret.value} after ${secret.previous}`;
}

await original.ok("POST", "/portal/templates/orders/install");
await original.ok("PUT", "/admin/secrets/hook", { value: "old" });
await original.ok("PUT", "/admin/secrets/hook", {
  value: "s3cret",
  previous_valid_until: new Date(Date.now() + 86_400_000).toISOString(),
  allow_connections: ["webhook"],
});
await original.ok("PUT", "/portal/projects/default/editors", { roles: ["support"] });
const answer = await order(original);
await original.services.identity.audit.flush();

test("a running embedded server is backed up, and goes on answering", async () => {
  const { code, stderr } = await runPortico(["backup", file], embedded.env);
  expect([code, stderr]).toEqual([0, ""]);
  expect(answer[0]).toBe(200);
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);
  expect((await original.fetch("/ready")).status).toBe(200);
});

test("a refused restore names its cause, and leaves the database empty", async () => {
  const cut = path.join(folder, "cut.backup");
  fs.writeFileSync(cut, fs.readFileSync(file).subarray(0, -4));
  const refusals: [string, object, string][] = [
    [file, { PORTICO_SECRET_KEY: "x".repeat(32) }, keyPath],
    [file, { PORTICO_LOCAL_DATABASE_URL: "" }, "PORTICO_LOCAL_DATABASE_URL"],
    [cut, {}, "cannot be read as a Portico backup"],
    [path.join(folder, "absent"), {}, "no such file"],
  ];
  for (const [backup, changes, cause] of refusals) {
    const { code, stderr } = await runPortico(["restore", backup], { ...server, ...changes });
    expect([code, stderr]).toEqual([1, expect.stringContaining(cause)]);
  }
  const tables = "SELECT FROM pg_tables WHERE schemaname = 'public'";
  expect(await queryOnce(server.DATABASE_URL!, tables)).toEqual([]);
});

test("it restores into PostgreSQL, where two replicas answer as the original did", async () => {
  expect(await runPortico(["restore", file], server)).toMatchObject({ code: 0, stderr: "" });
  const first = await new TestPortico({ env: server }).start();
  const [before, after] = [await original.dump(), await first.dump()];
  for (const table of ["users", "scripts", "script_versions", "secrets", "audit_events"]) {
    expect(before[table]!.length).toBeGreaterThan(0);
    expect(after[table]!.toSorted()).toEqual(before[table]!.toSorted());
  }
  const second = await first.replica();
  expect((await second.ok("GET", "/portal/projects/default/editors")).roles).toEqual(["support"]);
  expect([await order(first), await order(second)]).toEqual([answer, answer]);
  expect(await secretOf(second)).toBe("s3cret after old");

  const rotating = { ...server, PORTICO_NEW_SECRET_KEY: "n".repeat(32) };
  const rotation = await runPortico(["admin", "rotate-key"], rotating);
  expect([rotation.code, rotation.stderr]).toEqual([
    1,
    expect.stringMatching(/Stop every replica/),
  ]);
  await first.stop();
  await second.stop();
});

test("a restore replaces data only when told to, also under a running server", async () => {
  const { items } = await original.ok("GET", "/portal/scripts");
  const source = 'def handle(req):\n    platform.execute("DELETE FROM orders")\n    return {}\n';
  await original.ok("PUT", `/portal/scripts/${items[0].id}/source`, { source });
  expect(await order(original)).toEqual([200, ""]);

  const refused = await runPortico(["restore", file], embedded.env);
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining("--replace")]);
  const replaced = await runPortico(["restore", file, "--replace"], embedded.env);
  expect(replaced).toMatchObject({ code: 0, stderr: "" });
  expect(await order(original)).toEqual(answer);
});

test("after the root key is rotated, secrets and API keys work, and the old key does not", async () => {
  const newKey = "n".repeat(32);
  const rotating = { ...server, PORTICO_NEW_SECRET_KEY: newKey };
  expect(await runPortico(["admin", "rotate-key"], rotating)).toMatchObject({ code: 0 });
  await expect(new TestPortico({ env: server }).start()).rejects.toThrow(/not the key/);
  const rotated = await new TestPortico({ env: { ...server, PORTICO_SECRET_KEY: newKey } }).start();
  expect([await secretOf(rotated), await order(rotated)]).toEqual(["s3cret after old", answer]);
});

test("an embedded deployment's key file is rotated in place, and the old key is kept", async () => {
  await original.stop();
  const { code, stdout } = await runPortico(["admin", "rotate-key"], embedded.env);
  expect(code).toBe(0);
  expect(fs.readFileSync(keyPath, "utf8").trim()).not.toBe(rootKey);
  const retired = /the old one in (\S+)\.\n/.exec(stdout)![1]!;
  expect(fs.readFileSync(retired, "utf8").trim()).toBe(rootKey);
  expect(fs.statSync(retired).mode & 0o777).toBe(0o600);
  expect(await secretOf(await original.start())).toBe("s3cret after old");
});

test("a backup is not restored under a server that has another root key", async () => {
  for (const env of [server, { ...embedded.env, PORTICO_SECRET_KEY: rootKey }]) {
    const { code, stderr } = await runPortico(["restore", file, "--replace"], env);
    expect([code, stderr]).toEqual([1, expect.stringContaining("running with another root key")]);
  }
});

test("an embedded database whose key file is gone asks for its key, and gets no new one", async () => {
  await original.stop();
  fs.rmSync(keyPath);
  await expect(original.start()).rejects.toThrow(`or put that key in ${keyPath}`);
  expect(fs.existsSync(keyPath)).toBe(false);
});
