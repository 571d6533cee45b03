import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { WholeFloat } from "@/lib/kernel/data/data";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { reachServer } from "@/lib/kernel/db/reach-server";
import { connectTo } from "@/lib/kernel/db/server-client";
import { makeCertificates } from "@/lib/testing/certificates";
import { startMariadb } from "@/lib/testing/mariadb-server";
import { startPgbouncer } from "@/lib/testing/pgbouncer";
import { postgresUrl, startPortico } from "@/lib/testing/portico";
import { queryOnce, startPostgres } from "@/lib/testing/postgres-server";
import { canTestWith } from "@/lib/testing/programs";
import { startMailbox } from "@/lib/testing/smtp";
import { addConnection, toolCaller } from "@/lib/testing/tools";

const PASSWORD = "planted-password-7f3a";
const portico = await startPortico();
const call = toolCaller(portico);
const hasOpenssl = canTestWith("openssl");
const certificates = hasOpenssl ? makeCertificates() : undefined!;

async function tryOut(settings: object, password = PASSWORD) {
  await addConnection(portico, "trial", settings, password);
  return portico.ok("POST", "/admin/connections/trial/test");
}

/** The same four cases hold for every kind: the certificate is from a private CA, for localhost. */
function testTls(settings: () => object) {
  test("TLS is verified by default, by authority and by name", async () => {
    const { ca } = certificates;
    const failure = { ok: false, message: expect.stringMatching(/certificate|cert's/) };
    expect(await tryOut({ ...settings(), tls: {} })).toMatchObject(failure);
    expect(await tryOut({ ...settings(), tls: { ca }, host: "127.0.0.1" })).toMatchObject(failure);
    expect(await tryOut({ ...settings(), tls: { ca } })).toMatchObject({ ok: true });
    expect(await tryOut({ ...settings(), tls: { mode: "unverified" } })).toMatchObject({
      ok: true,
    });
  });

  test("a wrong password fails the test, and is not shown", async () => {
    const outcome = await tryOut(settings(), "wrong-password-91c2");
    expect(outcome).toMatchObject({ ok: false, message: expect.stringMatching(/password/) });
    expect(outcome.message).not.toContain("wrong-password-91c2");
  });
}

test("a connection that was read can be changed and sent back", async () => {
  const path = "/admin/connections/edited";
  const read = await portico.ok("PUT", path, { kind: "http", base_url: "http://127.0.0.1/v1" });
  const changed = await portico.ok("PUT", path, { ...read, pool_size: 3 });
  expect(changed).toEqual({ ...read, pool_size: 3, updated_at: expect.any(String) });
});

function sqlOn(connection: string) {
  const query = (sql: string, params: object | null = null, context = {}) =>
    call("sql_query", { sql, params, connection }, context);
  return {
    query,
    execute: (sql: unknown, params: object | null = null) =>
      call("sql_execute", { sql, params, connection }),
    value: async (expression: string, params?: object) =>
      (await query(`SELECT ${expression} AS v`, params)).rows[0].v,
  };
}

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

test.skipIf(!canTestWith("pgbouncer"))("no read is prepared behind a pooler", async () => {
  const address = portico.options.env.PORTICO_LOCAL_DATABASE_URL!;
  const { username, password, pathname } = new URL(address);
  const pooler = await startPgbouncer([address]);
  onTestFinished(pooler.stop);
  const where = { host: "127.0.0.1", port: pooler.port, database: pathname.slice(1), username };
  const settings = { kind: "postgres", ...where, tls: { mode: "off" }, pool_size: 1 };
  await addConnection(portico, "pooled", settings, password);
  const plans = () => sqlOn("pooled").value("(SELECT count(*) FROM pg_prepared_statements)");
  expect(new Set(await Promise.all(Array.from({ length: 40 }, plans)))).toEqual(new Set([0]));
});

test("a connection cannot be pointed at Portico's own database", async () => {
  const at = (address: string) => {
    const url = new URL(address);
    const where = { host: "localhost", port: Number(url.port), database: url.pathname.slice(1) };
    const settings = { kind: "postgres", ...where, username: url.username, tls: { mode: "off" } };
    return { settings, password: url.password || PASSWORD };
  };
  const own = at(portico.options.env.DATABASE_URL!);
  expect((await tryOut(own.settings, own.password)).message).toMatch("Portico's own database");
  await expect(sqlOn("trial").query("SELECT * FROM users")).rejects.toMatchObject({
    code: "forbidden",
  });

  const elsewhere = { ...own.settings, database: "postgres" };
  expect((await tryOut(elsewhere, own.password)).message).toMatch("This role could reach");
  const superuser = at(postgresUrl!);
  expect((await tryOut(superuser.settings, superuser.password)).message).toMatch(
    "This role could reach",
  );
  const ordinary = at(portico.options.env.PORTICO_LOCAL_DATABASE_URL!);
  expect(await tryOut(ordinary.settings, ordinary.password)).toMatchObject({ ok: true });
});

describe.skipIf(!hasOpenssl || !canTestWith("mariadbd"))("mysql", () => {
  const { query, execute, value } = sqlOn("maria");
  const count = (from: string) => value(`(SELECT count(*) FROM ${from})`);
  let port: number;
  const settings = () => ({
    kind: "mysql",
    host: "localhost",
    port,
    database: "shop",
    username: "shop",
    tls: { ca: certificates.ca },
  });

  beforeAll(async () => {
    const server = await startMariadb(PASSWORD, certificates);
    port = server.port;
    await addConnection(portico, "maria", { ...settings(), pool_size: 1 }, PASSWORD);
    return server.stop;
  });

  beforeAll(async () => {
    await execute(`CREATE TABLE items (id bigint PRIMARY KEY, price decimal(30, 4), ratio float,
      made datetime, seen timestamp NULL, day date, raw blob, extra json, name varchar(20) CHARSET utf8mb4)`);
    await execute("INSERT INTO items (id) VALUES (1), (2), (3)");
    await execute("CREATE FUNCTION sneaky() RETURNS int BEGIN DELETE FROM items; RETURN 1; END");
  });

  testTls(settings);

  test("values go and come back exact", async () => {
    const row = {
      id: 9007199254740993n,
      price: "1234567890123456.789",
      ratio: 0.1,
      made: "2026-03-01 09:00:00",
      seen: "2026-03-01 09:00:00",
      day: "2026-03-01",
      raw: Buffer.from([0, 255]),
      extra: { n: 9007199254740993n, x: new WholeFloat(1) },
      name: "'😀\\",
    };
    const names = Object.keys(row).map((name) => `:${name}`);
    expect((await execute(`INSERT INTO items VALUES (${names})`, row)).row_count).toBe(1);
    expect((await execute("DELETE FROM items WHERE id = :id RETURNING *", row)).rows).toEqual([
      { ...row, price: "1234567890123456.7890", seen: "2026-03-01T09:00:00Z" },
    ]);
    expect(await value(":n + 1", { n: 2n ** 70n })).toBe(2n ** 70n + 1n);
    expect(await value(":none", { none: null })).toBeNull();
  });

  test("a Decimal goes as a DECIMAL, unless none is long enough", async () => {
    const plusOne = (text) => value("CAST(:n + 1 AS CHAR)", { n: new ExactDecimal(text) });
    expect(await plusOne("12345678901234567890.10")).toBe("12345678901234567891.10");
    expect(await plusOne("-1E-20")).toBe("0.99999999999999999999");
    await expect(plusOne("1E+65")).rejects.toThrow("at most 65 digits");
    await expect(plusOne("1E+400")).rejects.toThrow("at most 65 digits");
  });

  test.each([
    "2026-03-01T09:00:00.123456Z",
    "2026-03-01T09:00:00.123456+00:00",
    "2026-02-28T23:30:00.123456-09:30",
  ])("%s is that instant where a time goes, and stays as it is where text does", async (at) => {
    await execute(`CREATE OR REPLACE TABLE times
      (n int, note varchar(40), made datetime(6), copy varchar(40), seen timestamp(6) NULL)`);
    await execute([
      "INSERT INTO times (n) VALUES (1)",
      ["INSERT INTO times VALUES (2, :at, :at, :at, :at)", { at }],
    ]);
    const same = "made = :at AND seen = :at AND note = :at";
    expect((await query(`SELECT * FROM times WHERE ${same}`, { at })).rows).toEqual([
      {
        n: 2,
        note: at,
        made: "2026-03-01 09:00:00.123456",
        copy: at,
        seen: "2026-03-01T09:00:00.123456Z",
      },
    ]);
    expect(
      (await execute("UPDATE times SET n = n + 1 WHERE made = :at AND seen = :at", { at }))
        .row_count,
    ).toBe(1);
    await execute("DROP TABLE times");
  });

  test("a time keeps its offset in a DELETE, in arithmetic and in a procedure", async () => {
    const at = "2026-03-02T11:00:00+02:00";
    await execute("INSERT INTO items (id, made) VALUES (8, '2026-03-01 08:00'), (9, NULL)");
    await execute("CREATE PROCEDURE stamp(at datetime) UPDATE items SET made = at WHERE id = 9");
    await execute("CALL stamp(:at)", { at });
    const later = await query("SELECT id, made FROM items WHERE made > :at - INTERVAL 1 DAY", {
      at,
    });
    expect(later.rows).toEqual([{ id: 9, made: "2026-03-02 09:00:00" }]);
    const all = [at, "2026-03-01T08:00:00Z"];
    expect((await execute("DELETE FROM items WHERE made IN :all", { all })).row_count).toBe(2);
    expect(await value("CAST(:at AS CHAR)", { at })).toBe(at);
  });

  test("a time that does not exist is refused", async () => {
    const update = "UPDATE items SET made = :at WHERE id = 1";
    await expect(execute(update, { at: "2026-02-30T09:00:00Z" })).rejects.toThrow("2026-02-30");
  });

  test("a statement with a time is sent once, also to a table without transactions", async () => {
    await execute("CREATE TABLE visits (n int, made datetime) ENGINE = MyISAM");
    const at = "2026-03-01T11:00:00+02:00";
    const { rows } = await execute([
      "SET sql_mode = 'STRICT_ALL_TABLES', @sent = 0",
      ["INSERT INTO visits VALUES (@sent := @sent + 1, NULL), (2, :at)", { at }],
      ["SELECT @sent := @sent + 1 FROM visits WHERE made = :at", { at }],
      "SELECT CAST(@sent AS signed) AS sent, n, made FROM visits ORDER BY n",
    ]);
    expect(rows).toEqual([
      { sent: 2, n: 1, made: null },
      { sent: 2, n: 2, made: "2026-03-01 09:00:00" },
    ]);
    await execute("DROP TABLE visits");
  });

  test("lists expand, and a limit may be a parameter", async () => {
    const ids = async (rest: string, params: object) =>
      (await query(`SELECT id FROM items ${rest}`, params)).rows.map((row: any) => row.id);
    expect(await ids("WHERE id IN :ids LIMIT :n", { ids: [1, 3], n: 1 })).toEqual([1]);
    expect(await ids("WHERE id IN (:ids)", { ids: [] })).toEqual([]);
    expect(await ids("WHERE id NOT IN :ids ORDER BY id", { ids: [] })).toEqual([1, 2, 3]);
  });

  test.each([
    "DELETE FROM items",
    "TRUNCATE items",
    "SELECT 1; DELETE FROM items",
    "SELECT sneaky()",
    "/*! SET STATEMENT tx_read_only = 0 FOR */ SELECT sneaky()",
  ])("a query writes nothing with %s", async (sql) => {
    await expect(query(sql)).rejects.toMatchObject({ code: "invalid_input" });
    expect(await count("items")).toBe(3);
  });

  test("a list is one transaction", async () => {
    const insert = ["INSERT INTO items (id) VALUES (:id)", { id: 4 }];
    await expect(execute([insert, insert])).rejects.toThrow("Duplicate entry");
    expect(await count("items")).toBe(3);
  });

  test("session state never passes between calls", async () => {
    const thread = await value("connection_id()");
    await execute([
      "SET @mark = 1",
      "CREATE TEMPORARY TABLE scratch (a int)",
      "USE information_schema",
    ]);
    await value("get_lock('held', 0)");
    const state =
      "SELECT @mark AS mark, database() AS db, is_free_lock('held') AS free, connection_id() AS thread";
    expect((await query(state)).rows).toEqual([{ mark: null, db: "shop", free: 1, thread }]);
    await expect(count("scratch")).rejects.toThrow("doesn't exist");
  });

  test("a result past a cap fails, and a late query is killed", async () => {
    await expect(query("SELECT * FROM seq_1_to_2000000000")).rejects.toThrow("20,000 rows");
    await expect(query("SELECT repeat('x', 1000000) FROM seq_1_to_40")).rejects.toThrow("32 MiB");
    const endless = "SELECT benchmark(100000000000, md5('x'))";
    const signal = AbortSignal.timeout(300);
    await expect(query(endless, null, { signal })).rejects.toMatchObject({ code: "timeout" });
    await expect
      .poll(() => count("information_schema.processlist WHERE info LIKE 'SELECT bench%'"))
      .toBe(0);
  });

  test("its tables are listed", async () => {
    const { items } = await portico.ok("GET", "/admin/connections/maria/tables");
    expect(items).toMatchObject([{ schema: "shop", name: "items" }]);
    expect(items[0].columns[0]).toEqual({ name: "id", type: "bigint(20)", nullable: false });
  });
});

describe.skipIf(!hasOpenssl)("smtp", () => {
  let mailbox: Awaited<ReturnType<typeof startMailbox>>;
  const settings = () => ({
    ...mailbox.connection,
    host: "localhost",
    username: "shop",
    from: "Shop <shop@example.com>",
    tls: { ca: certificates.ca },
    allowed_recipients: ["@example.com", "boss@example.org"],
  });
  const send = (fields: object) =>
    call("send_email", {
      connection: "mail",
      to: "ann@example.com",
      subject: "Hi",
      text: "Hello",
      ...fields,
    });

  beforeAll(async () => {
    mailbox = await startMailbox({ tls: certificates, password: PASSWORD });
    await addConnection(portico, "mail", settings(), PASSWORD);
    return mailbox.stop;
  });

  testTls(settings);

  test("TLS is never skipped for a server that lacks it, and may be implicit", async () => {
    const plain = await startMailbox({ password: PASSWORD });
    const implicit = await startMailbox({
      tls: { ...certificates, secure: true },
      password: PASSWORD,
    });
    expect(await tryOut({ ...settings(), port: plain.connection.port })).toMatchObject({
      ok: false,
    });
    const { port } = implicit.connection;
    expect(await tryOut({ ...settings(), port, implicit_tls: true })).toMatchObject({ ok: true });
    await Promise.all([plain.stop(), implicit.stop()]);
  });

  test("mail arrives from the connection's sender, and a visitor's text stays text", async () => {
    const receipt = await send({
      cc: ["BOSS@example.org"],
      reply_to: "Zoë <zoe@example.net>",
      subject: "Grüße\r\nBcc: eve@example.net",
      text: "One\n.\nTwo",
    });
    await send({});
    expect(receipt).toMatchObject({
      accepted: ["ann@example.com", "BOSS@example.org"],
      rejected: [],
    });
    expect(mailbox.messages.splice(0)).toMatchObject([
      {
        recipients: ["ann@example.com", "BOSS@example.org"],
        from: "shop@example.com",
        replyTo: "zoe@example.net",
        subject: "Grüße Bcc: eve@example.net",
        text: "One\n.\nTwo",
        encrypted: true,
      },
      { subject: "Hi" },
    ]);
  });

  test.each([
    [{ to: "eve@example.net" }, "may not send to"],
    [{ to: "eve@notexample.com" }, "may not send to"],
    [{ cc: "ann@example.com <eve@example.net>" }, "may not send to"],
    [{ to: "ann@example.com, eve@example.net" }, "not one e-mail address"],
    [{ to: "eve%example.net@example.com" }, "not one e-mail address"],
    [{ reply_to: "a@example.com\r\nBcc: eve@example.net" }, "reply_to"],
  ])("%j sends nothing", async (fields, reason) => {
    await expect(send(fields)).rejects.toThrow(reason);
    expect(mailbox.messages).toEqual([]);
  });
});

afterAll(async () => {
  await portico.services.identity.audit.flush();
  expect(JSON.stringify([await portico.dump(), portico.logs])).not.toMatch(
    /planted-password|wrong-password/,
  );
});
