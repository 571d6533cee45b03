import fs from "node:fs";
import path from "node:path";
import pg from "pg";
import { pino } from "pino";
import { afterAll, expect, test } from "vitest";
import { createDataDirectory } from "@/lib/testing/embedded-template";
import { skipTransactionIds } from "@/lib/testing/transaction-ids";
import { MIB, sizeOf } from "./disk";
import { EmbeddedPostgres } from "./embedded-postgres";

const STUCK_SECONDS = 4;

const root = await createDataDirectory();
const logs: string[] = [];
const log = pino({}, { write: (line: string) => logs.push(line) });
const database = new EmbeddedPostgres(path.join(root, "main"), root, log, STUCK_SECONDS);
const pool = new pg.Pool({ ...database.connection, max: 1 }).on("error", () => {});
afterAll(async () => {
  await pool.end();
  await database.stop();
  fs.rmSync(root, { recursive: true });
});

const value = async (sql: string) => (await pool.query(`SELECT (${sql})::float8 AS v`)).rows[0].v;

test("space that one large transaction wasted is given back, and its tables are analyzed", async () => {
  await pool.query(`
    CREATE TABLE counted AS SELECT generate_series(1, 1000) AS n;
    CREATE TABLE big (body text STORAGE EXTERNAL);
    INSERT INTO big VALUES ('');
    ${"UPDATE big SET body = repeat('x', 1000000);".repeat(40)}`);
  await expect.poll(() => value("pg_total_relation_size('big')")).toBeLessThan(2 * MIB);
  expect(await value("SELECT length(body) FROM big")).toBe(1_000_000);
  expect(await value("SELECT count(*) FROM pg_stats WHERE tablename = 'counted'")).toBe(1);
  const toRecover = "SELECT pg_current_wal_insert_lsn() - redo_lsn FROM pg_control_checkpoint()";
  expect(await value(toRecover)).toBeLessThan(32 * MIB);
});

test("an unlogged table, as a restore brings one, keeps its rows through a cancel", async () => {
  await pool.query("CREATE UNLOGGED TABLE restored AS SELECT 7 AS n");
  await value("1");
  await database.cancel();
  await expect.poll(() => value("SELECT n FROM restored")).toBe(7);
});

test("a cancelled statement leaves no file behind", async () => {
  const tables = () => sizeOf(path.join(database.directory, "base"));
  const before = tables();
  const cancelled = pool
    .query(
      `CREATE TABLE half_made AS SELECT repeat('x', 1000) FROM generate_series(1, 5000);
       SELECT count(*) FROM generate_series(1, 2000000000)`,
    )
    .catch(String);
  await expect.poll(tables, { interval: 250 }).toBeGreaterThan(before + 8 * MIB);
  await database.cancel();
  expect(await cancelled).toContain("Connection terminated");
  expect(await value("SELECT n FROM restored")).toBe(7);
  expect(tables()).toBeLessThan(before + MIB);
  expect(logs.join()).not.toContain("upkeep failed");
});

test.each([
  ["crashes", "SELECT endless(1)", /exited: .*stack/],
  ["spins", "DO $$ BEGIN LOOP END LOOP; END $$", /exited: it hung/],
])("a database that %s is replaced, with its commits", async (_name, sql, logged) => {
  await pool.query(`CREATE OR REPLACE FUNCTION endless(n int) RETURNS int LANGUAGE plpgsql
    AS $$ BEGIN RETURN endless(n + 1); END $$`);
  await expect(pool.query(sql)).rejects.toThrow("Connection terminated");
  await expect.poll(() => logs.join()).toMatch(logged);
  expect(await value("SELECT count(*) FROM counted")).toBe(1000);
});

test("writes go on past two billion transactions, where PostgreSQL stops unless all is frozen", async () => {
  const directory = path.join(root, "local");
  async function inOneLife(sql: string, { killed = false } = {}) {
    const aged = new EmbeddedPostgres(directory, path.join(root, "aged"), log);
    const client = new pg.Pool({ ...aged.connection, max: 1 }).on("error", () => {});
    try {
      return (await client.query(sql)).rows;
    } finally {
      if (killed) await aged.cancel();
      await client.end();
      await aged.stop();
    }
  }
  // As in `local`, the role is no superuser, and a cancel has left a temporary table behind.
  await inOneLife(
    `CREATE TABLE ledger AS SELECT 1 AS n; CREATE TEMP TABLE abandoned (n int);
     UPDATE pg_authid SET rolsuper = false, rolcreatedb = false`,
    { killed: true },
  );
  await inOneLife("SELECT");
  skipTransactionIds(directory, 1_200_000_000);
  await inOneLife("INSERT INTO ledger VALUES (2)");
  // PostgreSQL's refusal begins three million short of 2 ** 31. A longer skip would jump over it.
  skipTransactionIds(directory, 946_000_000);
  const [last] = await inOneLife(`
    INSERT INTO ledger VALUES (3) RETURNING pg_current_xact_id()::text::float8 AS id,
      (SELECT array_agg(n ORDER BY n) FROM ledger) AS earlier,
      (SELECT max(age(datfrozenxid)) FROM pg_database) AS oldest`);
  expect(last.id).toBeGreaterThan(2 ** 31 - 3_000_000);
  expect(last.earlier).toEqual([1, 2]);
  expect(last.oldest).toBeLessThan(150_000_000);
  expect(logs.join()).not.toContain("upkeep failed");
});

test("a database that was never made is created ahead of its first caller", async () => {
  const late = new EmbeddedPostgres(path.join(root, "late"), path.join(root, "sockets"), log);
  await late.prepare();
  expect(fs.existsSync(path.join(late.directory, "PG_VERSION"))).toBe(true);
  expect(late.isRunning).toBe(false);
  await late.stop();
});
