// The whole job of a nightly reconciliation, and what a kill does to a run's transactions.
import fs from "node:fs";
import { readXlsx } from "hucre/xlsx";
import { expect, onTestFinished, test } from "vitest";
import { startOAuthApi } from "@/lib/testing/oauth-api";
import { startPortico, TestClock } from "@/lib/testing/portico";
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
  await expect.poll(async () => (await lastRun())?.finished_at, { timeout: 150_000, interval: 200 }).toBeTruthy();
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
