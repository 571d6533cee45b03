// Three handlers as people write them, served by Portico and by FastAPI from the same source.
// Portico also checks an API key and the rate limits, and writes the audit log.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { queryOnce } from "@/lib/testing/postgres-server";
import { alternate, printTable, target } from "../harness/compare.js";
import { loadWithCpu, processesOf } from "../harness/cpu.js";
import { HANDLERS, startFastApi } from "../harness/fastapi.js";
import { loadPortico, publish, startPortico } from "../harness/portico.js";

const ORDERS = `
  CREATE TABLE orders (id int PRIMARY KEY, customer int, status text, cents int, placed_on date);
  INSERT INTO orders
    SELECT id, id % 1000, (ARRAY['open', 'paid', 'shipped'])[1 + id % 3], 500 + id % 9973,
      date '2026-01-01' + id / 400
    FROM generate_series(1, 100000) AS id;
  CREATE INDEX ON orders (customer, id);
  ANALYZE orders`;

const ten = (make) => Array.from({ length: 10 }, (_, index) => make(index));

/** By handler. One without a body is a GET. */
const BODIES = {
  quote: {
    customer: "c-17",
    ship_on: "2027-03-05",
    lines: ten((n) => ({
      sku: `${["AB", "CD", "EF"][n % 3]}-${1001 + n}`,
      quantity: 1 + n,
      cents: 1250 + n,
    })),
  },
  invoice: {
    placed_at: "2027-03-05T09:30:00+00:00",
    items: ten((n) => ({
      name: `Item ${n}`,
      quantity: 1 + n,
      price: `${12 + n}.${n}5`,
      tax: ["standard", "reduced", "exempt"][n % 3],
    })),
  },
  history: undefined,
};

function withBody(request, json) {
  if (!json) return request;
  const headers = { ...request.headers, "content-type": "application/json" };
  return { ...request, method: "POST", headers, body: JSON.stringify(json) };
}

/** Without a quote's id, which is random. */
async function answerOf(request) {
  const response = await fetch(request.url, request);
  assert.equal(response.status, 200, await response.clone().text());
  return { ...(await response.json()), id: undefined };
}

export default async function python() {
  const portico = await startPortico({ database: "postgres" });
  // As in real use, someone has opened the portal, so Next.js is running too.
  assert.equal((await portico.fetch("/sign-in")).status, 200);
  const postgresUrl = portico.env.PORTICO_LOCAL_DATABASE_URL;
  await queryOnce(postgresUrl, ORDERS);
  const fastApi = await startFastApi(postgresUrl);
  const peerProcesses = processesOf(fastApi.pid, portico.postgresPid);

  const contenders = {};
  const names = process.env.BENCH_HANDLERS?.split(",") ?? Object.keys(BODIES);
  for (const name of names) {
    const source = fs.readFileSync(path.join(HANDLERS, `${name}.py`), "utf8");
    const binding = { methods: [BODIES[name] ? "POST" : "GET"] };
    const ours = withBody(await publish(portico, name, source, binding, "python"), BODIES[name]);
    const theirs = withBody({ url: `${fastApi.url}/${name}/42` }, BODIES[name]);
    assert.deepEqual(await answerOf(ours), await answerOf(theirs));
    contenders[`${name}: Portico`] = () => loadPortico(portico, ours);
    contenders[`${name}: FastAPI`] = () => loadWithCpu(theirs, peerProcesses);
  }
  const results = await alternate(contenders);
  printTable(results);
  for (const name of names) {
    const ratio = results[`${name}: Portico`].rate / results[`${name}: FastAPI`].rate;
    target(`${name}: Portico ÷ FastAPI, rate`, ratio, { atLeast: 1 });
  }
}
