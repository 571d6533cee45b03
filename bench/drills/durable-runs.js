// A run makes numbered inserts, key-value increments and idempotent POSTs while its server is
// killed or paused. It must end with each made exactly once.
import { killDrill, pauseDrill } from "@/lib/testing/durable-runs";
import { PorticoProcess } from "@/lib/testing/portico-process";
import { afterSuite } from "../harness/cleanup.js";
import { startPortico } from "../harness/portico.js";

const STEPS = 2_000;
const KILLS = Number(process.env.BENCH_KILLS ?? 50);
const PAUSES = Math.ceil(KILLS / 5);
const PAST_THE_LEASE_MS = 17_000;

const DRILLS = {
  async kill(portico) {
    const again = await killDrill(portico, STEPS, KILLS);
    return `${STEPS} of each write were made once through ${KILLS} kills. ${again} POSTs were sent again, with their keys.`;
  },

  async pause(portico, database) {
    if (database === "embedded") {
      await pauseDrill(portico, { count: 200, waitMs: PAST_THE_LEASE_MS });
      return "the only server slept past its lease, went on, and made each write once.";
    }
    let late = 0;
    for (let pause = 0; pause < PAUSES; pause++) {
      const other = new PorticoProcess(portico.env);
      afterSuite(() => other.child && other.stop());
      const waitMs = pause === 0 ? PAST_THE_LEASE_MS : undefined;
      late += await pauseDrill(portico, { count: 100, waitMs, startOther: () => other.start() });
      await other.stop();
      await portico.start();
    }
    return `a replica woke ${PAUSES} times after its lease, and changed no row. It sent ${late} POSTs, each with a key that was known.`;
  },
};

export default async function durableRuns() {
  for (const database of process.env.BENCH_DATABASE?.split(",") ?? ["postgres", "embedded"]) {
    const portico = await startPortico({ database });
    for (const name of process.env.BENCH_DRILL?.split(",") ?? Object.keys(DRILLS)) {
      console.log(`${database}: ${await DRILLS[name](portico, database)}`);
    }
    await portico.stop();
  }
}
