// A backlog of 1,000 trivial runs drains while an endpoint is under load.
import { setTimeout as sleep } from "node:timers/promises";
import { alternate, printTable, target } from "../harness/compare.js";
import { TINY } from "../harness/handlers.js";
import { load } from "../harness/load.js";
import { publish, settle, startPortico } from "../harness/portico.js";

const RUNS = 1000;
const PLACES = 4;

/** The endpoint has steady callers, and is not saturated: the runs are what is being added. */
const CALLERS = { connections: 4, seconds: 1 };

async function addScript(portico, name, body) {
  const source = `def main():\n    ${body}\n`;
  return `/portal/scripts/${(await portico.ok("POST", "/portal/scripts", { name, source })).id}/runs`;
}

/** Fills every place with an endless run while the backlog is queued, and then frees them all. */
async function queueBacklog(portico, { trivial, endless }) {
  const blockers = [];
  for (const runs of endless) blockers.push(await portico.ok("POST", runs, {}));
  for (let count = 0; count < RUNS; count += 10) {
    await Promise.all(Array.from({ length: 10 }, () => portico.ok("POST", trivial, {})));
  }
  await settle(portico);
  await Promise.all(
    blockers.map(({ run_id }) => portico.ok("POST", `/portal/runs/${run_id}/cancel`)),
  );
}

/** Runs a second for each quarter of the backlog. */
function quarterRates(runs) {
  const ends = runs.map((run) => Date.parse(run.finished_at)).toSorted((a, b) => a - b);
  const quarter = RUNS / 4;
  return [0, 1, 2, 3].map(
    (n) => (quarter * 1000) / (ends[(n + 1) * quarter - 1] - ends[n * quarter]),
  );
}

async function drain(portico, scripts, request) {
  const left = async (status) =>
    (await portico.ok("GET", `${scripts.trivial}?status=${status}&limit=1`)).items.length;
  await queueBacklog(portico, scripts);
  const samples = [];
  do samples.push(await load(request));
  while (await left("queued"));
  while (await left("running")) await sleep(20);

  const { items } = await portico.ok("GET", `${scripts.trivial}?limit=${RUNS}`);
  if (items.some((run) => run.status !== "succeeded")) throw new Error("A run did not succeed");
  const rates = quarterRates(items);
  // The last second was partly idle, so it counts only when it is the only one.
  const busy = samples.length > 1 ? samples.slice(0, -1) : samples;
  const mean = (field) => busy.reduce((sum, sample) => sum + sample[field], 0) / busy.length;
  return {
    rate: mean("rate"),
    p50: mean("p50"),
    p99: mean("p99"),
    "runs/s, slowest quarter": Math.min(...rates),
    "runs/s, fastest quarter": Math.max(...rates),
  };
}

export default async function runs() {
  for (const database of process.env.BENCH_DATABASE?.split(",") ?? ["postgres", "embedded"]) {
    const portico = await startPortico({ database, env: { PORTICO_MAX_RUNS: `${PLACES}` } });
    const request = { ...(await publish(portico, "orders", TINY.portico)), ...CALLERS };
    const scripts = {
      trivial: await addScript(portico, "trivial", "platform.result(1)"),
      // A script each, or the first would have to make way for the backlog.
      endless: await Promise.all(
        Array.from({ length: PLACES }, (_, n) =>
          addScript(portico, `endless-${n}`, "while True: pass"),
        ),
      ),
    };
    const { idle, draining } = await alternate({
      idle: () => load({ ...request, seconds: 2 }),
      draining: () => drain(portico, scripts, request),
    });
    printTable({ [`${database}, idle`]: idle, [`${database}, draining`]: draining });
    target(`${database}: endpoint p99, draining ÷ idle`, draining.p99 / idle.p99, { atMost: 3 });
    const spread = draining["runs/s, fastest quarter"] / draining["runs/s, slowest quarter"];
    target(`${database}: fastest ÷ slowest quarter of the backlog`, spread, { atMost: 2 });
    await portico.stop();
  }
}
