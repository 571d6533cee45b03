// Ten minutes of mixed requests: memory must be flat, and every handled request must be audited.
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { queryOnce } from "@/lib/testing/postgres-server";
import { median, target } from "../harness/compare.js";
import { residentMiB } from "../harness/memory.js";
import { publish, startPortico } from "../harness/portico.js";

const MINUTES = 10;
const CLIENTS = 8;
const PAUSE_MS = 15;
const SAMPLE_MS = 5_000;

const SOURCE = `def handle(req):
    n = int(req["params"]["id"])
    if n % 100 == 0:
        fail("one request in a hundred fails")
    if n % 10 == 0:
        return {"json": platform.query("SELECT :n::int AS n", params = {"n": n})["rows"]}
    return {"json": [str(i) for i in range(n % 200)]}
`;

export default async function soak() {
  const portico = await startPortico({ database: "postgres" });
  const { headers } = await publish(portico, "soak", SOURCE);
  const until = Date.now() + MINUTES * 60_000;
  let sent = 0;
  let handled = 0;

  async function client() {
    while (Date.now() < until) {
      const n = ++sent;
      const refused = n % 100 === 50;
      const response = await portico.fetch(`/endpoints/soak/${n}`, refused ? {} : { headers });
      await response.text();
      assert.equal(response.status, refused ? 401 : n % 100 === 0 ? 500 : 200);
      if (!refused) handled++;
      await delay(PAUSE_MS);
    }
  }

  const samples = [];
  const sampler = setInterval(() => samples.push(residentMiB(portico)), SAMPLE_MS);
  await Promise.all(Array.from({ length: CLIENTS }, client)).finally(() => clearInterval(sampler));
  await portico.stop();

  const perMinute = 60_000 / SAMPLE_MS;
  const minutes = Array.from({ length: MINUTES }, (_, minute) =>
    median(samples.slice(minute * perMinute, (minute + 1) * perMinute)),
  );
  console.log(`MiB in each minute: ${minutes.map(Math.round).join(" ")}`);
  target("memory, last minute ÷ third", minutes.at(-1) / minutes[2], { atMost: 1.1 });

  const [{ count }] = await queryOnce(
    portico.env.DATABASE_URL,
    "SELECT count(*)::int FROM audit_events WHERE event_kind = 'endpoint_request'",
  );
  console.log(`${sent} requests sent, ${handled} handled, ${count} audit rows.`);
  assert.equal(count, handled);
}
