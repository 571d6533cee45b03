// Puts the embedded databases through what a year alone can bring: endless overwrites, a full disk,
// a process that hangs, a slow first start and a statement that holds all the others.
// BENCH_ONLY=fullDisk,stoppedProcess runs some of the parts.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { MIB, sizeOf } from "@/lib/kernel/db/embedded/disk";
import {
  databaseProcess,
  floodLocalLog,
  onLocal,
  publishStore,
  useStore,
} from "@/lib/testing/embedded-load";
import { canMountSmallDisk, mountSmallDisk, NO_SMALL_DISK } from "@/lib/testing/small-disk";
import { afterSuite, cleanUp } from "../harness/cleanup.js";
import { printTable, target } from "../harness/compare.js";
import { startPortico } from "../harness/portico.js";

const DATABASES = ["main", "local"];
const OVERWRITES = 1_000;
const RETURN_SECONDS = 60;
/** Longer than the SQL console's deadline, through which an example makes its table. */
const SLOW_START_MS = 35_000;

async function seconds(work) {
  const startedAt = performance.now();
  await work();
  return (performance.now() - startedAt) / 1000;
}

/** Waits for a database to answer again. Until then, every answer must be 503. */
async function untilServed(portico, database) {
  const deadline = Date.now() + RETURN_SECONDS * 1000;
  for (;;) {
    const late = delay(RETURN_SECONDS * 1000, { status: "no answer" }, { ref: false });
    const { status, mark } = await Promise.race([useStore(portico, database), late]);
    if (status === 200) return mark;
    assert.equal(status, 503);
    assert.ok(Date.now() < deadline, `${database} did not come back`);
    await delay(100);
  }
}

async function startWithStore(env) {
  const portico = await startPortico({ env });
  await publishStore(portico);
  for (const database of DATABASES)
    assert.equal((await useStore(portico, database, 0)).status, 200);
  return portico;
}

async function overwrite(database) {
  const portico = await startWithStore();
  const directory = portico.env.PORTICO_DATA_DIR;
  const before = sizeOf(directory);
  let peak = before;
  for (let mark = 1; mark <= OVERWRITES; mark++) {
    assert.deepEqual(await useStore(portico, database, mark), { status: 200, mark });
    if (mark % 25 === 0) peak = Math.max(peak, sizeOf(directory));
  }
  const grownMiB = (sizeOf(directory) - before) / MIB;
  process.kill(databaseProcess(portico, database).pid, "SIGKILL");
  const secondsToRecover = await seconds(async () =>
    assert.equal(await untilServed(portico, database), OVERWRITES),
  );
  printTable({ [database]: { grownMiB, peakMiB: (peak - before) / MIB, secondsToRecover } });
  target(`MiB that ${OVERWRITES} overwrites added to ${database}`, grownMiB, { atMost: 256 });
  target("the most on the way", (peak - before) / MIB, { atMost: 256 });
}

async function fullDisk() {
  assert.ok(canMountSmallDisk(), NO_SMALL_DISK);
  const disk = await mountSmallDisk(400);
  afterSuite(disk.remove);
  const portico = await startWithStore({ PORTICO_DATA_DIR: disk.directory });
  const rows = {};
  for (const database of DATABASES) {
    disk.fill();
    let acknowledged = 0;
    for (let refused = 0; refused < 20;) {
      const { status } = await useStore(portico, database, acknowledged + 1);
      assert.ok([200, 503].includes(status), `a full disk gave ${status}`);
      if (status === 200) assert.ok(++acknowledged < 400, "the disk never filled");
      else refused += await delay(100, 1);
    }
    assert.equal((await floodLocalLog(portico)).status, 503);
    disk.free();
    const secondsToReturn = await seconds(async () =>
      assert.ok((await untilServed(portico, database)) >= acknowledged, "a write was lost"),
    );
    assert.equal((await useStore(portico, database, 1)).status, 200);
    rows[database] = { acknowledged, secondsToReturn };
  }
  console.log(portico.output.match(/The disk that holds [^"]*/)[0]);
  printTable(rows);
}

async function stoppedProcess() {
  const portico = await startWithStore();
  const stop = (database) => process.kill(databaseProcess(portico, database).pid, "SIGSTOP");
  const rows = {};
  for (const database of DATABASES) {
    stop(database);
    rows[`${database} is replaced`] = {
      seconds: await seconds(() => untilServed(portico, database)),
    };
  }
  DATABASES.forEach(stop);
  const impatience = setTimeout(() => portico.child.kill("SIGKILL"), RETURN_SECONDS * 1000);
  rows["SIGTERM, with both stopped"] = {
    seconds: await seconds(async () => assert.equal(await portico.stop(), 0, "SIGTERM hung")),
  };
  clearTimeout(impatience);
  printTable(rows);
}

/** `local` does not exist yet, and its process gets a sliver of a core at first. */
async function slowFirstInstall() {
  const portico = await startPortico();
  await portico.stop();
  fs.rmSync(path.join(portico.env.PORTICO_DATA_DIR, "local"), { recursive: true });
  await portico.start();
  const install = seconds(() => portico.ok("POST", "/portal/templates/orders/install"));
  for (const until = Date.now() + SLOW_START_MS; Date.now() < until; await delay(20)) {
    const local = databaseProcess(portico, "local");
    if (!local) continue;
    process.kill(local.pid, "SIGSTOP");
    await delay(2_000);
    process.kill(local.pid, "SIGCONT");
  }
  console.log(`The first install succeeded, after ${(await install).toFixed(0)} s.`);
}

/** A run has a day, so only the connection's own limit ends its statement. */
async function longStatement() {
  const portico = await startWithStore();
  await onLocal(portico, "CREATE UNLOGGED TABLE cache AS SELECT 7 AS n", true);
  const source = 'def main():\n    platform.query("SELECT pg_sleep(3600)")\n';
  const { id } = await portico.ok("POST", "/portal/scripts", { name: "hog", source });
  const { run_id } = await portico.ok("POST", `/portal/scripts/${id}/runs`, { wait_seconds: 10 });
  const waited = await seconds(() => untilServed(portico, "local"));
  assert.match((await portico.ok("GET", `/portal/runs/${run_id}`)).error, /limit of 60 s/);
  assert.deepEqual((await onLocal(portico, "SELECT n FROM cache")).body.rows, [["7"]]);
  const { items } = await portico.ok("GET", "/portal/attention");
  console.log(`A call waited ${waited.toFixed(0)} s, and the unlogged table kept its row.`);
  console.log(`The Overview: ${items.find(({ kind }) => kind === "local_waits").title}`);
}

export default async function embedded() {
  const drills = {
    overwriteMain: () => overwrite("main"),
    overwriteLocal: () => overwrite("local"),
    fullDisk,
    stoppedProcess,
    slowFirstInstall,
    longStatement,
  };
  const chosen = process.env.BENCH_ONLY?.split(",") ?? Object.keys(drills);
  for (const name of chosen) {
    console.log(`${name}…`);
    await drills[name]();
    await cleanUp();
  }
}
