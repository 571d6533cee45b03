// A tiny signed_in handler, with its API key, both rate limits and the audit log all on.
import assert from "node:assert/strict";
import { freePort } from "@/lib/testing/ports";
import { alternate, printTable, target } from "../harness/compare.js";
import { loadWithCpu, processesOf } from "../harness/cpu.js";
import { TINY } from "../harness/handlers.js";
import { load } from "../harness/load.js";
import { startNodeRed } from "../harness/node-red.js";
import { startPeer } from "../harness/peers.js";
import { loadPortico, publish, startPortico } from "../harness/portico.js";
import { startWorkerd } from "../harness/workerd.js";

async function startBareNode() {
  const url = `http://127.0.0.1:${await freePort()}`;
  const args = ["-e", TINY.node, new URL(url).port];
  const { pid } = await startPeer(process.execPath, args, { readyUrl: url });
  return { url, pid };
}

/** Checks the answer once, so that every contender is known to do the same work. */
async function contender(request, measure = load) {
  const answer = await (await fetch(request.url, request)).json();
  assert.deepEqual(answer, { id: "42", status: "shipped" });
  return () => measure(request);
}

async function porticoOn(database) {
  const portico = await startPortico({ database });
  // As in real use, someone has opened the portal, so Next.js is running too.
  assert.equal((await portico.fetch("/sign-in")).status, 200);
  const request = await publish(portico, "orders", TINY.portico);
  return contender(request, () => loadPortico(portico, request));
}

function peer({ url, pid }) {
  const request = { url: `${url}/orders/42` };
  return contender(request, () => loadWithCpu(request, processesOf(pid)));
}

export default async function endpoints() {
  const results = await alternate({
    "Portico, embedded": await porticoOn("embedded"),
    "Portico, PostgreSQL": await porticoOn("postgres"),
    "Node-RED 4": await contender({
      url: `${(await startNodeRed({ func: TINY.nodeRed })).url}/42`,
    }),
    workerd: await peer(await startWorkerd(TINY.workerd)),
    "bare node:http": await peer(await startBareNode()),
  });
  printTable(results);
  const { "Node-RED 4": nodeRed, workerd } = results;
  for (const name of ["Portico, embedded", "Portico, PostgreSQL"]) {
    target(`${name} ÷ Node-RED, rate`, results[name].rate / nodeRed.rate, { atLeast: 2 });
    target(`${name} ÷ Node-RED, p99`, results[name].p99 / nodeRed.p99, { atMost: 1 });
    target(`${name} ÷ workerd, rate`, results[name].rate / workerd.rate, { atLeast: 0.6 });
  }
}
