// Breaks one part at a time under load. Every drill checks that no acknowledged write or save is
// lost or doubled, and that service returns with no operator.
import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { processFamily, stillRunning } from "@/lib/testing/processes";
import { startCluster } from "../harness/cluster.js";
import { printTable } from "../harness/compare.js";
import { startPortico } from "../harness/portico.js";
import { prepareTraffic } from "../harness/traffic.js";

const BAD_CLIENTS = 100;

function killChildren(portico, pattern) {
  const children = processFamily(portico.child.pid).filter(({ command }) => pattern.test(command));
  assert.ok(children.length > 0, `no child matches ${pattern}`);
  for (const { pid } of children) process.kill(pid, "SIGKILL");
}

/** Starts the server again as a supervisor would, once all its children are seen to be gone. */
async function restart(portico, signal) {
  const family = processFamily(portico.child.pid);
  const code = await portico.stop(signal);
  if (signal === "SIGTERM") assert.equal(code, 0);
  for (let tries = 0; tries < 50 && stillRunning(family).length > 0; tries++) await delay(100);
  assert.deepEqual(stillRunning(family), [], "a child outlived its server");
  await portico.start();
}

async function badClients(portico) {
  const head = `POST /endpoints/ledger/0 HTTP/1.1\r\nHost: x\r\nX-API-Key: ${portico.adminKey}\r\n`;
  const open = (text) => {
    const socket = net.connect(Number(new URL(portico.url).port), "127.0.0.1");
    socket.on("error", () => {}).resume();
    socket.write(text);
    return socket;
  };
  const many = (text) => Array.from({ length: BAD_CLIENTS }, () => open(text));
  const neverFinishHeaders = many(head).map((socket) => once(socket, "close"));
  const stallInBody = many(`${head}Content-Length: 1000\r\n\r\nhalf`);
  for (const socket of many(`${head.replace("POST", "GET")}\r\n`)) {
    socket.once("connect", () => setImmediate(() => socket.resetAndDestroy()));
  }
  const closed = await Promise.race([
    Promise.all(neverFinishHeaders),
    delay(40_000, false, { ref: false }),
  ]);
  assert.ok(closed, "connections that never finished their headers were left open");
  for (const socket of stallInBody) socket.resetAndDestroy();
}

export default async function faults() {
  const results = {};
  async function drill(name, under, fault, { mayFail = true } = {}) {
    console.log(`${name}…`);
    const { failures, ...figures } = await under(fault);
    if (!mayFail) assert.deepEqual(failures, [], `${name} failed requests`);
    results[name] = { failed: failures.length, ...figures };
  }

  const alone = await startPortico();
  const embedded = await prepareTraffic(alone);
  await drill("kill -9 executors", embedded, () =>
    killChildren(alone, /script.*child\.js|executor/),
  );
  await drill("kill -9 embedded database", embedded, () => killChildren(alone, /\/main /));
  await drill("kill -9 embedded local", embedded, () => killChildren(alone, /\/local /));
  await drill("kill -9 embedded server", embedded, () => restart(alone, "SIGKILL"));
  await drill("SIGTERM embedded server", embedded, () => restart(alone, "SIGTERM"));
  await alone.stop();

  const { database, replicas, proxy } = await startCluster();
  const cluster = await prepareTraffic(proxy);
  await drill("kill -9 a replica", cluster, () => restart(replicas[0], "SIGKILL"));
  await drill("restart PostgreSQL", cluster, () => database.pause().then(database.resume));
  await drill("crash PostgreSQL", cluster, () => database.pause("immediate").then(database.resume));
  const rollingRestart = async () => {
    for (const replica of replicas) await restart(replica, "SIGTERM");
  };
  await drill("rolling restart", cluster, rollingRestart, { mayFail: false });
  await drill("slow and vanishing clients", cluster, () => badClients(replicas[0]), {
    mayFail: false,
  });
  printTable(results);
}
