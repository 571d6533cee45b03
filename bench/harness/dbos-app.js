// The peer of the `durable` suite: DBOS workflows on a queue, behind a small HTTP server.
import http from "node:http";
import { createRequire } from "node:module";

const { PEER_MODULES, DATABASE_URL, PORT, WRITES } = process.env;
const require = createRequire(`${PEER_MODULES}/`);
const { DBOS } = require("@dbos-inc/dbos-sdk");
const pool = new (require("pg").Pool)({ connectionString: DATABASE_URL });

const STEPS = {
  increment: (job) =>
    pool.query(
      `INSERT INTO counters VALUES ($1, 1)
       ON CONFLICT (key) DO UPDATE SET total = counters.total + 1 RETURNING total`,
      [job],
    ),
  insert: (job, step) => pool.query("INSERT INTO steps VALUES ($1, $2)", [job, step]),
  select: (job, step) => pool.query("SELECT $1::text AS job, $2::int AS step", [job, step]),
};

function plainStep(kind, job, step) {
  return DBOS.runStep(async () => (await STEPS[kind](job, step)).rows, { name: kind });
}

/** A crash can repeat a plain step. A data source's transaction is made exactly once. */
function insertInTransaction() {
  const { PostgresDataSource } = require("@dbos-inc/postgres-datasource");
  const { hostname: host, port, username: user, password, pathname } = new URL(DATABASE_URL);
  const address = { host, port: Number(port), user, password, database: pathname.slice(1) };
  const source = new PostgresDataSource("app", address);
  const insert = async (job, step) => {
    await source.client`INSERT INTO steps VALUES (${job}, ${step})`;
  };
  const once = source.registerTransaction(insert, { name: "insert" });
  return (_kind, job, step) => once(job, step);
}

const makeStep = WRITES === "transactions" ? insertInTransaction() : plainStep;

const work = DBOS.registerWorkflow(
  async (kind, job) => {
    for (let step = 0; step < 10; step++) await makeStep(kind, job, step);
  },
  { name: "work" },
);

const waited = DBOS.registerWorkflow(async (since) => Date.now() - since, { name: "waited" });

async function answer({ pathname, searchParams }) {
  if (pathname === "/latency") {
    const handle = await DBOS.startWorkflow(waited, { queueName: "jobs" })(Date.now());
    return handle.getResult();
  }
  if (pathname === "/enqueue") {
    const { kind, job } = Object.fromEntries(searchParams);
    return (await DBOS.startWorkflow(work, { queueName: "jobs" })(kind, job)).workflowID;
  }
  return "ready";
}

await pool.query("CREATE TABLE counters (key text PRIMARY KEY, total bigint)");
await pool.query("CREATE TABLE steps (job text, step int)");
DBOS.setConfig({
  name: "peer",
  systemDatabaseUrl: DATABASE_URL,
  logLevel: "error",
  enableOTLP: false,
  runAdminServer: false,
});
await DBOS.launch();
// By default it looks at a queue once a second. It keeps its default of no limit on workflows at once.
await DBOS.registerQueue("jobs", { minPollingIntervalMs: 50 });

http
  .createServer(async (request, response) => {
    response.end(JSON.stringify(await answer(new URL(request.url, "http://127.0.0.1"))));
  })
  .listen(Number(PORT), "127.0.0.1");
