// What a release stored must open, whole, in every later one. Never edit a fixture to pass this.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { readMigrations } from "@/lib/kernel/db/migrate";
import { unpackDirectory } from "@/lib/testing/directory-archive";
import { freshEnvironment, onPostgres, TestClock, TestPortico } from "@/lib/testing/portico";
import { runPortico } from "@/lib/testing/portico-process";

const FIXTURES = path.join(import.meta.dirname, "fixtures");

const BACKUP = "portico.backup";
const DIRECTORY = "directory.tar.br";

const stored = fs
  .readdirSync(FIXTURES)
  .flatMap((release) =>
    (onPostgres ? [BACKUP] : [BACKUP, DIRECTORY]).map((file) => [release, file]),
  )
  .filter((names) => fs.existsSync(path.join(FIXTURES, ...names))) as [string, string][];

describe.each(stored)("the data of %s, from its %s", async (release, file) => {
  const facts = JSON.parse(fs.readFileSync(path.join(FIXTURES, release, "facts.json"), "utf8"));
  const env = { ...(await freshEnvironment()), ...facts.settings };
  if (file === DIRECTORY) {
    unpackDirectory(path.join(FIXTURES, release, file), env.PORTICO_DATA_DIR);
  } else {
    const restored = await runPortico(["restore", path.join(FIXTURES, release, file)], env);
    if (restored.code !== 0) throw new Error(restored.stderr);
  }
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
    // The one change that an upgrade is meant to make: authors gain the tools of runs.
    const author = facts.answers["/admin/personas"]?.items.find((it: any) => it.name === "author");
    const gained = ["enqueue", "sleep", "wait", "signal", "ask"].map((name) => `platform:${name}`);
    if (author) author.tools.allow = [...new Set([...author.tools.allow, ...gained])];

    for (const [address, then] of Object.entries<any>(facts.answers)) {
      const { body, text } = await portico.api("GET", address);
      expect({ answer: body ?? text }, address).toMatchObject({ answer: then });
    }
  });

  const onLocal = async (sql: string) =>
    (await portico.ok("POST", "/admin/connections/local/sql", { sql })).rows;

  test.runIf(facts.local)("`local` has every row, sequence and constraint", async () => {
    for (const [sql, rows] of Object.entries<string[][]>(facts.local)) {
      // Release 0.1.0 dropped the last zeros of a `numeric(10, 2)`, which the console now shows.
      const withZeros = (row: string[]) => row.with(3, Number(row[3]).toFixed(2));
      const expected = sql.includes("FROM orders") ? rows.map(withZeros) : rows;
      expect(await onLocal(sql), sql).toEqual(expected);
    }
  });

  test.runIf(file === DIRECTORY)(
    "its wasted space is freed, and no table is unlogged",
    async () => {
      const [[size]] = await onLocal("SELECT pg_total_relation_size('overwritten')");
      expect(Number(size)).toBeLessThan(2_000_000);
      expect(await onLocal("SELECT relname FROM pg_class WHERE relpersistence = 'u'")).toEqual([]);
    },
  );

  test("its endpoints, keys, secrets and replayed tests still work", async () => {
    for (const [address, then] of Object.entries<string>(facts.endpoints)) {
      // Release 0.1.0 dropped an amount's last zero, which it now keeps.
      const expected = then.replace('"total":133.5,', '"total":133.50,');
      expect(await (await call(address)).text()).toBe(expected);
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
