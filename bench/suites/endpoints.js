// A tiny signed_in handler, with its API key, both rate limits and the audit log all on.
import assert from "node:assert/strict";
import { freePort } from "@/lib/testing/ports";
import { alternate, printTable, target } from "../harness/compare.js";
import { TINY } from "../harness/handlers.js";
import { load } from "../harness/load.js";
import { startNodeRed } from "../harness/node-red.js";
import { startPeer } from "../harness/peers.js";
import { publish, settle, startPortico } from "../harness/portico.js";
import { startWorkerd } from "../harness/workerd.js";

async function startBareNode() {
  const url = `http://127.0.0.1:${await freePort()}`;
  await startPeer(process.execPath, ["-e", TINY.node, new URL(url).port], { readyUrl: url });
  return url;
}

/** Checks the answer once, so that every contender is known to do the same work. */
async function contender(request, after = () => {}) {
  const answer = await (await fetch(request.url, request)).json();
  assert.deepEqual(answer, { id: "42", status: "shipped" });
  return () => load(request).finally(after);
}

async function porticoOn(database) {
  const portico = await startPortico({ database });
  // As in real use, someone has opened the portal, so Next.js is running too.
  assert.equal((await portico.fetch("/sign-in")).status, 200);
  return contender(await publish(portico, "orders", TINY.portico), () => settle(portico));
}

export default async function endpoints() {
  const results = await alternate({
    "Portico, embedded": await porticoOn("embedded"),
    "Portico, PostgreSQL": await porticoOn("postgres"),
    "Node-RED 4": await contender({ url: `${await startNodeRed({ func: TINY.nodeRed })}/42` }),
    workerd: await contender({ url: `${await startWorkerd(TINY.workerd)}/orders/42` }),
    "bare node:http": await contender({ url: `${await startBareNode()}/orders/42` }),
  });
  printTable(results);
  const { "Node-RED 4": nodeRed, workerd } = results;
  for (const name of ["Portico, embedded", "Portico, PostgreSQL"]) {
    target(`${name} ÷ Node-RED, rate`, results[name].rate / nodeRed.rate, { atLeast: 2 });
    target(`${name} ÷ Node-RED, p99`, results[name].p99 / nodeRed.p99, { atMost: 1 });
    console.log(
      `       ${name} ÷ workerd, rate: ${(results[name].rate / workerd.rate).toFixed(2)}`,
    );
  }
}
