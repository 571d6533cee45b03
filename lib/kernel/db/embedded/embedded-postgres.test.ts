import fs from "node:fs";
import path from "node:path";
import pg from "pg";
import { pino } from "pino";
import { afterAll, expect, test } from "vitest";
import { createDataDirectory } from "@/lib/testing/embedded-template";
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

test("a database that was never made is created ahead of its first caller", async () => {
  const late = new EmbeddedPostgres(path.join(root, "late"), path.join(root, "sockets"), log);
  await late.prepare();
  expect(fs.existsSync(path.join(late.directory, "PG_VERSION"))).toBe(true);
  expect(late.isRunning).toBe(false);
  await late.stop();
});
