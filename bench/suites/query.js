// A handler with one indexed query on a PostgreSQL server. Portico also checks the key, the
// persona and three rate limits, makes the query read-only, resets the session and audits twice.
import assert from "node:assert/strict";
import { queryOnce } from "@/lib/testing/postgres-server";
import { alternate, printTable, target } from "../harness/compare.js";
import { loadWithCpu, processesOf } from "../harness/cpu.js";
import { startNodeRed } from "../harness/node-red.js";
import { loadPortico, publish, startPortico } from "../harness/portico.js";

const ORDERS = `
  CREATE TABLE orders (id int PRIMARY KEY, status text NOT NULL);
  INSERT INTO orders SELECT id, 'shipped' FROM generate_series(1, 100000) AS id;
  ANALYZE orders`;

const HANDLER = `def handle(req):
    found = platform.query("SELECT id, status FROM orders WHERE id = :id", params = req["params"])
    return {"json": found["rows"][0]}
`;

const FLOW = `
  const sql = "SELECT id, status FROM orders WHERE id = $1";
  msg.payload = (await global.get("pool").query(sql, [msg.req.params.id])).rows[0];
  return msg;`;

async function contender(request, measure) {
  const answer = await (await fetch(request.url, request)).json();
  assert.deepEqual(answer, { id: 42, status: "shipped" });
  return () => measure(request);
}

export default async function query() {
  const portico = await startPortico({ database: "postgres" });
  const postgresUrl = portico.env.PORTICO_LOCAL_DATABASE_URL;
  await queryOnce(postgresUrl, ORDERS);
  const nodeRed = await startNodeRed({ func: FLOW, postgresUrl });

  const results = await alternate({
    Portico: await contender(await publish(portico, "orders", HANDLER), (request) =>
      loadPortico(portico, request),
    ),
    "Node-RED 4 with pg": await contender({ url: `${nodeRed.url}/42` }, (request) =>
      loadWithCpu(request, processesOf(nodeRed.pid, portico.postgresPid)),
    ),
  });
  printTable(results);
  const ratio = results.Portico.rate / results["Node-RED 4 with pg"].rate;
  target("Portico ÷ Node-RED, rate", ratio, { atLeast: 1 });
}
