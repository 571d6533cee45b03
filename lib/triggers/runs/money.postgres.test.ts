// The whole job of a nightly reconciliation, and what a kill does to a run's transactions.
import fs from "node:fs";
import { readXlsx } from "hucre/xlsx";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { startOAuthApi } from "@/lib/testing/oauth-api";
import { freshEnvironment, startPortico, TestClock } from "@/lib/testing/portico";
import { PorticoProcess } from "@/lib/testing/portico-process";
import { queryOnce } from "@/lib/testing/postgres-server";
import { createScript } from "@/lib/testing/scripts";
import { startMailbox } from "@/lib/testing/smtp";
import { addConnection } from "@/lib/testing/tools";

const inUnits = (cents: bigint) => `${cents / 100n}.${String(cents % 100n).padStart(2, "0")}`;

test("a scheduled run reconciles 50,000 records of a throttled OAuth API, and mails a report", async () => {
  const cents = Array.from({ length: 50_000 }, (_, at) => (BigInt(at + 1) * 7919n) % 100_000n);
  const records = cents.map((amount, at) => ({ id: at + 1, amount: inUnits(amount) }));
  const api = await startOAuthApi({ records, throttleEvery: 7 });
  const mailbox = await startMailbox();
  onTestFinished(mailbox.stop);
  const clock = new TestClock();
  clock.set("2027-01-01T01:00Z");
  const portico = await startPortico({ clock });
  await addConnection(portico, "payments", api.settings, api.secrets.client);
  await addConnection(portico, "mail", mailbox.connection);
  const sql = async (text: string) =>
    (await portico.ok("POST", "/admin/connections/local/sql", { sql: text, write: true })).rows;
  // Every 400th entry is a cent too high. The balance has more digits than a float holds.
  const opening = 1234567890123456789n;
  await sql("CREATE TABLE ledger (id int PRIMARY KEY, amount numeric(18, 2))");
  await sql(`INSERT INTO ledger SELECT id, (id * 7919 % 100000 + (id % 400 = 0)::int) / 100.0
    FROM generate_series(1, 50000) AS id`);
  await sql(`CREATE TABLE account AS SELECT ${inUnits(opening)} AS balance`);

  const source = fs.readFileSync(new URL("fixtures/reconcile.py", import.meta.url), "utf8");
  const { id } = await createScript(portico, source, { language: "python" });
  await portico.ok("PUT", `/portal/scripts/${id}/schedule`, { cron: "0 2 * * *" });
  clock.advance(3_600_000);
  await portico.services.runs.ticker.tickNow();
  const lastRun = async () => (await portico.ok("GET", `/portal/scripts/${id}/runs`)).items[0];
  await expect
    .poll(async () => (await lastRun())?.finished_at, { timeout: 150_000, interval: 200 })
    .toBeTruthy();
  const run = await portico.ok("GET", `/portal/runs/${(await lastRun()).run_id}`);
  expect(run).toMatchObject({ status: "succeeded", trigger: "schedule", error: null });

  const total = cents.reduce((sum, amount) => sum + amount);
  expect([api.requests - api.throttled, api.throttled, api.grants.length]).toEqual([50, 8, 1]);
  expect(await sql("SELECT sum(amount) FROM ledger")).toEqual([[inUnits(total)]]);
  expect(await sql("SELECT balance FROM account")).toEqual([[inUnits(opening + total)]]);
  expect(mailbox.messages).toHaveLength(1);
  const { html, attachments } = mailbox.messages[0]!;
  const shown = inUnits(total).replace(/\B(?=(\d{3})+\.)/g, ",");
  expect(html).toContain(`50000 records, ${shown} in all, <b>125</b> corrected.`);
  expect(attachments).toMatchObject([{ filename: "corrections.xlsx" }]);
  expect((await readXlsx(attachments[0]!.content)).sheets[0]!.rows).toEqual([
    ["id", "booked", "difference"],
    ...records
      .filter((record) => record.id % 400 === 0)
      .map((record) => [record.id, Number(inUnits(cents[record.id - 1]! + 1n)), -0.01]),
  ]);
}, 200_000);

test("a run that is killed inside, at the end of or after a transaction applies it once", async () => {
  const env = await freshEnvironment();
  const local = (sql: string) => queryOnce(env.PORTICO_LOCAL_DATABASE_URL!, sql);
  const WAIT = "SELECT pg_advisory_xact_lock_shared(1)";
  await local(`CREATE TABLE accounts AS
    SELECT name, 100.00 AS balance FROM unnest('{inside,commit,after}'::text[]) AS name`);
  const holder = new pg.Client(env.PORTICO_LOCAL_DATABASE_URL);
  await holder.connect();
  await holder.query("SELECT pg_advisory_lock(1)");

  const doomed = await new PorticoProcess(env).start();
  onTestFinished(async () => void (await doomed.stop("SIGKILL")));
  const source = `
    def main():
        name = run.params["name"]
        with platform.transaction():
            found = platform.query("SELECT balance FROM accounts WHERE name = :name FOR UPDATE", params=run.params)
            left = found["rows"][0]["balance"] - 10
            platform.execute("UPDATE accounts SET balance = :left WHERE name = :name", params={"left": left, "name": name})
            if name == "inside":
                platform.query("${WAIT}")
            if name == "commit":
                # COMMIT itself runs this cursor's query. It waits there, and goes through after the kill.
                platform.execute("DECLARE held CURSOR WITH HOLD FOR ${WAIT}")
        platform.query("${WAIT}")
        platform.result(str(left))
  `;
  const runs: string[] = [];
  // The one that waits against its transaction's time limit starts last.
  for (const name of ["after", "commit", "inside"]) {
    const { id } = await createScript(doomed, source, { language: "python" });
    const body = { args: { name }, wait_seconds: 0 };
    runs.push((await doomed.ok("POST", `/portal/scripts/${id}/runs`, body)).run_id);
  }
  const waiting = `SELECT FROM pg_stat_activity WHERE wait_event = 'advisory' AND datname = current_database()`;
  await expect.poll(() => local(waiting), { timeout: 40_000 }).toHaveLength(3);
  await doomed.stop("SIGKILL");
  await holder.end();
  const balances = async () =>
    (await local("SELECT balance FROM accounts ORDER BY name FOR UPDATE")).map(
      (row) => row.balance,
    );
  expect(await balances()).toEqual(["90.00", "90.00", "100.00"]);

  // Leases go by the database's clock, so this stands in for waiting them out.
  await queryOnce(
    env.DATABASE_URL!,
    "UPDATE script_runs SET lease_until = now() - interval '1 minute'",
  );
  const survivor = await startPortico({ env });
  const read = () => Promise.all(runs.map((id) => survivor.ok("GET", `/portal/runs/${id}`)));
  await expect
    .poll(read, { timeout: 40_000 })
    .toMatchObject(Array(3).fill({ status: "succeeded", result: "90.00" }));
  expect(await balances()).toEqual(["90.00", "90.00", "90.00"]);
}, 120_000);
