// 10,000 runs fall asleep, and cost nothing while they sleep.
import { setTimeout as sleep } from "node:timers/promises";
import { processFamily } from "@/lib/testing/processes";
import { printTable, target } from "../harness/compare.js";
import { cpuByRole, processesOf } from "../harness/cpu.js";
import { residentMiB } from "../harness/memory.js";
import { settle, startPortico } from "../harness/portico.js";

const SLEEPERS = Number(process.env.BENCH_SLEEPERS ?? 10_000);
const WARM_UP = 500;
const BATCH = 1_000;
const REST_SECONDS = 5;

const SOURCE = `
def nap(seconds):
    platform.sleep(seconds)

def main():
    for _ in range(run.params["count"]):
        platform.enqueue("nap", {"seconds": run.params["seconds"]})
`;

async function drill(database) {
  const portico = await startPortico({ database });
  const { id } = await portico.ok("POST", "/portal/scripts", { name: "naps", source: SOURCE });
  const runs = `/portal/scripts/${id}/runs`;
  const has = async (status) =>
    (await portico.ok("GET", `${runs}?status=${status}&limit=1`)).items.length > 0;

  async function untilNone(...statuses) {
    // Twice in a row, since a run can pass from one status to another between two looks.
    for (let clear = 0; clear < 2; await sleep(500)) {
      clear = (await Promise.all(statuses.map(has))).includes(true) ? 0 : clear + 1;
    }
  }

  async function enqueue(total, seconds) {
    for (let left = total; left > 0; left -= BATCH) {
      await portico.ok("POST", runs, { args: { count: Math.min(left, BATCH), seconds } });
      await untilNone("queued", "running");
      console.log(`${Math.max(0, left - BATCH)} to go, ${residentMiB(portico).toFixed(0)} MiB`);
    }
  }

  async function count(status) {
    let [total, cursor] = [0, ""];
    do {
      const page = await portico.ok(
        "GET",
        `${runs}?function=nap&status=${status}&limit=1000${cursor}`,
      );
      total += page.items.length;
      cursor = page.next_cursor && `&cursor=${page.next_cursor}`;
    } while (cursor);
    return total;
  }

  async function atRest() {
    await settle(portico);
    const processes = processesOf(portico.child.pid, portico.postgresPid);
    const cpu = () => Object.values(cpuByRole(processes)).reduce((sum, each) => sum + each);
    const before = cpu();
    await sleep(REST_SECONDS * 1000);
    return {
      processes: processFamily(portico.child.pid).length,
      MiB: residentMiB(portico),
      "CPU ms/s": (cpu() - before) / 1000 / REST_SECONDS,
    };
  }

  // A server that has run nothing has yet to start its processes and grow its heaps.
  await enqueue(WARM_UP, 0.01);
  await untilNone("queued", "running", "waiting");
  const before = await atRest();
  await enqueue(SLEEPERS, 86_400);
  const asleep = await atRest();
  printTable({ [`${database}, none`]: before, [`${database}, asleep`]: asleep });
  target(`${database}: runs asleep`, await count("waiting"), { atLeast: SLEEPERS });
  target(`${database}: processes added`, asleep.processes - before.processes, { atMost: 0 });
  target(`${database}: MiB added`, asleep.MiB - before.MiB, { atMost: 50 });
  await portico.stop();
}

export default async function sleepers() {
  for (const database of process.env.BENCH_DATABASE?.split(",") ?? ["postgres", "embedded"]) {
    await drill(database);
  }
}
