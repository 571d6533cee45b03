import { freshnessChecks } from "@/lib/testing/freshness";
import { startCluster } from "../harness/cluster.js";

const ROUNDS = 1_000;

export default async function replicas() {
  const cluster = await startCluster();
  const checks = await freshnessChecks(cluster.proxy, cluster.replicas.length);
  for (const [change, check] of Object.entries(checks)) {
    for (let round = 0; round < ROUNDS; round++) await check(round);
    console.log(
      `The next request to each replica saw ${change}, ${ROUNDS} times out of ${ROUNDS}.`,
    );
  }
}
