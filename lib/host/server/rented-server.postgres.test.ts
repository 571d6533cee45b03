// PostgreSQL as people rent it: behind a pooler, in a schema of its own, and failing over.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { explainOutage } from "@/lib/kernel/base/outage";
import { RootKey } from "@/lib/kernel/base/root-key";
import { claimRootKey } from "@/lib/kernel/db/key-check";
import { applyMigrations, readMigrations } from "@/lib/kernel/db/migrate";
import { withTransaction } from "@/lib/kernel/db/with-transaction";
import { handler, publish } from "@/lib/testing/endpoints";
import { startFailoverProxy } from "@/lib/testing/failover-proxy";
import { postRpc } from "@/lib/testing/mcp-client";
import { startPgbouncer } from "@/lib/testing/pgbouncer";
import { freshEnvironment, postgresUrl, TestClock, TestPortico } from "@/lib/testing/portico";
import { queryOnce } from "@/lib/testing/postgres-server";
import { canTestWith } from "@/lib/testing/programs";
import { addRunnable } from "@/lib/testing/runs";
import { addConnection, toolCaller } from "@/lib/testing/tools";
import { backUpTo } from "./back-up";
import { runCommand } from "./command-channel";
import { readConfig } from "./config";
import { rotateRootKey } from "./rotate-key";

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "portico-rented-"));
afterAll(() => fs.rmSync(folder, { recursive: true }));

const roleOf = (url: string) => new URL(url).username;
const asSuperuser = (url: string, sql: string) =>
  queryOnce(Object.assign(new URL(postgresUrl!), { pathname: roleOf(url) }).href, sql);
const schemasWithTables = async (url: string) => {
  const sql = "SELECT DISTINCT schemaname FROM pg_tables WHERE tableowner = current_user";
  return (await queryOnce(url, sql)).map((row) => row.schemaname);
};

/** It leaves `portico` running, with another root key. */
async function runEveryCommand(portico: TestPortico) {
  const { env } = portico.options;
  const file = path.join(folder, `${roleOf(env.DATABASE_URL!)}.backup`);
  const secret = { value: "s3cret", allow_connections: ["webhook"] };
  await portico.ok("PUT", "/admin/secrets/hook", secret);
  const failing = 'def handle(req):\n    fail("sealed away")\n';
  const { id } = await portico.ok("POST", "/portal/scripts", { name: "failing", source: failing });
  const script = `/portal/scripts/${id}`;
  await portico.ok("PUT", `${script}/endpoint`, { endpoint: "failing", auth_mode: "signed_in" });
  await portico.fetch("/endpoints/failing", { headers: { "x-api-key": portico.adminKey } });
  const failures = async () => (await portico.ok("GET", `${script}/failures`)).items;
  await expect.poll(failures).toHaveLength(1);
  await backUpTo(file, readConfig(env, {}));
  await portico.ok("DELETE", "/admin/secrets/hook");
  await runCommand(readConfig(env, {}), "restore", { file, replace: true });

  const { files } = await runCommand(readConfig(env, {}), "exportFiles", {});
  const source = Object.keys(files).find((name) => name.endsWith("/failing.star"))!;
  files[source] += "# Imported\n";
  await runCommand(readConfig(env, {}), "importFiles", { files, dryRun: false });
  expect((await portico.ok("GET", script)).source).toContain("# Imported");

  const newKey = "n".repeat(32);
  const rotate = () => rotateRootKey(readConfig({ ...env, PORTICO_NEW_SECRET_KEY: newKey }, {}));
  await expect(rotate()).rejects.toThrow("Stop every replica");
  await portico.stop();
  await rotate();
  env.PORTICO_SECRET_KEY = newKey;
  await portico.start();
  const [failure] = await failures();
  const resealed = await portico.ok("GET", `${script}/failures/${failure.id}`);
  expect(resealed.traceback).toContain("sealed away");
  return portico.services.platform.secrets.read("hook", "webhook");
}

describe.skipIf(!canTestWith("pgbouncer"))("behind PgBouncer, with ?schema=", () => {
  let portico: TestPortico;
  let own: string;
  let local: string;
  const sql = async (connection: string, text: unknown, tool = "sql_query", context = {}) =>
    (await toolCaller(portico)(tool, { sql: text, connection }, context)).rows;

  beforeAll(async () => {
    const env = await freshEnvironment();
    [own, local] = [env.DATABASE_URL!, env.PORTICO_LOCAL_DATABASE_URL!];
    for (const url of [own, local]) {
      const settings = ["TimeZone = 'Asia/Tokyo'", "DateStyle = 'SQL, DMY'"];
      for (const setting of settings)
        await queryOnce(url, `ALTER ROLE CURRENT_USER SET ${setting}`);
    }
    await queryOnce(local, "ALTER ROLE CURRENT_USER SET standard_conforming_strings = off");
    const pooler = await startPgbouncer([own, local]);
    env.DATABASE_URL = `${pooler.through(own)}?schema=My%20portal`;
    env.PORTICO_LOCAL_DATABASE_URL = `${pooler.through(local)}?schema=scripts`;
    portico = await new TestPortico({ env }).start();
    const [host, name] = ["127.0.0.1", roleOf(local)];
    const where = { host, port: pooler.port, database: name, username: name };
    await addConnection(
      portico,
      "shop",
      { kind: "postgres", ...where, tls: { mode: "off" } },
      name,
    );
    return () => portico.stop().then(pooler.stop);
  });

  test("requests that read and write are all answered, and tables go in the named schemas", async () => {
    await sql("local", "CREATE TABLE visits (n int)", "sql_execute");
    await sql("local", "CREATE INDEX CONCURRENTLY ON visits (n)", "sql_execute");
    const source = handler(
      'n = platform.kv.increment("n")',
      'platform.execute("INSERT INTO visits VALUES (:n)", params = {"n": n})',
      'found = platform.query("SELECT n FROM scripts.visits WHERE n = ANY(:n)", "shop", {"n": [n]})',
      'return {"json": found["rows"][0]["n"]}',
    );
    const endpoint = await publish(portico, source, { methods: ["POST"] });
    const visit = async () => (await endpoint.call("", { method: "POST" })).json();
    const answers = [];
    for (let round = 0; round < 5; round++) {
      answers.push(...(await Promise.all(Array.from({ length: 8 }, visit))));
    }
    expect(answers.toSorted((a, b) => a - b)).toEqual(answers.map((_, index) => index + 1));
    expect([await schemasWithTables(own), await schemasWithTables(local)]).toEqual([
      ["My portal"],
      ["scripts"],
    ]);
  });

  test("instants are stored right, whatever the role's time zone and date style", async () => {
    const before = Date.now();
    const { id } = await addRunnable(portico, ["pass"]);
    const [{ created_at }] = await portico.sql("SELECT created_at FROM scripts WHERE id = $1", [
      id,
    ]);
    expect(created_at.getTime()).toBeGreaterThanOrEqual(before);
    expect(created_at.getTime()).toBeLessThanOrEqual(Date.now());
  });

  test.each(["local", "shop"])(
    "each call to %s starts clean, and can be cancelled",
    async (name) => {
      await sql(name, ["SET app.mark = 'left'", "SELECT pg_advisory_lock(7)"], "sql_execute");
      const refusedAtCommit = [
        "SELECT pg_advisory_lock(8)",
        "CREATE TEMP TABLE twice (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)",
        "INSERT INTO twice VALUES (1), (1)",
      ];
      await expect(sql(name, refusedAtCommit, "sql_execute")).rejects.toThrow("duplicate key");
      const state = String.raw`SELECT date '2026-03-01' AS day, '\n' AS text,
      coalesce(current_setting('app.mark', true), '') AS mark,
      (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND objid IN (7, 8)
         AND database = (SELECT oid FROM pg_database WHERE datname = current_database())) AS locks`;
      for (let session = 0; session < 6; session++) {
        expect(await sql(name, state)).toEqual([
          { day: "2026-03-01", text: "\\n", mark: "", locks: 0 },
        ]);
      }

      const sleepers = () =>
        queryOnce(local, "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
      const caller = new AbortController();
      const sleeping = sql(name, "SELECT pg_sleep(600)", "sql_query", { signal: caller.signal });
      await expect.poll(sleepers).toHaveLength(1);
      caller.abort();
      await expect(sleeping).rejects.toThrow("cancelled");
      await expect.poll(sleepers).toEqual([]);
    },
  );

  test("an MCP cancellation reaches the replica that runs the call", async () => {
    const other = await portico.replica();
    onTestFinished(() => other.stop());
    const sleeping = { name: "sql_query", arguments: { sql: "SELECT pg_sleep(600)" } };
    const headers = { authorization: `Bearer ${portico.adminKey}`, "mcp-session-id": "a" };
    const calling = postRpc(portico.url, { method: "tools/call", params: sleeping }, headers);
    await expect
      .poll(() => queryOnce(local, "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
      .toHaveLength(1);
    const cancel = '{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}';
    await postRpc(other.url, cancel, headers);
    expect((await calling).body.error.message).toContain("cancelled");
  });

  test("backup, restore, import and rotate-key work", async () => {
    expect(await runEveryCommand(portico)).toMatchObject({ value: "s3cret" });
    expect(await schemasWithTables(own)).toEqual(["My portal"]);
  });
});

describe("a role that owns only a schema", () => {
  const clock = new TestClock();
  let portico: TestPortico;
  let proxy: Awaited<ReturnType<typeof startFailoverProxy>>;
  let localProxy: typeof proxy;
  let own: string;

  beforeAll(async () => {
    const env = await freshEnvironment();
    own = env.DATABASE_URL!;
    await asSuperuser(own, `ALTER DATABASE ${roleOf(own)} OWNER TO CURRENT_USER`);
    await asSuperuser(own, "REVOKE ALL ON SCHEMA public FROM PUBLIC");
    [proxy, localProxy] = [await startFailoverProxy(own), await startFailoverProxy(own)];
    env.DATABASE_URL = `${proxy.through(own)}?sslmode=prefer`;
    env.PORTICO_LOCAL_DATABASE_URL = localProxy.through(env.PORTICO_LOCAL_DATABASE_URL!);
    portico = new TestPortico({ env: { ...env, PORTICO_METRICS_TOKEN: "scrape" }, clock });
    return () => portico.stop().then(proxy.stop).then(localProxy.stop);
  });

  test("is told what it lacks, and starts once it has that", async () => {
    await expect(portico.start()).rejects.toThrow(/^DATABASE_URL: this role cannot create tables/);
    await expect(portico.replica({ env: { DATABASE_URL: `${own}?schema=app` } })).rejects.toThrow(
      /^DATABASE_URL: cannot create the schema "app": permission denied/,
    );
    await asSuperuser(own, `CREATE SCHEMA AUTHORIZATION ${roleOf(own)}`);
    await portico.start();
    expect(await (await addRunnable(portico, ["pass"])).run()).toMatchObject({
      status: "succeeded",
    });
    expect(await schemasWithTables(own)).toEqual([roleOf(own)]);
  });

  test("backup, restore, import and rotate-key work", async () => {
    expect(await runEveryCommand(portico)).toMatchObject({ value: "s3cret" });
  });

  test("a query past its deadline gets 503, and is cancelled at the server", async () => {
    const { db } = portico.services.core;
    const query = { text: "SELECT pg_sleep(600)", query_timeout: 200 };
    await expect(db.pool.query(query)).rejects.toMatchObject({ status: 503 });
    await expect
      .poll(() => queryOnce(own, "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
      .toEqual([]);
  });

  test("dead connections show in /ready, the log and the metrics, and schedules then go on", async () => {
    const job = await addRunnable(portico, ["pass"]);
    await portico.ok("PUT", `${job.path}/schedule`, { cron: "0 0 * * *" });
    const checks = async () => (await (await portico.fetch("/ready")).json()).checks;
    const metric = async () => {
      const response = await portico.fetch("/metrics", {
        headers: { authorization: "Bearer scrape" },
      });
      return /^background_loop_stuck\{loop="schedules"\} (\d)$/m.exec(await response.text())?.[1];
    };
    const patiently = { timeout: 40_000 };
    expect(await metric()).toBe("0");

    const { db } = portico.services.core;
    // With these open, the queries meet dead connections, and not only a failure to connect.
    await Promise.all([1, 2, 3, 4].map(() => db.pool.query("SELECT pg_sleep(0.1)")));
    proxy.cutOff();
    const queries = [db.prisma.user.count(), db.pool.query("SELECT 1")];
    const caught = Promise.all(queries.map((query) => query.catch(explainOutage)));
    const bearer = { authorization: `Bearer ${portico.adminKey}` };
    clock.advance(24 * 3600_000);
    const listing = postRpc(portico.url, { method: "tools/list" }, bearer);
    await expect.poll(metric, patiently).toBe("1");
    expect(await checks()).toMatchObject({ database: "failing", schedules: "stuck" });
    expect(portico.logs.join()).toContain('loop \\"schedules\\" is stuck');

    expect((await listing).status).toBe(503);

    proxy.reconnect();
    expect(await caught).toMatchObject([{ status: 503 }, { status: 503 }]);
    await expect.poll(async () => (await portico.fetch("/ready")).status, patiently).toBe(200);
    await job.reaches("succeeded");
    expect(await metric()).toBe("0");
    expect(portico.logs.join()).toContain('loop \\"schedules\\" is running again');
  }, 120_000);

  test("one call pays for all of a pool's dead connections", async () => {
    const call = toolCaller(portico);
    const read = (context = {}) => call("sql_query", { sql: "SELECT pg_sleep(0.2)" }, context);
    await Promise.all([read(), read(), read()]);
    localProxy.failOver();
    await expect(read({ signal: AbortSignal.timeout(500) })).rejects.toThrow("cancelled");
    await expect.poll(localProxy.openConnections).toBe(0);
    expect((await read()).row_count).toBe(1);
  });
});

test.runIf(canTestWith("pgbouncer"))(
  "an embedded backup restores, through PgBouncer, for roles that own only a schema",
  async () => {
    const env = await freshEnvironment();
    const urls = [env.DATABASE_URL!, env.PORTICO_LOCAL_DATABASE_URL!] as const;
    for (const url of urls) {
      await asSuperuser(url, `ALTER DATABASE ${roleOf(url)} OWNER TO CURRENT_USER`);
      await asSuperuser(url, `CREATE SCHEMA AUTHORIZATION ${roleOf(url)}`);
      await asSuperuser(url, "CREATE TABLE public.neighbours ()");
    }
    const pooler = await startPgbouncer([...urls]);
    onTestFinished(pooler.stop);
    const fixture = path.join(import.meta.dirname, "../transfer/fixtures/0.1.0");
    const { settings } = JSON.parse(fs.readFileSync(path.join(fixture, "facts.json"), "utf8"));
    const [DATABASE_URL, PORTICO_LOCAL_DATABASE_URL] = urls.map(pooler.through);
    const config = readConfig({ ...settings, DATABASE_URL, PORTICO_LOCAL_DATABASE_URL }, {});
    const file = path.join(fixture, "portico.backup");
    for (const replace of [false, true]) await runCommand(config, "restore", { file, replace });

    expect(await queryOnce(urls[1], "SELECT customer FROM orders WHERE id = 42")).toEqual([
      { customer: "Customer 7" },
    ]);
    for (const url of urls) {
      expect(await schemasWithTables(url)).toEqual([roleOf(url)]);
      expect(await asSuperuser(url, "SELECT FROM public.neighbours")).toEqual([]);
    }
  },
);

test("tables that 0.1.0 left in public, ignoring ?schema=, are not passed over", async () => {
  const env = await freshEnvironment();
  const pool = new pg.Pool({ connectionString: env.DATABASE_URL });
  await withTransaction(pool, async (client) => {
    await applyMigrations(client, readMigrations().slice(0, 1));
    await claimRootKey(client, new RootKey(env.PORTICO_SECRET_KEY!));
  }).finally(() => pool.end());
  await queryOnce(env.PORTICO_LOCAL_DATABASE_URL!, "CREATE TABLE stock (n int)");
  for (const variable of ["DATABASE_URL", "PORTICO_LOCAL_DATABASE_URL"]) {
    const portico = new TestPortico({ env: { ...env, [variable]: `${env[variable]}?schema=app` } });
    await expect(portico.start()).rejects.toThrow(new RegExp(`^${variable}: .*schema=public`));
  }
});
