import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { reachServer } from "@/lib/kernel/db/reach-server";
import { connectTo } from "@/lib/kernel/db/server-client";
import { PASSWORD, startTrials } from "@/lib/testing/connection-trials";
import { startPgbouncer } from "@/lib/testing/pgbouncer";
import { postgresUrl } from "@/lib/testing/portico";
import { queryOnce, startPostgres } from "@/lib/testing/postgres-server";
import { canTestWith } from "@/lib/testing/programs";
import { addConnection } from "@/lib/testing/tools";
import { testTransactions } from "@/lib/testing/transaction-trials";

const { portico, call, hasOpenssl, certificates, testTls, sqlOn } = await startTrials();

describe.skipIf(!hasOpenssl || !canTestWith("initdb"))("postgres", () => {
  const { query, value } = sqlOn("pg");
  let server: Awaited<ReturnType<typeof startPostgres>>;
  const settings = () => ({
    kind: "postgres",
    host: "localhost",
    port: server.port,
    database: "postgres",
    username: "shop",
    tls: { ca: certificates.ca },
  });

  beforeAll(async () => {
    server = await startPostgres(
      { fsync: "off", ssl: "on", datestyle: "SQL, DMY" },
      {
        "server.key": certificates.key,
        "server.crt": certificates.cert,
        "pg_hba.conf": "host all postgres all trust\nhostssl all all all scram-sha-256\n",
      },
    );
    await queryOnce(server.url, `CREATE ROLE shop LOGIN PASSWORD '${PASSWORD}'`);
    // A line in the server's log is an effect that no rollback undoes.
    await queryOnce(
      server.url,
      `CREATE FUNCTION noted(n int) RETURNS int LANGUAGE plpgsql
       AS $$ BEGIN RAISE LOG 'noted %', n; RETURN 100 / n; END $$`,
    );
    await addConnection(
      portico,
      "pg",
      { ...settings(), pool_size: 2, timeout_seconds: 1 },
      PASSWORD,
    );
    return server.stop;
  });

  testTls(settings);

  test("dates are ISO whatever the server's style", async () => {
    expect(await value("'2026-03-01'::date")).toBe("2026-03-01");
  });

  test("the pool is bounded, and the connection's time limit cancels", async () => {
    const pids = await Promise.all(Array.from({ length: 12 }, () => value("pg_backend_pid()")));
    expect(new Set(pids).size).toBe(2);
    await expect(query("SELECT pg_sleep(600)")).rejects.toThrow("limit of 1 s");
    const sleeping = "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
    await expect.poll(() => queryOnce(server.url, sleeping)).toEqual([]);
  });

  test("a query runs once, whatever becomes of those beside it", async () => {
    const read = (n: number) => value("noted(:n)", { n });
    const ROUNDS = 20;
    for (let round = 0; round < ROUNDS; round++) {
      await read(1);
      expect(await Promise.allSettled([read(2), read(0), read(4)])).toMatchObject([
        { value: 50 },
        { reason: { message: expect.stringContaining("division by zero") } },
        { value: 25 },
      ]);
    }
    expect(server.log().match(/LOG: {2}noted 2/g)).toHaveLength(ROUNDS);
  });

  test("a query that is usually quick is cancelled when its caller leaves", async () => {
    await addConnection(portico, "patient", settings(), PASSWORD);
    const nap = (pause: number, context = {}) =>
      sqlOn("patient").query("SELECT pg_sleep(:pause)", { pause }, context);
    for (let round = 0; round < 5; round++) await nap(0);
    const sleepers = () =>
      queryOnce(server.url, "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
    const caller = new AbortController();
    const naps = Promise.allSettled([600, 600].map((it) => nap(it, { signal: caller.signal })));
    await expect.poll(sleepers).toHaveLength(2);
    caller.abort();
    expect(await naps).toMatchObject([{ status: "rejected" }, { status: "rejected" }]);
    await expect.poll(sleepers).toEqual([]);
  });

  describe("a read that is repeated", () => {
    const single = sqlOn("single");
    const PLANS = "(SELECT count(*) FROM pg_prepared_statements WHERE NOT from_sql)";
    const reader =
      (expression: string) =>
      async (params: object, context = {}) =>
        (await single.query(`SELECT ${expression} AS v, ${PLANS} AS plans`, params, context))
          .rows[0];
    /** Repeats the read until its session has prepared it. */
    async function kept(expression: string, params: object) {
      const read = reader(expression);
      const plans = async () => (await read(params)).plans;
      await expect.poll(plans, { interval: 1 }).toBeGreaterThan(0);
      return read;
    }
    const asOwner = (sql: string) => queryOnce(server.url, sql);

    beforeAll(async () => {
      const asClerk = { ...settings(), username: "clerk", pool_size: 1 };
      await addConnection(portico, "single", asClerk, PASSWORD);
      await asOwner(`
        CREATE ROLE clerk LOGIN PASSWORD '${PASSWORD}';
        ALTER ROLE clerk SET DateStyle = ISO;
        CREATE FUNCTION run(statement text, wanted int) RETURNS int LANGUAGE plpgsql
          AS $$ BEGIN IF wanted = 1 THEN EXECUTE statement; END IF; RETURN wanted; END $$;
        CREATE FUNCTION folded(n int) RETURNS int LANGUAGE plpgsql IMMUTABLE
          AS $$ BEGIN RAISE LOG 'folded %', n; RETURN 100 / n; END $$;
        CREATE TABLE parts AS SELECT 1 AS id, 5 AS size, date '2026-03-01' AS made;
        GRANT ALL ON parts TO clerk`);
    });

    test("is gone before another read or a write", async () => {
      await kept(":n", { n: 1 });
      expect(await single.value(PLANS)).toBe(0);
      await kept(":n", { n: 1 });
      expect((await single.execute(`SELECT ${PLANS} AS v`)).rows).toEqual([{ v: 0 }]);
    });

    test.each([
      ["SELECT pg_advisory_lock(7)", "(SELECT count(*) FROM pg_locks WHERE objid = 7)"],
      ["SET work_mem = 777", "(current_setting('work_mem') = '777kB')::int"],
      ["PREPARE p AS SELECT 1", "(SELECT count(*) FROM pg_prepared_statements WHERE from_sql)"],
      ["DEALLOCATE ALL", "0"],
    ])("leaves nothing of %s", async (statement, left) => {
      const read = await kept(`ARRAY[run('${statement}', :n), ${left}]`, { n: 0 });
      expect((await read({ n: 1 })).v[0]).toBe(1);
      expect((await read({ n: 0 })).v).toEqual([0, 0]);
    });

    test("leaves no seed", async () => {
      const read = await kept("random() + run('SELECT setseed(0.5)', :n)", { n: 0 });
      const afterSeeding = async () => (await read({ n: 1 }), (await read({ n: 0 })).v);
      expect(await afterSeeding()).not.toBe(await afterSeeding());
    });

    test("is still read-only, and can be cancelled", async () => {
      const write = await kept("run('DELETE FROM parts', :n)", { n: 0 });
      await expect(write({ n: 1 })).rejects.toThrow("read-only");
      const nap = await kept("pg_sleep(:n)", { n: 0 });
      const sleepers = () => asOwner("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
      const caller = new AbortController();
      const naps = Promise.allSettled([nap({ n: 600 }, { signal: caller.signal }), nap({ n: 0 })]);
      await expect.poll(sleepers).toHaveLength(1);
      caller.abort();
      expect(await naps).toMatchObject([{ status: "rejected" }, { status: "fulfilled" }]);
    });

    test.each(["noted", "folded"])("runs once when %s() fails", async (name) => {
      const runs = (n: number) => server.log().split(`LOG:  ${name} ${n}\n`).length - 1;
      const before = runs(0);
      const read = await kept(`${name}(:n)`, { n: 1 });
      await expect(read({ n: 0 })).rejects.toThrow("division by zero");
      await read({ n: 50 });
      await expect.poll(() => runs(50)).toBe(1);
      expect(runs(0)).toBe(before + 1);
    });

    test.each([
      ["size TYPE text", "1", "5"],
      ["id TYPE bigint USING 3000000000", "3000000000", "5"],
      ["id TYPE text USING '01'", "01", "5"],
    ])("follows ALTER COLUMN %s", async (change, id, size) => {
      const read = await kept("(SELECT size FROM parts WHERE id = :id)", { id: "1" });
      await asOwner(`ALTER TABLE parts ALTER COLUMN ${change}`);
      expect((await read({ id })).v).toBe(size);
    });

    test("is not prepared where it could come to mean something else", async () => {
      const clock = reader("'now'::timestamptz = now()");
      for (let n = 0; n < 15; n++) expect(await clock({})).toEqual({ v: true, plans: 0 });
      const count = reader("(SELECT count(*) FROM parts WHERE made = :at)");
      for (let n = 0; n < 15; n++) await count({ at: "2026-03-01" });
      await asOwner("ALTER TABLE parts ALTER COLUMN made TYPE timestamp");
      expect((await count({ at: "2026-03-01 10:00" })).v).toBe(0);
    });
  });

  describe("sslmode in an address", () => {
    const caFile = path.join(os.tmpdir(), `portico-ca-${process.pid}.pem`);
    beforeAll(() => {
      fs.writeFileSync(caFile, certificates.ca);
      return () => fs.rmSync(caFile);
    });
    const urlOf = (who: string, options: string) =>
      `postgres://${who}:${server.port}/postgres?${options.replace("CA", caFile)}`;
    const shop = `shop:${PASSWORD}@127.0.0.1`;
    const isEncrypted = async (url: string) => {
      const client = await connectTo((await reachServer("DATABASE_URL", url)).config);
      const sql = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
      return (await client.query(sql).finally(() => client.end())).rows[0].ssl;
    };

    // The server takes `shop` with TLS only, and `postgres` either way.
    test.each([
      [shop, "", true],
      [shop, "sslmode=require", true],
      [shop, "sslmode=prefer", true],
      [shop, "sslmode=allow", true],
      [shop, "sslmode=verify-ca&sslrootcert=CA", true],
      [shop.replace("127.0.0.1", "localhost"), "sslmode=verify-full&sslrootcert=CA", true],
      ["postgres@127.0.0.1", "sslmode=allow", false],
      ["postgres@127.0.0.1", "sslmode=disable", false],
    ])("connects as psql does (%#)", async (who, options, encrypted) => {
      expect(await isEncrypted(urlOf(who, options))).toBe(encrypted);
    });

    test.each([
      [shop, "sslmode=verify-full", /certificate.*sslrootcert=FILE/],
      [shop, "sslmode=verify-full&sslrootcert=system", /certificate.*sslrootcert=FILE/],
      [shop, "ssl=true", /certificate.*sslrootcert=FILE/],
      [shop, "sslmode=verify-full&sslrootcert=CA", /127.0.0.1 is not in the cert's list/],
      [shop, "sslmode=verify-ca", /needs sslrootcert=FILE/],
      [shop, "sslmode=required", /must be one of disable, .*not "required"/],
      ["shop:wrong@127.0.0.1", "sslmode=prefer", /password authentication failed/],
    ])("is refused with what to write (%#)", async (who, options, message) => {
      await expect(isEncrypted(urlOf(who, options))).rejects.toThrow(message);
    });

    test("prefer does without TLS where there is none, and require never does", async () => {
      expect(await isEncrypted(`${postgresUrl}?sslmode=prefer`)).toBe(false);
      await expect(isEncrypted(`${postgresUrl}?sslmode=require`)).rejects.toThrow("sslmode=prefer");
    });
  });

  test("a database that is down fails with its cause, and recovers", async () => {
    await server.pause();
    await expect(value("1")).rejects.toThrow(/"pg" failed: .*ECONNREFUSED/);
    await server.resume();
    expect(await value("1")).toBe(1);
  });

  test("it can be made the default, and local can again", async () => {
    const user = async () => (await call("sql_query", { sql: "SELECT user" })).rows[0].user;
    await portico.ok("POST", "/admin/connections/pg/default");
    expect(await user()).toBe("shop");
    await portico.ok("POST", "/admin/connections/local/default");
    expect(await user()).not.toBe("shop");
  });
});

describe.skipIf(!canTestWith("pgbouncer"))("behind a pooler", () => {
  beforeAll(async () => {
    const address = portico.options.env.PORTICO_LOCAL_DATABASE_URL!;
    const { username, password, pathname } = new URL(address);
    const pooler = await startPgbouncer([address]);
    const where = { host: "127.0.0.1", port: pooler.port, database: pathname.slice(1), username };
    const settings = { kind: "postgres", ...where, tls: { mode: "off" } };
    await addConnection(portico, "pooled", { ...settings, pool_size: 1 }, password);
    // Fewer sessions than the debits that want one at once.
    await addConnection(portico, "bounced", { ...settings, pool_size: 3 }, password);
    return pooler.stop;
  });

  test("no read is prepared", async () => {
    const plans = () => sqlOn("pooled").value("(SELECT count(*) FROM pg_prepared_statements)");
    expect(new Set(await Promise.all(Array.from({ length: 40 }, plans)))).toEqual(new Set([0]));
  });

  testTransactions(portico, "bounced", "23505");
});
