import fs from "node:fs";
import path from "node:path";
import { afterAll, expect, test } from "vitest";
import { ADMIN, ADMIN_ENV, createDeployment } from "@/lib/testing/deployment";
import { PorticoProcess, runPortico } from "@/lib/testing/portico-process";
import { processFamily, stillRunning } from "@/lib/testing/processes";

const deployment = await createDeployment();
const directory = deployment.env.PORTICO_DATA_DIR!;
const portico = await new PorticoProcess({ ...ADMIN_ENV, ...deployment.env }).start();
afterAll(() => portico.stop().then(deployment.remove));

const addKey = (name: string) => portico.ok("POST", "/admin/api-keys", { name });
const keyNames = async () =>
  (await portico.ok("GET", "/admin/api-keys")).items.map((key: any) => key.name);

test("the root key is made once, readable by its owner alone", () => {
  expect(fs.statSync(path.join(directory, "secret.key")).mode & 0o777).toBe(0o600);
});

test("a second server on the same data directory is refused", async () => {
  const second = await runPortico(["serve", "--port", "0"], deployment.env);
  expect(second.code).toBe(1);
  expect(second.stderr).toBe(
    `portico: Another Portico is using ${directory}. Stop it, or choose another --data-dir.\n`,
  );
  expect((await portico.fetch("/ready")).status).toBe(200);
});

test("a command reaches the running server", async () => {
  const reset = await runPortico(["admin", "reset-password", ADMIN.email], deployment.env);
  expect(reset.stdout).toMatch(/^The new password for admin@example.com is:\n\S{16,}\n$/);
  const unknown = await runPortico(["admin", "reset-password", "no@example.com"], deployment.env);
  expect([unknown.code, unknown.stderr]).toEqual([1, expect.stringMatching(/^portico: .*no@ex/)]);
});

test("the embedded database comes back by itself after kill -9, with every write", async () => {
  await addKey("before the database died");
  const database = processFamily(portico.child.pid!).find((it) => it.command.includes("/main "));
  process.kill(database!.pid, "SIGKILL");
  await expect.poll(async () => (await portico.fetch("/ready")).status).toBe(200);
  await expect.poll(keyNames).toContain("before the database died");
});

test("kill -9 of the server leaves no child, no lock and no lost write", async () => {
  await addKey("before the server died");
  const family = processFamily(portico.child.pid!);
  expect(family.length).toBeGreaterThan(1);
  await portico.stop("SIGKILL");
  await expect.poll(() => stillRunning(family)).toEqual([]);
  await portico.start();
  expect(await keyNames()).toContain("before the server died");
});

test("SIGTERM finishes the request in flight, and exits with 0", async () => {
  const { readable, writable } = new TransformStream();
  const writer = writable.getWriter();
  const answer = portico.fetch("/api/v1/admin/api-keys", {
    method: "POST",
    headers: { "x-api-key": ADMIN.key },
    body: readable,
    duplex: "half",
  } as RequestInit);
  await writer.write(Buffer.from('{"name":'));
  await keyNames();
  const stopped = portico.stop();
  await portico.waitFor(/Stopping on SIGTERM/);
  await writer.write(Buffer.from('"in flight"}'));
  await writer.close();
  expect((await answer).status).toBe(201);
  expect(await stopped).toBe(0);
});
