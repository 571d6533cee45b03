// What an endpoint's history costs a tiny handler, and how long 1,000 kept requests take to compare.
import assert from "node:assert/strict";
import { Pool } from "undici";
import { alternate, printTable, target } from "../harness/compare.js";
import { TINY } from "../harness/handlers.js";
import { loadPortico, publish, startPortico } from "../harness/portico.js";

const REQUESTS = 1_000;
const CONNECTIONS = 32;

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Each round has an endpoint of its own, so that sampling leaves none of its requests out. */
async function serveAndCompare(portico, pool, name) {
  const { url, headers } = await publish(portico, name, TINY.portico, { history_days: 1 });
  const [{ id }] = (await portico.ok("GET", `/portal/scripts?name=${name}`)).items;
  const send = async () => {
    const answer = await pool.request({ method: "GET", path: new URL(url).pathname, headers });
    await answer.body.dump();
  };
  const served = await timed(() => Promise.all(Array.from({ length: REQUESTS }, send)));
  const compare = (source, expected) =>
    timed(async () => {
      const input = { source, limit: REQUESTS };
      const result = await portico.ok("POST", `/portal/scripts/${id}/compare`, input);
      assert.equal(result[expected], REQUESTS);
    });
  // This waits until they are stored, which is part of the cost of keeping them.
  await portico.ok("GET", `/portal/scripts/${id}/requests?limit=1`);
  return {
    "served ms": served,
    "all same ms": await compare(`${TINY.portico}\n# An edit.\n`, "same"),
    "all different ms": await compare(TINY.portico.replace("shipped", "sent"), "different"),
  };
}

export default async function history() {
  const portico = await startPortico();
  const off = await publish(portico, "off", TINY.portico);
  const on = await publish(portico, "on", TINY.portico, { history_days: 7 });
  const rates = await alternate({
    off: () => loadPortico(portico, off),
    on: () => loadPortico(portico, on),
  });
  printTable(rates);
  target("History on ÷ off, rate", rates.on.rate / rates.off.rate, { atLeast: 0.75 });

  const pool = new Pool(portico.url, { connections: CONNECTIONS });
  let round = 0;
  const { times } = await alternate({
    times: () => serveAndCompare(portico, pool, `compared-${round++}`),
  }).finally(() => pool.close());
  printTable({ "1,000 requests": times });
  for (const kind of ["all same", "all different"]) {
    target(`Comparing ÷ serving, ${kind}`, times[`${kind} ms`] / times["served ms"], { atMost: 5 });
  }
}
