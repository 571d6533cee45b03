// One server, from its very first start, through each fault of its embedded databases.
// bench/drills/embedded.js does the same at full size.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { POSTGRES_MAJOR } from "@/lib/kernel/db/embedded/database-files";
import { MIB, sizeOf } from "@/lib/kernel/db/embedded/disk";
import { ADMIN_ENV } from "@/lib/testing/deployment";
import {
  databaseProcess,
  floodLocalLog,
  onLocal,
  publishStore,
  useStore,
} from "@/lib/testing/embedded-load";
import { bareCaller } from "@/lib/testing/mcp-client";
import { PorticoProcess, runPortico } from "@/lib/testing/portico-process";
import { skipBecause } from "@/lib/testing/programs";
import { canMountSmallDisk, mountSmallDisk, NO_SMALL_DISK } from "@/lib/testing/small-disk";

const hasDisk = canMountSmallDisk() || skipBecause(NO_SMALL_DISK);
const disk = hasDisk ? await mountSmallDisk(600) : undefined;
const directory = disk?.directory ?? fs.mkdtempSync(path.join(os.tmpdir(), "portico-test-"));
const env: Record<string, string> = { ...ADMIN_ENV, PORTICO_DATA_DIR: directory };
const portico = await new PorticoProcess(env).start();
afterAll(async () => {
  await portico.stop("SIGKILL");
  await (disk?.remove() ?? fs.promises.rm(directory, { recursive: true, maxRetries: 5 }));
});

const DATABASES = ["main", "local"] as const;
const PATIENTLY = { timeout: 45_000, interval: 250 };
const concerns = async (kind: string) =>
  (await portico.ok("GET", "/portal/attention")).items.filter((item: any) => item.kind === kind);
const saveKey = async () => (await portico.api("POST", "/admin/api-keys", { name: "key" })).status;

test("the first start creates both databases, in the version that users' directories have", async () => {
  // A PGlite with another version needs an upgrade step before this may change.
  expect(POSTGRES_MAJOR).toBe("19");
  for (const name of DATABASES) {
    expect(fs.readFileSync(path.join(directory, name, "PG_VERSION"), "utf8")).toBe("19\n");
  }
  expect((await portico.ok("GET", "/admin/connections/local/tables")).items).toEqual([]);
  await portico.ok("POST", "/portal/templates/orders/install");
});

test("overwrites reuse their space, in the tables and in the log", async () => {
  await publishStore(portico);
  for (const database of DATABASES) {
    const before = sizeOf(path.join(directory, database));
    for (let mark = 1; mark <= 60; mark++) {
      expect(await useStore(portico, database, mark)).toEqual({ status: 200, mark });
    }
    expect(sizeOf(path.join(directory, database)) - before).toBeLessThan(96 * MIB);
  }
  expect(portico.output).not.toContain("upkeep failed");
});

describe.runIf(disk)("a disk", () => {
  test("that is low shows on the Overview", async () => {
    expect(await concerns("disk")).toMatchObject([
      { severity: "warning", detail: expect.stringMatching(/has \d+ MiB left/) },
    ]);
  });

  test("that is full gives 503 and one line, and service returns with room", async () => {
    disk!.fill();
    expect(await concerns("disk")).toMatchObject([{ severity: "error" }]);
    const stored = { main: 60, local: 60 };
    for (const database of ["local", "main"] as const) {
      let status;
      // Writes succeed until the space that the files already have runs out.
      while ((status = (await useStore(portico, database, stored[database] + 1)).status) === 200) {
        expect(++stored[database]).toBeLessThan(300);
      }
      expect(status).toBe(503);
    }
    expect((await floodLocalLog(portico)).status).toBe(503);
    expect([201, 503]).toContain(await saveKey());
    expect(portico.output).toContain(`The disk that holds ${directory} is full.`);
    expect(portico.output).not.toContain('"stack"');

    disk!.free();
    for (const database of DATABASES) {
      await expect
        .poll(async () => (await useStore(portico, database)).status, PATIENTLY)
        .toBe(200);
      // The refused request may have failed only after its write.
      expect([0, 1]).toContain((await useStore(portico, database)).mark - stored[database]);
      expect((await useStore(portico, database, 500)).mark).toBe(500);
    }
  }, 120_000);
});

test("a stopped database is replaced, and its callers get 503 meanwhile", async () => {
  const source = 'def one():\n    return platform.query("SELECT 1")["rows"]\n';
  const { id } = await portico.ok("POST", "/portal/scripts", { name: "reader", source });
  const tool = { name: "one", function: "one", description: "Reads.", enable_provider: true };
  await portico.ok("POST", `/portal/scripts/${id}/tools`, tool);
  const hung = DATABASES.map((database) => databaseProcess(portico, database)!.pid);
  process.kill(hung[1]!, "SIGSTOP");
  expect((await useStore(portico, "local")).status).toBe(503);
  await expect.poll(async () => (await useStore(portico, "local")).status, PATIENTLY).toBe(200);
  process.kill(databaseProcess(portico, "local")!.pid, "SIGSTOP");
  expect(await bareCaller(portico.url, portico.adminKey).refusal("one")).toContain("Retry shortly");
  process.kill(hung[0]!, "SIGSTOP");
  const statuses = await Promise.all([
    saveKey(),
    saveKey(),
    useStore(portico, "main").then(({ status }) => status),
  ]);
  expect(statuses.filter((status) => status >= 300 && status !== 503)).toEqual([]);
  for (const database of DATABASES) {
    await expect.poll(async () => (await useStore(portico, database)).status, PATIENTLY).toBe(200);
    expect(hung).not.toContain(databaseProcess(portico, database)!.pid);
  }
  expect(portico.output).toContain("The embedded database exited: it hung");
});

test("SIGTERM ends the server while its database is stopped", async () => {
  process.kill(databaseProcess(portico, "main")!.pid, "SIGSTOP");
  // This leaves an audit row, which the server tries to store as it stops.
  const request = useStore(portico, "local").catch(() => {});
  expect(await portico.stop()).toBe(0);
  await request;
});

test.each([
  ["main", "18\n", "holds PostgreSQL 18 data, and this Portico opens only 19"],
  ["local", "20\n", "holds PostgreSQL 20 data"],
  ["main", undefined, "PG_VERSION is missing"],
])("a %s whose version is %j is refused, and left as it is", async (name, version, message) => {
  const file = path.join(directory, name, "PG_VERSION");
  const control = () => fs.readFileSync(path.join(directory, name, "global/pg_control"));
  const before = control();
  if (version) fs.writeFileSync(file, version);
  else fs.rmSync(file);
  const { code, stderr } = await runPortico(["admin", "reset-password", "a@example.com"], env);
  fs.writeFileSync(file, "19\n");
  expect([code, stderr.trim().split("\n")]).toEqual([1, [expect.stringContaining(message)]]);
  expect(control()).toEqual(before);
});

test("a statement on `local` ends at its limit, and the Overview says that calls waited", async () => {
  env.PORTICO_LOCAL_TIMEOUT_SECONDS = "3";
  await portico.start();
  await expect.poll(async () => (await useStore(portico, "local")).status, PATIENTLY).toBe(200);
  expect(await concerns("local_waits")).toEqual([]);
  const answers = await Promise.all([1, 2].map(() => onLocal(portico, "SELECT pg_sleep(25)")));
  for (const { body } of answers) expect(body.error.message).toContain("limit of 3 s");
  expect(await concerns("local_waits")).toMatchObject([
    {
      title: expect.stringContaining("A call"),
      detail: expect.stringContaining("PORTICO_LOCAL_DATABASE_URL"),
    },
  ]);
});
