import { afterAll, test } from "vitest";
import { freshnessChecks } from "@/lib/testing/freshness";
import { startPortico } from "@/lib/testing/portico";
import { startRoundRobin } from "@/lib/testing/round-robin";

const first = await startPortico();
const replicas = [first, await first.replica(), await first.replica()];
const proxy = await startRoundRobin(replicas.map((replica) => replica.url));
afterAll(proxy.close);
const checks = await freshnessChecks(proxy, replicas.length);

// `npm run bench -- replicas` runs the same checks 1,000 times each, on separate processes.
test.each(Object.entries(checks))("the next request to any replica sees %s", async (_, check) => {
  for (let round = 0; round < 10; round++) await check(round);
});
