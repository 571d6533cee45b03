// How long a run takes to get back to where it was, for journals of several lengths.
import { until } from "@/lib/testing/durable-runs";
import { printTable, target } from "../harness/compare.js";
import { startPortico } from "../harness/portico.js";

const LENGTHS = [1_000, 10_000, 99_000];
const ROUNDS = 3;

// The write at its end keeps every read in the journal, and each resume fails at the same place.
const SOURCE = `def main():
    total = 0
    for n in range(run.params["calls"]):
        total += platform.kv.get(f"item {n}", default=n)
    platform.kv.set("total", total)
    raise ValueError("Not yet")
`;

async function failed(portico, id) {
  const read = () => portico.ok("GET", `/portal/runs/${id}`);
  await until(async () => (await read()).finished_at !== null, "the run's end");
  const run = await read();
  if (run.error !== "ValueError: Not yet") throw new Error(`The run ended with ${run.error}`);
  return run;
}

async function timeResuming(portico, script, calls) {
  const { run_id } = await portico.ok("POST", `/portal/scripts/${script.id}/runs`, {
    args: { calls },
  });
  const { duration_ms: first } = await failed(portico, run_id);
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    const startedAt = Date.now();
    await portico.ok("POST", `/portal/runs/${run_id}/resume`);
    times.push(Date.parse((await failed(portico, run_id)).finished_at) - startedAt);
  }
  const ms = times.toSorted((a, b) => a - b)[Math.floor(ROUNDS / 2)];
  return { "first attempt, ms": first, "resuming, ms": ms, "µs a call": (1000 * ms) / calls };
}

export default async function resuming() {
  for (const database of process.env.BENCH_DATABASE?.split(",") ?? ["postgres", "embedded"]) {
    const portico = await startPortico({ database });
    const source = { name: "long", source: SOURCE, language: "python" };
    const script = await portico.ok("POST", "/portal/scripts", source);
    const rows = {};
    for (const calls of LENGTHS) {
      rows[`${database}, ${calls} calls`] = await timeResuming(portico, script, calls);
    }
    printTable(rows);
    const [, middle, longest] = Object.values(rows).map((row) => row["µs a call"]);
    target(`${database}: time for each call, longest ÷ a tenth of it`, longest / middle, {
      atMost: 1.5,
    });
    await portico.stop();
  }
}
