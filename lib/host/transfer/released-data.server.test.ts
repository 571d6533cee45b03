// What a release stored must open, whole, in every later one. Never edit a fixture to pass this.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { readMigrations } from "@/lib/kernel/db/migrate";
import { freshEnvironment, onPostgres, TestClock, TestPortico } from "@/lib/testing/portico";
import { runPortico } from "@/lib/testing/portico-process";

const FIXTURES = path.join(import.meta.dirname, "fixtures");

describe.each(fs.readdirSync(FIXTURES))("the data of %s", async (release) => {
  const facts = JSON.parse(fs.readFileSync(path.join(FIXTURES, release, "facts.json"), "utf8"));
  const env = { ...(await freshEnvironment()), ...facts.settings };
  const restored = await runPortico(
    ["restore", path.join(FIXTURES, release, "portico.backup")],
    env,
  );
  if (restored.code !== 0) throw new Error(restored.stderr);
  const clock = new TestClock();
  clock.set(facts.madeAt);
  const portico = await new TestPortico({ env, clock }).start();
  const call = (address: string, key = portico.adminKey) =>
    portico.fetch(`/endpoints/${address}`, { headers: { "x-api-key": key } });

  test("its migrations are unchanged, and the embedded database can open its directory", async () => {
    const checksum = (sql: string) => createHash("sha256").update(sql).digest("hex");
    const current = readMigrations().map(({ name, sql }) => [name, checksum(sql)]);
    expect(Object.fromEntries(current)).toMatchObject(facts.migrations);
    // PostgreSQL opens no directory of another major version, so a new one needs an upgrade step.
    const [{ server_version: version }] = await portico.sql("SHOW server_version");
    if (!onPostgres) expect(version.split(".")[0]).toBe(facts.embeddedMajor);
  });

  test("the API reads back everything that it did then", async () => {
    for (const [address, then] of Object.entries<any>(facts.answers)) {
      const { body, text } = await portico.api("GET", address);
      expect({ answer: body ?? text }, address).toMatchObject({ answer: then });
    }
  });

  test("its endpoints, keys, secrets and replayed tests still work", async () => {
    for (const [address, then] of Object.entries(facts.endpoints)) {
      expect(await (await call(address)).text()).toBe(then);
    }
    expect((await call("orders/42", facts.narrowKey)).status).toBe(200);
    expect((await call("counter", facts.narrowKey)).status).toBe(403);
    const secret = await portico.services.platform.secrets.read("crm", "crm");
    expect(secret).toMatchObject({ value: "a stored secret" });
    const [{ id }] = (await portico.ok("GET", "/portal/scripts?name=counter")).items;
    const { source } = await portico.ok("GET", `/portal/scripts/${id}`);
    const saved = await portico.ok("PUT", `/portal/scripts/${id}/source`, { source });
    expect(saved.tests).toMatchObject([{ name: "test_main" }]);
  });
});
