import { expect, test } from "vitest";
import { readMigrations } from "@/lib/kernel/db/migrate";
import { freshEnvironment, postgresUrl, TestPortico } from "@/lib/testing/portico";
import { runPortico } from "@/lib/testing/portico-process";
import { queryOnce } from "@/lib/testing/postgres-server";

const env = await freshEnvironment();
const start = (changes = {}) => new TestPortico({ env: { ...env, ...changes } }).start();

test("replicas that race on an empty database migrate it once, and make one administrator", async () => {
  const [first] = await Promise.all([start(), start(), start()]);
  const history = await first.sql("SELECT migration_name FROM _prisma_migrations ORDER BY 1");
  expect(history.map((row) => row.migration_name)).toEqual(readMigrations().map((it) => it.name));
  expect((await first.ok("GET", "/admin/users")).items).toHaveLength(1);
});

const ownUrl = new URL(env.DATABASE_URL!);
const localUrl = new URL(env.PORTICO_LOCAL_DATABASE_URL!);
const withPath = (url: URL | string, { pathname }: URL) =>
  Object.assign(new URL(url), { pathname }).href;

test.each([
  [{ PORTICO_SECRET_KEY: "" }, /^PORTICO_SECRET_KEY: required/],
  [{ PORTICO_SECRET_KEY: "short" }, /^PORTICO_SECRET_KEY: must have at least 32/],
  [{ PORTICO_SECRET_KEY: "x".repeat(32) }, /^PORTICO_SECRET_KEY: not the key/],
  [{ DATABASE_URL: "mysql://db/x" }, /^DATABASE_URL: must look like/],
  [{ DATABASE_URL: `${env.DATABASE_URL}_absent` }, /^DATABASE_URL: cannot connect/],
  [{ PORTICO_PUBLIC_URL: "portico.example.com" }, /^PORTICO_PUBLIC_URL: must be an http/],
  [{ PORTICO_LOCAL_DATABASE_URL: withPath(localUrl, ownUrl) }, /another database and another role/],
  [{ PORTICO_LOCAL_DATABASE_URL: withPath(ownUrl, localUrl) }, /another database and another role/],
  [{ PORTICO_LOCAL_DATABASE_URL: withPath(postgresUrl!, localUrl) }, /must not name a superuser/],
])("a bad setting stops the start, and is named (%#)", async (changes, message) => {
  await expect(async () => start(changes)).rejects.toThrow(message);
});

test("a database from a newer Portico is refused in one line", async () => {
  await queryOnce(
    env.DATABASE_URL!,
    "INSERT INTO _prisma_migrations (id, checksum, migration_name) VALUES ('x', 'x', '9999_later')",
  );
  const { code, stderr } = await runPortico(["serve", "--port", "0"], env);
  expect(code).toBe(1);
  expect(stderr).toMatch(/^portico: The database is from a newer Portico.*9999_later.*\n$/);
});
