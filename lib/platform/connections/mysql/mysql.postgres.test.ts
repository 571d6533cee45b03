import { beforeAll, describe, expect, test } from "vitest";
import { WholeFloat } from "@/lib/kernel/data/data";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { PASSWORD, startTrials } from "@/lib/testing/connection-trials";
import { canTestOn, startMysql } from "@/lib/testing/mysql-servers";
import { addConnection } from "@/lib/testing/tools";
import { accountsOn, testTransactions } from "@/lib/testing/transaction-trials";

const { portico, hasOpenssl, certificates, tryOut, testTls, sqlOn } = await startTrials();

const exact = (text: string) => new ExactDecimal(text);
const FLAVOURS = ["MySQL", "MariaDB"] as const;

for (const flavour of FLAVOURS) {
  describe.skipIf(!hasOpenssl || !canTestOn(flavour))(flavour, () => testServer(flavour));
}

function testServer(flavour: (typeof FLAVOURS)[number]) {
  const name = flavour.toLowerCase();
  const { query, execute, value } = sqlOn(name);
  const count = (from: string) => value(`(SELECT count(*) FROM ${from})`);
  let server: Awaited<ReturnType<typeof startMysql>>;
  const settings = () => ({
    kind: "mysql",
    host: "localhost",
    port: server.port,
    database: "shop",
    username: "shop",
    tls: { ca: certificates.ca },
  });

  beforeAll(async () => {
    server = await startMysql(flavour, PASSWORD, certificates);
    await addConnection(portico, name, { ...settings(), pool_size: 1 }, PASSWORD);
    await addConnection(portico, `${name}-pool`, settings(), PASSWORD);
    return server.stop;
  });

  beforeAll(async () => {
    await execute(`CREATE TABLE items (id bigint PRIMARY KEY, price decimal(30, 4), ratio float,
      made datetime, seen timestamp NULL, day date, raw blob, extra json, name varchar(20) CHARSET utf8mb4)`);
    await execute("INSERT INTO items (id) VALUES (1), (2), (3)");
    await execute("CREATE FUNCTION sneaky() RETURNS int BEGIN DELETE FROM items; RETURN 1; END");
  });

  testTls(settings);
  testTransactions(portico, `${name}-pool`, "23000");

  describe("inside a transaction", () => {
    const { draft, balances } = accountsOn(portico, name);

    test.each(["TRUNCATE items", "/*! COMMIT */", "LOCK TABLES items WRITE", "SET autocommit = 1"])(
      "%s, which would commit it, is refused",
      async (sql) => {
        const run = await draft(`
          def main():
              with platform.transaction(DB):
                  debit()
                  platform.execute("${sql}")
        `);
        expect(run.error).toContain("MySQL would commit");
        expect(await balances()).toEqual(["100.00", "100.00"]);
      },
    );
  });

  test("a user signs in for the first time without TLS", async () => {
    const outcome = await tryOut({ ...settings(), username: "newcomer", tls: { mode: "off" } });
    expect(outcome).toMatchObject({ ok: true });
  });

  test("amounts keep their scale, and bits are ints", async () => {
    const { rows } = await execute([
      "CREATE TEMPORARY TABLE t (price decimal(18, 2), padded decimal(6, 2) ZEROFILL, flag bit(1), mask bit(64))",
      "INSERT INTO t VALUES (10, 0.5, 0, 18446744073709551615)",
      [
        "SELECT t.*, round(price * :rate, 2) AS gross, price - :fee AS net, :fee AS fee FROM t",
        { rate: 1.19, fee: exact("0.10") },
      ],
    ]);
    const amounts = { price: "10.00", padded: "0.50", gross: "11.90", net: "9.90", fee: "0.10" };
    const expected = Object.entries(amounts).map(([key, text]) => [key, exact(text)]);
    expect(rows).toEqual([{ ...Object.fromEntries(expected), flag: 0, mask: 2n ** 64n - 1n }]);
    expect(await value(":n / 3", { n: 0.5 })).toBe(0.5 / 3);
  });

  test("a procedure and a trigger can be created, and a procedure gives all its results", async () => {
    await execute("CREATE PROCEDURE twice() BEGIN SELECT 1 AS a; SELECT 2 AS b; END");
    await execute("CREATE TRIGGER named BEFORE UPDATE ON items FOR EACH ROW SET @seen = 1");
    await execute("DROP TRIGGER named");
    expect(await execute("CALL twice()")).toMatchObject({
      rows: [{ b: 2 }],
      results: [{ rows: [{ a: 1 }] }, { rows: [{ b: 2 }] }],
    });
    const body = { sql: "CALL twice()", write: true };
    const shown = await portico.ok("POST", `/admin/connections/${name}/sql`, body);
    expect(shown.results).toMatchObject([{ rows: [["1"]] }, { rows: [["2"]] }]);
    await expect(execute("DO 1; DELETE FROM items")).rejects.toThrow("syntax");
  });

  test("text compares with a view's computed column, as in the server's own client", async () => {
    const view =
      "CREATE VIEW sizes AS SELECT CASE WHEN id = 1 THEN 'small' ELSE 'big' END AS k FROM items";
    await server.directly("SET NAMES utf8mb4", view);
    expect(await count("sizes WHERE k = 'small'")).toBe(1);
    expect((await query("SELECT k FROM sizes WHERE k = :k", { k: "small" })).row_count).toBe(1);
    await execute("DROP VIEW sizes");
  });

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
    expect((await query("SELECT * FROM items WHERE id = :id", row)).rows).toEqual([
      { ...row, price: exact("1234567890123456.7890"), seen: "2026-03-01T09:00:00Z" },
    ]);
    await execute("DELETE FROM items WHERE id = :id", row);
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
    await execute(`CREATE TABLE times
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
    const fractions = { low: 1.5, n: exact("1.00") };
    expect(await ids("WHERE id > :low ORDER BY id LIMIT :n", fractions)).toEqual([2]);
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
    const joined = (times: number) => Array.from({ length: times }, (_, n) => `items t${n}`).join();
    await expect(query(`SELECT 1 FROM ${joined(16)}`)).rejects.toThrow("20,000 rows");
    await expect(query(`SELECT repeat('x', 1000000) FROM ${joined(4)}`)).rejects.toThrow("32 MiB");
    const endless = "SELECT benchmark(100000000000, md5('x'))";
    const signal = AbortSignal.timeout(300);
    await expect(query(endless, null, { signal })).rejects.toMatchObject({ code: "timeout" });
    await expect
      .poll(() => count("information_schema.processlist WHERE info LIKE 'SELECT bench%'"))
      .toBe(0);
  });

  test("its tables are listed", async () => {
    const { items } = await portico.ok("GET", `/admin/connections/${name}/tables`);
    expect(items).toMatchObject([{ schema: "shop", name: "items" }]);
    const type = expect.stringMatching(/^bigint/);
    expect(items[0].columns[0]).toEqual({ name: "id", type, nullable: false });
  });
}
