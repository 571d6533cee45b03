import { beforeAll, describe, expect, test } from "vitest";
import { WholeFloat } from "@/lib/kernel/data/data";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { PASSWORD, startTrials } from "@/lib/testing/connection-trials";
import { startMariadb } from "@/lib/testing/mariadb-server";
import { canTestWith } from "@/lib/testing/programs";
import { addConnection } from "@/lib/testing/tools";

const { portico, hasOpenssl, certificates, testTls, sqlOn } = await startTrials();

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
