import { beforeAll, describe, expect, test, vi } from "vitest";
import { WholeFloat } from "@/lib/kernel/data/data";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { handler, publish } from "@/lib/testing/endpoints";
import { startPortico } from "@/lib/testing/portico";
import { toolCaller } from "@/lib/testing/tools";

vi.stubEnv("TZ", "Pacific/Auckland");

const portico = await startPortico();
const call = toolCaller(portico);
const query = (sql: string, params?: object, context = {}) =>
  call("sql_query", { sql, params: params ?? null }, context);
const execute = (sql: unknown, params?: object, context = {}) =>
  call("sql_execute", { sql, params: params ?? null }, context);
const value = async (expression: string, params?: object) =>
  (await query(`SELECT ${expression} AS v`, params)).rows[0].v;
const count = (table: string) => value(`(SELECT count(*) FROM ${table})`);

beforeAll(() =>
  execute([
    "CREATE TABLE items (id int PRIMARY KEY, name text, tags text[], extra jsonb)",
    "INSERT INTO items (id, name) VALUES (1, 'one'), (2, 'two'), (3, NULL)",
    "CREATE TABLE notes (id int PRIMARY KEY)",
    "CREATE TYPE mood AS ENUM ('calm', 'busy')",
    `CREATE FUNCTION sneaky() RETURNS int LANGUAGE plpgsql AS $$ BEGIN
       PERFORM set_config('transaction_read_only', 'off', true);
       DELETE FROM items; RETURN 1;
     END $$`,
  ]),
);

describe("values", () => {
  test.each([
    ["1234567890123456789::numeric", 1234567890123456789n],
    ["9007199254740993::bigint", 9007199254740993n],
    ["42::bigint", 42],
    ["12::numeric", 12],
    ["12.00::numeric", new ExactDecimal("12.00")],
    ["ARRAY[-0.125]", [new ExactDecimal("-0.125")]],
    ["12345678901234.56::numeric", new ExactDecimal("12345678901234.56")],
    ["'NaN'::numeric", NaN],
    ["2::float8", new WholeFloat(2)],
    ["'2026-03-01 09:00'::timestamp", "2026-03-01 09:00:00"],
    ["'2026-03-01 09:00:00.123456+05:30'::timestamptz", "2026-03-01T03:30:00.123456Z"],
    ["'2026-03-01'::date", "2026-03-01"],
    ["'\\x00ff'::bytea", Buffer.from([0, 255])],
    [`'{"id":9007199254740993,"x":1.0}'::json`, { id: 9007199254740993n, x: new WholeFloat(1) }],
    [
      "ARRAY[[1,2],[NULL,9007199254740993]]",
      [
        [1, 2],
        [null, 9007199254740993n],
      ],
    ],
    [`ARRAY['a,b', 'NULL', '"']`, ["a,b", "NULL", '"']],
    ["ARRAY['calm']::mood[]", ["calm"]],
    ["NULL::int", null],
  ])("%s arrives exact", async (expression, expected) => {
    expect(await value(expression)).toEqual(expected);
  });

  test("an instant is in UTC whatever the session's zone", async () => {
    const zone = "SET LOCAL TIME ZONE 'Asia/Kolkata'";
    const { rows } = await execute([zone, "SELECT '2026-01-01 00:00Z'::timestamptz AS v"]);
    expect(rows).toEqual([{ v: "2026-01-01T00:00:00Z" }]);
  });

  test("columns of one name are all kept", async () => {
    expect(await query("SELECT 1 AS id, 2 AS id")).toEqual({
      columns: ["id", "id_2"],
      rows: [{ id: 1, id_2: 2 }],
      row_count: 1,
    });
  });
});

describe("amounts", () => {
  const PRICES = "unnest('{19.90, 20.00, 12345678901234.56}'::numeric(18, 2)[]) AS price";

  test.each(["starlark", "python"])(
    "are summed exactly and sent whole, in %s",
    async (language) => {
      const source = handler(
        "total = 0",
        `for row in platform.query("SELECT ${PRICES}")["rows"]:`,
        '    total += row["price"]',
        `rest = "SELECT avg(v), 'NaN'::float8 AS nan FROM unnest('{1, 2}'::int[]) AS v"`,
        'return {"json": [total, platform.query(rest)["rows"]]}',
      );
      const answer = await (await publish(portico, source, { language })).call();
      expect(await answer.text()).toBe(
        '[12345678901274.46,[{"avg":1.5000000000000000,"nan":null}]]',
      );
    },
  );

  test("have the database's digits in the console", async () => {
    const sql = "SELECT 10.50 AS a, 0.000000123 AS b, 'NaN'::float8 AS c, 'NaN' AS d";
    const { rows, non_finite } = await portico.ok("POST", "/admin/connections/local/sql", { sql });
    expect(rows).toEqual([["10.50", "0.000000123", "NaN", "NaN"]]);
    expect(non_finite).toEqual([[0, 2]]);
  });
});

describe("parameters", () => {
  const ids = async (where: string, params: object) =>
    (await query(`SELECT id FROM items WHERE ${where} ORDER BY id`, params)).rows.map(
      (row: any) => row.id,
    );

  test.each([
    null,
    true,
    7,
    2n ** 70n,
    new ExactDecimal("1.50"),
    -Infinity,
    "'; DROP TABLE items; --",
  ])("%s comes back as it went", async (given) =>
    expect(await value(":v", { v: given })).toEqual(given),
  );

  test("a float is typed as its literal would be, and loses nothing as a float", async () => {
    const exact = (text: string) => new ExactDecimal(text);
    expect(await value("round(10.00 * :rate, 2)", { rate: 1.19 })).toEqual(exact("11.90"));
    expect(await value(":n", { n: new WholeFloat(2) })).toEqual(exact("2.0"));
    for (const n of [0.1 + 0.2, 5e-324, Number.MAX_VALUE, new WholeFloat(-0)]) {
      expect(await value("CAST(:n AS float8)", { n })).toEqual(n);
    }
    const { rows } = await execute([
      "CREATE TEMPORARY TABLE tills AS SELECT 0::money AS cash",
      ["UPDATE tills SET cash = :c RETURNING cash::numeric", { c: 12.5 }],
    ]);
    expect(rows).toEqual([{ cash: exact("12.50") }]);
  });

  test("a list of too many statements is refused with the limit", async () => {
    await expect(execute(Array(1001).fill("SELECT 1"))).rejects.toThrow("at most 1,000 statements");
  });

  test("text from a URL compares with a number, and None is NULL", async () => {
    expect(await ids("id = :id", { id: "2" })).toEqual([2]);
    expect(await ids("name IS NOT DISTINCT FROM :name", { name: null })).toEqual([3]);
    expect(await ids(":id IS NULL OR id = :id", { id: null })).toEqual([1, 2, 3]);
    expect(await ids(":id IS NULL OR id = :id", { id: "1" })).toEqual([1]);
  });

  test("a list expands for IN, even an empty one", async () => {
    expect(await ids("id IN :ids", { ids: [1, 3] })).toEqual([1, 3]);
    expect(await ids("id in ( :ids )", { ids: [2] })).toEqual([2]);
    expect(await ids("id IN (:ids)", { ids: [] })).toEqual([]);
    expect(await ids("id NOT IN :ids", { ids: [] })).toEqual([1, 2, 3]);
    expect(
      await ids("(id, name) IN :pairs", {
        pairs: [
          [1, "one"],
          [2, "no"],
        ],
      }),
    ).toEqual([1]);
    expect(await ids("id = ANY(:ids)", { ids: [2, 3] })).toEqual([2, 3]);
  });

  test("elsewhere a list is an array or JSON, as the column wants", async () => {
    const sql = "UPDATE items SET tags = :tags, extra = :extra WHERE id = 1 RETURNING tags, extra";
    const row = { tags: ['a"b', "c\\"], extra: [] };
    expect((await execute(sql, row)).rows).toEqual([row]);
  });

  test("mistakes are named", async () => {
    await expect(query("SELECT :missing")).rejects.toThrow(":missing, which is not in params");
    await expect(query("SELECT concat(:a)", { a: "x" })).rejects.toThrow(/parameter :a.*::text/);
    await expect(query("SELECT * FROM nowhere")).rejects.toThrow('"nowhere" does not exist');
    await expect(value(":a", { a: "nul\0" })).rejects.toThrow("0x00");
    expect(await value("1")).toBe(1);
  });
});

describe("a query", () => {
  test.each([
    "DELETE FROM items",
    "WITH gone AS (DELETE FROM items RETURNING id) SELECT * FROM gone",
    "SELECT 1; DELETE FROM items",
    "SELECT 1; COMMIT; DELETE FROM items",
    "SELECT set_config('transaction_read_only', 'off', true), sneaky()",
    "SELECT sneaky()",
    "EXPLAIN ANALYZE DELETE FROM items",
  ])("writes nothing with %s", async (sql) => {
    await expect(query(sql)).rejects.toMatchObject({ code: "invalid_input" });
    expect(await count("items")).toBe(3);
  });

  test("fails past its caps, and is never cut short", async () => {
    expect((await query("SELECT generate_series(1, 20000)")).row_count).toBe(20_000);
    await expect(query("SELECT generate_series(1, 2000000000)")).rejects.toThrow("20,000 rows");
    const wide = "SELECT repeat('x', 1000000) FROM generate_series(1, 40)";
    await expect(query(wide)).rejects.toThrow("32 MiB");
    expect(await count("items")).toBe(3);
  });

  test("is cancelled at its deadline, its neighbours are answered, and no row is lost", async () => {
    const endless =
      "WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT count(*) FROM n";
    await execute([
      "CREATE UNLOGGED TABLE cache (id serial PRIMARY KEY, parent int REFERENCES cache DEFERRABLE)",
      "INSERT INTO cache (parent) VALUES (1)",
      "CREATE TABLE altered AS SELECT 1 AS id",
      "ALTER TABLE altered SET UNLOGGED",
    ]);
    const slow = query(endless, {}, { signal: AbortSignal.timeout(200) });
    const neighbours = Promise.all([1, 2, 3].map((n) => value(":n", { n })));
    await expect(slow).rejects.toMatchObject({ code: "timeout" });
    expect(await neighbours).toEqual([1, 2, 3]);
    expect([await count("cache"), await count("altered")]).toEqual([1, 1]);
    await execute("INSERT INTO cache (parent) VALUES (1)");
    const running = "pg_stat_activity WHERE state = 'active' AND query LIKE 'WITH RECURSIVE%'";
    await expect.poll(() => count(`${running} AND usename = current_user`)).toBe(0);
  });
});

describe("a write", () => {
  test("counts its rows, and returns what it is asked to", async () => {
    expect(await execute("UPDATE items SET name = name WHERE id < 3")).toEqual({
      columns: [],
      rows: [],
      row_count: 2,
    });
    const { rows } = await execute("UPDATE items SET id = id WHERE id = :id RETURNING name", {
      id: 2,
    });
    expect(rows).toEqual([{ name: "two" }]);
    await execute("VACUUM items");
  });

  test("leaves nothing behind when it fails, overflows or is abandoned", async () => {
    const insert = ["INSERT INTO notes VALUES (:id)", { id: 1 }];
    await expect(execute([insert, insert])).rejects.toThrow("duplicate key");
    await expect(execute([insert, "COMMIT", insert])).rejects.toThrow("Use platform.transaction");
    const many = "INSERT INTO notes SELECT generate_series(1, 20001) RETURNING id";
    await expect(execute(many)).rejects.toThrow("20,000 rows");
    const signal = AbortSignal.timeout(100);
    await expect(
      execute([insert, "SELECT pg_sleep(0.2)"], undefined, { signal }),
    ).rejects.toMatchObject({ code: "timeout" });
    expect(await count("notes")).toBe(0);
  });
});

test("session state never passes between calls", async () => {
  const path = await value("current_setting('search_path')");
  await execute([
    "SET search_path = nowhere",
    "CREATE TEMP TABLE scratch (a int)",
    "PREPARE p AS SELECT 1",
  ]);
  await value("pg_advisory_lock(7)::text || set_config('search_path', 'nowhere', false)");
  await expect(value("pg_advisory_lock(8)::text || 1 / (random() * 0)::int")).rejects.toThrow(
    "division by zero",
  );
  expect(await value("current_setting('search_path')")).toBe(path);
  expect(await value("to_regclass('pg_temp.scratch')")).toBeNull();
  expect(await count("pg_prepared_statements")).toBe(0);
  expect(await count("pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()")).toBe(0);
});

test("a seed holds for its own call, and for no later one", async () => {
  const seeded = async () => (await execute(["SELECT setseed(0.5)", "SELECT random() AS v"])).rows;
  expect(await seeded()).toEqual(await seeded());
  const afterSeeding = async () => (await query("SELECT setseed(0.5)"), value("random()"));
  expect(await afterSeeding()).not.toBe(await afterSeeding());
});

test("a script reaches neither Portico's tables nor the database's files", async () => {
  await expect(count("secrets")).rejects.toThrow("does not exist");
  await expect(value("pg_read_file('PG_VERSION')")).rejects.toThrow(/permission denied|superuser/);
  await expect(execute("DO $$ BEGIN COPY items TO '/tmp/items'; END $$")).rejects.toThrow(
    /permission denied|must be superuser/,
  );
  await expect(value("lo_export(0, 'copy')")).rejects.toThrow("permission denied");
  await expect(execute("ALTER ROLE current_user SUPERUSER")).rejects.toThrow(
    /permission denied|must be superuser/,
  );
  await expect(execute("GRANT pg_read_server_files TO current_user")).rejects.toThrow(
    /permission denied|admin option/,
  );
  expect(await count("pg_roles WHERE rolname = session_user AND rolsuper")).toBe(0);
});

test("the console lists tables, reads by default, and audits its SQL", async () => {
  const tables = await portico.ok("GET", "/admin/connections/local/tables");
  expect(tables.items).toContainEqual({
    schema: "public",
    name: "notes",
    columns: [{ name: "id", type: "integer", nullable: false }],
  });
  const run = (body: unknown) => portico.api("POST", "/admin/connections/local/sql", body);
  const read = await run('{"sql": "SELECT :n AS n, NULL", "params": {"n": 9007199254740993}}');
  expect(read.body.rows).toEqual([["9007199254740993", null]]);
  expect((await run({ sql: "DELETE FROM notes" })).status).toBe(400);

  const write = await run({ sql: "DELETE FROM notes", write: true });
  const session = write.headers.get("x-request-id");
  const audit = await portico.ok("GET", `/admin/audit?session_id=${session}&tool_name=sql_execute`);
  expect(audit.items).toMatchObject([
    { source: "api", success: true, parameters: { connection: "local", sql: "DELETE FROM notes" } },
  ]);
});

test("the rows are still there after a restart", async () => {
  await portico.restart();
  expect(await count("items")).toBe(3);
});
