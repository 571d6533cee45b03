// Going back to a backup under a running, embedded server. Each test starts where the last ended.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import zlib from "node:zlib";
import { afterAll, expect, test, vi } from "vitest";
import { ADMIN_ENV, createDeployment } from "@/lib/testing/deployment";
import { freshEnvironment, TestPortico } from "@/lib/testing/portico";
import { runPortico } from "@/lib/testing/portico-process";
import { queryOnce } from "@/lib/testing/postgres-server";

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "portico-restore-"));
const embedded = await createDeployment();
const portico = await new TestPortico({ env: { ...ADMIN_ENV, ...embedded.env } }).start();
afterAll(async () => {
  await portico.stop();
  await embedded.remove();
  fs.rmSync(folder, { recursive: true });
});

const rootKey = fs.readFileSync(path.join(embedded.env.PORTICO_DATA_DIR!, "secret.key"), "utf8");
const server: Record<string, string> = {
  ...(await freshEnvironment()),
  PORTICO_SECRET_KEY: rootKey.trim(),
};

async function command(args: string[], env = embedded.env) {
  const { code, stdout, stderr } = await runPortico(args, env);
  expect([code, stderr]).toEqual([0, ""]);
  return stdout;
}
const pathOf = (name: string) => path.join(folder, name);
const backUp = (name: string, env?: typeof server) => command(["backup", pathOf(name)], env);
const restore = (name: string, env?: typeof server) =>
  command(["restore", pathOf(name), "--replace"], env);

const linesOf = (name: string) =>
  zlib
    .gunzipSync(fs.readFileSync(pathOf(name)))
    .toString()
    .trimEnd()
    .split("\n");
const writeLines = (name: string, lines: string[]) =>
  fs.writeFileSync(pathOf(name), zlib.gzipSync(`${lines.join("\n")}\n`, { level: 1 }));

const sql = (text: string, write = false) =>
  portico.ok("POST", "/admin/connections/local/sql", { sql: text, write });
const local = async (text: string) => (await sql(text)).rows;
const onServer = (text: string) => queryOnce(server.PORTICO_LOCAL_DATABASE_URL!, text);
const TABLES = "SELECT tablename FROM pg_tables WHERE schemaname IN ('public', 'Other')";

const SCHEMA = String.raw`DO $do$ BEGIN
  CREATE SCHEMA "Other";
  CREATE TYPE mood AS ENUM ('calm', 'cross');
  CREATE TABLE "Other"."odd ""name""" (
    id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, "select" text, doubled int GENERATED ALWAYS AS (id * 2) STORED,
    bytes bytea, grid text[][], doc json, ratio float8, at timestamptz, span interval, padded char(4), moods mood[]);
  INSERT INTO "Other"."odd ""name""" ("select", bytes, grid, doc, ratio, at, span, padded, moods) VALUES
    (E'a\n\\restrict b\n"c" \\ \u2028 é😀', '\x00ff', '{{a,NULL},{"NULL",""}}', '{"b": 1,  "a": 1.0}',
     0.1::float8 + 0.2, '2026-01-02 03:04:05.678901+02', '-1 day 2 hours', 'a', '{cross}'),
    ('NULL', '', '{}', 'null', 'NaN', 'infinity', '0', '', '{}'),
    (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
  CREATE TABLE parent (a int);
  CREATE TABLE heir (b text) INHERITS (parent);
  ALTER TABLE parent ADD COLUMN c date;
  INSERT INTO heir (a, b, c) VALUES (1, 'b', '2026-02-03');
  CREATE TABLE spread (mood mood, odd int REFERENCES "Other"."odd ""name""") PARTITION BY HASH (mood);
  CREATE TABLE spread_0 PARTITION OF spread FOR VALUES WITH (MODULUS 2, REMAINDER 0);
  CREATE TABLE spread_1 PARTITION OF spread FOR VALUES WITH (MODULUS 2, REMAINDER 1);
  INSERT INTO spread VALUES ('calm', 1), ('cross', 2);
  CREATE TABLE bare ();
  INSERT INTO bare DEFAULT VALUES;
  CREATE TABLE notes AS SELECT n, 'small' AS body FROM generate_series(1, 3000) n;
  INSERT INTO notes SELECT n, repeat(md5(n::text), 10000) FROM generate_series(3001, 3030) n;
  CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''closed''; END';
  CREATE TRIGGER closed BEFORE INSERT ON notes FOR EACH ROW EXECUTE FUNCTION refuse();
  CREATE MATERIALIZED VIEW totals AS SELECT count(*) FROM notes;
  CREATE SEQUENCE tickets;
  PERFORM setval('tickets', 70, false), lo_from_bytea(4242, '\x0102');
END $do$`;

const CONTENT = `SELECT ARRAY[
  (SELECT string_agg(concat_ws('|', id, "select", doubled, bytes, grid, doc, ratio, extract(epoch FROM at),
     span, padded, moods), ';' ORDER BY id) FROM "Other"."odd ""name"""),
  (SELECT string_agg(concat_ws('|', a, b, c), ';') FROM heir), (SELECT count(*) FROM parent)::text,
  (SELECT string_agg(spread::text, ';' ORDER BY odd) FROM spread), (SELECT count(*) FROM bare)::text,
  (SELECT md5(string_agg(notes::text, '' ORDER BY n)) FROM notes), (SELECT count FROM totals)::text,
  (SELECT last_value || ' ' || is_called FROM tickets), lo_get(4242)::text,
  (SELECT last_value >= 3 FROM pg_sequences WHERE schemaname = 'Other')::text,
  (SELECT string_agg(tgname, '') FROM pg_trigger WHERE tgrelid = 'notes'::regclass)]::text AS content`;

test("whatever `local` holds comes back, in either database, from short entries", async () => {
  await backUp("empty");
  await sql(SCHEMA, true);
  const before = await local(CONTENT);
  await backUp("full");
  expect(Math.max(...linesOf("full").map((line) => line.length))).toBeLessThan(2_000_000);

  await sql("DELETE FROM notes", true);
  await restore("full");
  expect(await local(CONTENT)).toEqual(before);
  await restore("full", server);
  expect(await onServer(CONTENT)).toEqual([{ content: before[0][0] }]);
});

test("all of it goes into the schema that `local` has on a server, also a second time", async () => {
  const { PORTICO_LOCAL_DATABASE_URL: url } = await freshEnvironment();
  const env = { ...server, PORTICO_LOCAL_DATABASE_URL: `${url}?schema=Ann%27s` };
  for (let round = 0; round < 2; round++) await restore("full", env);
  await queryOnce(url!, `ALTER ROLE CURRENT_USER SET search_path = "Ann's"`);
  expect(await queryOnce(url!, CONTENT)).toEqual(await onServer(CONTENT));
});

test("a backup that fails at its end leaves `local` as it was", async () => {
  await sql("DELETE FROM notes WHERE n > 1", true);
  writeLines("broken", [...linesOf("full"), '{"type":"local","sql":"SELECT 1/0"}']);
  const { code, stderr } = await runPortico(
    ["restore", pathOf("broken"), "--replace"],
    embedded.env,
  );
  expect([code, stderr]).toEqual([1, expect.stringContaining("division by zero")]);
  expect(await local("SELECT n FROM notes")).toEqual([["1"]]);
});

test("a call that gives up waiting for `local` does not end the restore", async () => {
  const database = portico.services.core.embeddedLocal!;
  const reserveFor = database.reserveFor.bind(database);
  const reserving = vi.spyOn(database, "reserveFor").mockImplementationOnce((client) => {
    reserveFor(client);
    void database.cancel();
  });
  await restore("full");
  expect(reserving).toHaveBeenCalled();
  expect(await local("SELECT count(*) FROM notes")).toEqual([["3030"]]);
});

test("a backup that does not hold `local` leaves it alone, and says so", async () => {
  await backUp("of-server", server);
  expect(await restore("of-server", server)).toContain("was left as it is");
  expect(await onServer(TABLES)).not.toEqual([]);
});

test("a backup from before `local` had tables empties it", async () => {
  await restore("empty");
  expect(await local(TABLES)).toEqual([]);
  await restore("empty", server);
  expect(await onServer(TABLES)).toEqual([]);
});

test("so does one in the first format, which has any `local` as one script", async () => {
  const [header, ...entries] = linesOf("empty");
  const first = JSON.stringify({ ...JSON.parse(header!), format: 1, covers_local: undefined });
  const rows = Array.from({ length: 200 }, (_, n) => `\n\t(${n}, '${"it''s,\n\t(".repeat(2000)}')`);
  const script = `CREATE TABLE public.old (n int, t text);\nINSERT INTO public.old VALUES${rows};\n`;
  writeLines("first", [first, ...entries, JSON.stringify({ type: "local", sql: script })]);
  await restore("first");
  const whole = "SELECT count(DISTINCT n) FROM old WHERE length(t) = 16000";
  expect(await local(whole)).toEqual([["200"]]);

  writeLines("first-empty", [first, ...entries]);
  await restore("first-empty");
  expect(await local(TABLES)).toEqual([]);
});
