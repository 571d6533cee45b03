import { expect, test } from "vitest";
import { freshEnvironment, startPortico, TestClock } from "@/lib/testing/portico";
import { queryOnce } from "@/lib/testing/postgres-server";
import { addRunnable, FOREVER } from "@/lib/testing/runs";

const env = { PORTICO_TOOL_RATE_LIMIT: "100000000" };

test("with three replicas, each fire is one run and each run is made once", async () => {
  const clock = new TestClock();
  clock.set("2027-01-01T00:30Z");
  const first = await startPortico({ clock, env });
  const replicas = [first, await first.replica(), await first.replica()];
  const tickAll = () =>
    Promise.all(replicas.map((replica) => replica.services.runs.ticker.tickNow()));
  const job = await addRunnable(first, ['platform.result(platform.kv.increment("runs"))']);
  await first.ok("PUT", `${job.path}/schedule`, { cron: "0 * * * *" });

  for (let hours = 1; hours <= 12; hours++) {
    clock.advance(3_600_000);
    await tickAll();
    await job.reaches(...Array(hours).fill("succeeded"));
  }
  expect(new Set((await job.history()).map((run) => run.fire_time)).size).toBe(12);

  const start = (index: number) =>
    replicas[index % 3]!.ok("POST", `${job.path}/runs`, { wait_seconds: 30 });
  const runs = await Promise.all(Array.from({ length: 30 }, (_, index) => start(index)));
  const counts = runs.map((run) => run.result).toSorted((a, b) => a - b);
  expect(counts).toEqual(Array.from({ length: 30 }, (_, index) => 13 + index));
});

test("a standby replica runs nothing, and can cancel what another is running", async () => {
  const standby = await startPortico({ env, flags: { standby: true } });
  const job = await addRunnable(standby, FOREVER);
  const { run_id, status } = await job.run({ wait_seconds: 0.2 });
  expect(status).toBe("queued");
  await standby.replica({ flags: {} });
  await job.reaches("running");
  await standby.ok("POST", `/portal/runs/${run_id}/cancel`);
  await job.reaches("cancelled");
});

test("a persona changed on another replica holds from a run's very next call", async () => {
  const shared = { ...(await freshEnvironment()), ...env } as Record<string, string>;
  const standby = await startPortico({ env: shared, flags: { standby: true } });
  const local = (sql: string) => queryOnce(shared.PORTICO_LOCAL_DATABASE_URL!, sql);
  await local("CREATE TABLE gate (open boolean)");
  const job = await addRunnable(standby, [
    'while not platform.query("SELECT 1 FROM gate")["rows"]:',
    "    pass",
    'platform.kv.get("key")',
  ]);
  await job.run({ wait_seconds: 0 });
  await standby.replica({ flags: {} });
  await job.reaches("running");
  const persona = await standby.ok("GET", "/admin/personas/admin");
  await standby.ok("PUT", "/admin/personas/admin", {
    ...persona,
    tools: { allow: ["*"], deny: ["kv_get"] },
  });
  await local("INSERT INTO gate VALUES (true)");
  await job.reaches("failed");
  expect((await job.history())[0].error).toContain("may not call the tool kv_get");
});

test("a run that was given up for dead can no longer write", async () => {
  const portico = await startPortico({ env });
  const job = await addRunnable(portico, [
    `platform.query("SELECT pg_sleep(0.4)")`,
    'platform.kv.increment("writes")',
  ]);
  await job.run({ wait_seconds: 0 });
  await job.reaches("running");
  await portico.sql("UPDATE script_runs SET status = 'interrupted'");
  await portico.restart();
  await job.reaches("interrupted");
  expect(await portico.sql("SELECT FROM kv_entries")).toEqual([]);
});
