// PostgreSQL as people rent it: two replicas behind PgBouncer in transaction mode, and connections
// that go dead with no error, as after a failover. Writes and saves go on throughout.
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { ADMIN_ENV, createDeployment } from "@/lib/testing/deployment";
import { startFailoverProxy } from "@/lib/testing/failover-proxy";
import { startPgbouncer } from "@/lib/testing/pgbouncer";
import { PorticoProcess } from "@/lib/testing/portico-process";
import { startRoundRobin } from "@/lib/testing/round-robin";
import { afterSuite } from "../harness/cleanup.js";
import { printTable } from "../harness/compare.js";
import { load } from "../harness/load.js";
import { NO_LIMIT, publish, startDatabaseServer } from "../harness/portico.js";
import { prepareTraffic } from "../harness/traffic.js";

const READER = `def handle(req):
    platform.kv.get("k")
    return {"json": platform.query("SELECT :id::int AS id", params = req["params"])["rows"][0]}
`;

async function secondsUntil(what, condition) {
  const startedAt = performance.now();
  const seconds = () => (performance.now() - startedAt) / 1000;
  while (!(await condition())) {
    assert.ok(seconds() < 60, `${what} took more than a minute`);
    await delay(200);
  }
  return seconds();
}

/** Two replicas, which reach both of their databases by `route`. */
async function startReplicas(env, route) {
  const settings = {
    ...ADMIN_ENV,
    ...env,
    DATABASE_URL: `${route(env.DATABASE_URL)}?schema=portico`,
    PORTICO_LOCAL_DATABASE_URL: route(env.PORTICO_LOCAL_DATABASE_URL),
    PORTICO_TOOL_RATE_LIMIT: `${NO_LIMIT}`,
  };
  const replicas = await Promise.all([1, 2].map(() => new PorticoProcess(settings).start()));
  afterSuite(() => Promise.all(replicas.map((replica) => replica.stop())));
  const proxy = await startRoundRobin(replicas.map((replica) => replica.url));
  afterSuite(proxy.close);
  return { replicas, proxy };
}

function figuresOf({ failures, ...figures }) {
  return { failed: failures.length, ...figures };
}

async function throughPgbouncer(database) {
  const { env } = await createDeployment(database.url);
  const pooler = await startPgbouncer([env.DATABASE_URL, env.PORTICO_LOCAL_DATABASE_URL]);
  afterSuite(pooler.stop);
  const { replicas, proxy } = await startReplicas(env, pooler.through);
  const under = await prepareTraffic(proxy);
  const request = await publish(replicas[0], "reader", READER);
  const outcome = await under(async () => {
    const { rate } = await load(request);
    console.log(`${Math.round(rate)} reads a second beside the writes, and none failed.`);
  });
  assert.deepEqual(outcome.failures, [], "requests failed behind PgBouncer");
  await Promise.all(replicas.map((replica) => replica.stop()));
  return { "PgBouncer, with 32 more readers": figuresOf(outcome) };
}

async function withDeadConnections(database) {
  const { env } = await createDeployment(database.url);
  const relay = await startFailoverProxy(database.url);
  afterSuite(relay.stop);
  const { replicas, proxy } = await startReplicas(env, relay.through);
  const [first] = replicas;
  const under = await prepareTraffic(proxy);
  const isStuck = async () =>
    (await (await first.fetch("/ready")).json()).checks.schedules !== "ok";
  const isReady = async () => (await first.fetch("/ready")).ok;

  const failover = await under(async () => relay.failOver());
  await secondsUntil("recovery", isReady);
  const outage = await under(async () => {
    relay.cutOff();
    const seconds = await secondsUntil("showing the stuck loop", isStuck);
    console.log(`/ready showed the stuck schedules after ${seconds.toFixed(1)} s.`);
    assert.match(first.output, /loop \\"schedules\\" is stuck/);
    relay.reconnect();
    await secondsUntil("recovery", isReady);
  });

  relay.failOver();
  const stopping = performance.now();
  assert.equal(await first.stop(), 0);
  const seconds = (performance.now() - stopping) / 1000;
  console.log(`A stop with every connection dead took ${seconds.toFixed(1)} s.`);
  return {
    "open connections go dead": figuresOf(failover),
    "new ones too, until /ready shows it": figuresOf(outage),
  };
}

export default async function rentedPostgres() {
  const database = await startDatabaseServer();
  printTable({ ...(await throughPgbouncer(database)), ...(await withDeadConnections(database)) });
}
