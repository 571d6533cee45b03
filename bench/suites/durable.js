// Queued runs of ten steps, against DBOS's TypeScript library on the same PostgreSQL server.
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { connectTo } from "@/lib/kernel/db/server-client";
import { createDeployment } from "@/lib/testing/deployment";
import { freePort } from "@/lib/testing/ports";
import { afterSuite } from "../harness/cleanup.js";
import { alternate, median, printTable, target } from "../harness/compare.js";
import { cpuByRole, processesOf } from "../harness/cpu.js";
import { installNpmPeer, startPeer } from "../harness/peers.js";
import { publish, settle, startPortico } from "../harness/portico.js";

const RUNS = Number(process.env.BENCH_RUNS ?? 300);
const SENDERS = 8;
const LATENCY_SAMPLES = 31;
const KINDS = process.env.BENCH_STEPS?.split(",") ?? ["increment", "select", "insert"];

const PEERS = {
  steps: { folder: "dbos", packages: ["@dbos-inc/dbos-sdk@5.3.0"] },
  // This data source does not load under 5.3, so it has the library of its own release.
  transactions: {
    folder: "dbos-transactions",
    packages: ["@dbos-inc/dbos-sdk@4.24.16", "@dbos-inc/postgres-datasource@4.24.16"],
  },
};

const SOURCE = `
import time

def increment(job):
    for step in range(10):
        platform.kv.increment(job)

def insert(job):
    for step in range(10):
        platform.execute("INSERT INTO steps VALUES (:job, :step)", params={"job": job, "step": step})

def select(job):
    for step in range(10):
        platform.query("SELECT :job AS job, :step AS step", params={"job": job, "step": step})

def waited(since):
    return (time.time() - since) * 1000

def handle(req):
    query = req["query"]
    if "kind" not in query:
        return {"json": platform.enqueue("waited", {"since": time.time()})}
    return {"json": platform.enqueue(query["kind"], {"job": query["job"]})}
`;

async function post(url, headers) {
  const response = await fetch(url, { method: "POST", headers });
  if (!response.ok) throw new Error(`${url}: ${response.status} ${await response.text()}`);
  return response.json();
}

async function connect(connectionString) {
  const client = await connectTo({ connectionString });
  afterSuite(() => client.end());
  return async (sql) => (await client.query(sql)).rows;
}

async function startDbos({ postgresUrl, postgresPid }, WRITES) {
  const PEER_MODULES = installNpmPeer(PEERS[WRITES].folder, PEERS[WRITES].packages);
  const { DATABASE_URL } = (await createDeployment(postgresUrl)).env;
  const PORT = await freePort();
  const url = `http://127.0.0.1:${PORT}`;
  const app = path.join(import.meta.dirname, "../harness/dbos-app.js");
  const env = { PEER_MODULES, DATABASE_URL, PORT, WRITES, NODE_ENV: "production" };
  const { pid } = await startPeer(process.execPath, [app], { readyUrl: url, env });
  const sql = await connect(DATABASE_URL);
  const inState = (test) => sql(`SELECT FROM dbos.workflow_status WHERE status ${test} LIMIT 1`);
  return {
    processes: processesOf(pid, postgresPid),
    enqueue: (query) => post(`${url}/enqueue?${query}`),
    unfinished: () => inState("IN ('ENQUEUED', 'PENDING')"),
    unsuccessful: () => inState("<> 'SUCCESS'"),
    latency: () => post(`${url}/latency`),
  };
}

async function startOwn() {
  const portico = await startPortico({ database: "postgres" });
  const table = { sql: "CREATE TABLE steps (job text, step int)", write: true };
  await portico.ok("POST", "/admin/connections/local/sql", table);
  const { url, headers } = await publish(portico, "jobs", SOURCE, { methods: ["POST"] }, "python");
  const sql = await connect(portico.env.DATABASE_URL);
  const inState = (test) => sql(`SELECT FROM script_runs WHERE status ${test} LIMIT 1`);
  return {
    portico,
    processes: processesOf(portico.child.pid, portico.postgresPid),
    enqueue: (query) => post(`${url}?${query}`, headers),
    unfinished: () => inState("IN ('queued', 'running')"),
    unsuccessful: () => settle(portico).then(() => inState("<> 'succeeded'")),
    async latency() {
      const id = await post(url, headers);
      for (;;) {
        await sleep(100);
        const run = await portico.ok("GET", `/portal/runs/${id}`);
        if (run.finished_at) return run.result;
      }
    },
  };
}

/** From the first request that enqueues until the last run has ended. */
async function drain(engine, kind) {
  const before = cpuByRole(engine.processes);
  const startedAt = performance.now();
  let sent = 0;
  const send = async () => {
    while (sent++ < RUNS) await engine.enqueue(`kind=${kind}&job=${crypto.randomUUID()}`);
  };
  await Promise.all(Array.from({ length: SENDERS }, send));
  while ((await engine.unfinished()).length > 0) await sleep(20);
  const figures = { "runs/s": (RUNS * 1000) / (performance.now() - startedAt) };
  if ((await engine.unsuccessful()).length > 0) throw new Error("A run did not succeed");
  for (const [role, total] of Object.entries(cpuByRole(engine.processes))) {
    figures[`${role} µs`] = (total - (before[role] ?? 0)) / RUNS;
  }
  return figures;
}

/** Milliseconds from the call that enqueues to the first line of the function. */
async function medianLatency(measure) {
  const samples = [];
  for (let count = 0; count < LATENCY_SAMPLES; count++) {
    // At no fixed point of anyone's polling.
    await sleep(Math.random() * 50);
    samples.push(await measure());
  }
  return median(samples);
}

export default async function durable() {
  const own = await startOwn();
  const dbos = await startDbos(own.portico, "steps");
  for (const kind of KINDS) {
    const peers = { DBOS: () => drain(dbos, kind) };
    // Portico makes an INSERT exactly once, which DBOS does only in a transaction.
    if (kind === "insert") {
      const transacting = await startDbos(own.portico, "transactions");
      peers["DBOS transactions"] = () => drain(transacting, kind);
    }
    const rates = await alternate({ Portico: () => drain(own, kind), ...peers });
    printTable(rates);
    for (const peer of Object.keys(peers)) {
      const ratio = rates.Portico["runs/s"] / rates[peer]["runs/s"];
      target(`ten ${kind}s a run, Portico ÷ ${peer}`, ratio, { atLeast: 1 });
    }
  }

  console.log(`DBOS, ms from enqueue to start: ${await medianLatency(dbos.latency)}`);
  target("ms from enqueue to start", await medianLatency(own.latency), { atMost: 50 });
}
