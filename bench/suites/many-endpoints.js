// What 1,000 bound endpoints, each of which has been called, cost a request to one of them.
import { alternate, printTable, target } from "../harness/compare.js";
import { TINY } from "../harness/handlers.js";
import { load } from "../harness/load.js";
import { publish, settle, startPortico } from "../harness/portico.js";

async function withEndpoints(count) {
  const portico = await startPortico({ database: "postgres" });
  const requests = [];
  for (let n = 0; n < count; n++) {
    requests.push(await publish(portico, `orders-${n}`, `# ${n}\n${TINY.portico}`));
  }
  for (const request of requests) await (await fetch(request.url, request)).text();
  return () => load(requests[0]).finally(() => settle(portico));
}

export default async function manyEndpoints() {
  const results = await alternate({
    "1 endpoint": await withEndpoints(1),
    "1,000 endpoints": await withEndpoints(1000),
  });
  printTable(results);
  const ratio = results["1,000 endpoints"].rate / results["1 endpoint"].rate;
  target("1,000 endpoints ÷ 1, rate", ratio, { atLeast: 0.9 });
}
