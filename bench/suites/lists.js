// The audit writer's rate, and what a full database does to the portal's lists and charts.
import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { newRequestId } from "@/lib/kernel/base/request-id";
import { readConfig } from "@/lib/host/server/config";
import { serve } from "@/lib/host/server/serve";
import { ApiCaller } from "@/lib/testing/api-caller";
import { ADMIN_ENV, createDeployment } from "@/lib/testing/deployment";
import { afterSuite, cleanUp } from "../harness/cleanup.js";
import { alternate, printTable, target } from "../harness/compare.js";
import { publish, startDatabaseServer } from "../harness/portico.js";

const NEAR_EMPTY = { scripts: 10, rows: 100 };
const FULL = { scripts: 1000, rows: 1_000_000 };
const ROUNDS = 15;
const SOURCE = 'def handle(req):\n    return {"json": req["params"]}\n';

/** In this process, so that the rows can be handed straight to the audit writer. */
async function start(postgresUrl) {
  const deployment = await createDeployment(postgresUrl);
  if (!postgresUrl) afterSuite(deployment.remove);
  const env = { ...ADMIN_ENV, ...deployment.env, PORTICO_LOG_LEVEL: "warn" };
  const { url, application, stop } = await serve(readConfig(env, { port: 0 }));
  afterSuite(stop);
  return Object.assign(new ApiCaller(), { url, audit: application.services.identity.audit });
}

/**
 * Nine requests in ten go to one endpoint, so that a filter meets both common and rare values. Each
 * endpoint has a caller of its own, and each request another path.
 */
function requestRow(n, scripts) {
  const number = n % 10 === 0 ? (n / 10) % scripts : 0;
  const name = `script-${number}`;
  const caller = {
    user_id: randomUUID(),
    email: `partner-${number}@example.com`,
    auth_type: "api_key",
    key_id: `key-${number}`,
    key_name: `Partner ${number}`,
  };
  const request = { method: "GET", path: `/endpoints/${name}/${n}`, status: 200 };
  return {
    source: "endpoint",
    eventKind: "endpoint_request",
    toolName: `endpoint:${name}`,
    principal: `script:${name}`,
    sessionId: newRequestId(),
    success: n > 0,
    durationMs: 0.4,
    parameters: { endpoint: name, script: name, version: 1, ...request, caller },
  };
}

/** Gives the audit rows stored in a second. */
async function fill(portico, { scripts, rows }) {
  for (let n = 0; n < scripts; n++) {
    const { url, headers } = await publish(portico, `script-${n}`, SOURCE);
    await (await fetch(url, { headers })).arrayBuffer();
  }
  const startedAt = performance.now();
  for (let n = 0; n < rows; n++) {
    while (!portico.audit.hasRoom()) await delay(20);
    portico.audit.record(requestRow(n, scripts));
  }
  await portico.audit.flush();
  return rows / ((performance.now() - startedAt) / 1000);
}

async function requestsOf(portico) {
  const [script] = (await portico.ok("GET", "/portal/scripts?limit=1")).items;
  const [oldest] = (await portico.ok("GET", "/admin/audit?success=false")).items;
  return {
    scripts: "/portal/scripts",
    "scripts, searched": "/portal/scripts?q=script-7",
    endpoints: "/portal/endpoints",
    "overview chart": "/portal/statistics",
    "one script's chart": `/portal/scripts/${script.id}/statistics`,
    attention: "/portal/attention",
    failures: "/portal/failures",
    audit: "/admin/audit",
    "audit, last page": `/admin/audit?cursor=${oldest.id}`,
    "audit, common principal": "/admin/audit?principal=script:script-0",
    "audit, rare tool": "/admin/audit?tool_name=endpoint:script-7",
    "audit, rare source": "/admin/audit?source=api",
    "audit, rare kind": "/admin/audit?event_kind=setup",
    "audit, two filters": "/admin/audit?source=endpoint&principal=script:script-0",
    "audit, common caller": "/admin/audit?caller=partner-0@example.com",
    "audit, rare caller": "/admin/audit?caller=partner-7@example.com",
    "audit, common key": "/admin/audit?key_id=key-0",
    "audit, rare key": "/admin/audit?key_id=key-7",
    "audit, unused key": "/admin/audit?key_id=unused",
    "audit, a key's last page": `/admin/audit?key_id=key-0&cursor=${oldest.id}`,
    "audit, a key's failures": "/admin/audit?key_id=key-0&success=false",
    "audit, shown action": `/admin/audit?tool_name=PUT /portal/scripts/${script.id}/endpoint`,
    "audit, failed": "/admin/audit?success=false",
    "audit, one request": `/admin/audit?session_id=${oldest.session_id}`,
  };
}

const timing = (portico, path) => async () => {
  const startedAt = performance.now();
  await portico.ok("GET", path);
  return { ms: performance.now() - startedAt };
};

async function measure(database) {
  const postgresUrl = database === "postgres" ? (await startDatabaseServer()).url : undefined;
  const [small, large] = [await start(postgresUrl), await start(postgresUrl)];
  await fill(small, NEAR_EMPTY);
  const rate = await fill(large, FULL);
  const [onSmall, onLarge] = [await requestsOf(small), await requestsOf(large)];
  const table = {};
  for (const name of Object.keys(onSmall)) {
    const { empty, full } = await alternate(
      { empty: timing(small, onSmall[name]), full: timing(large, onLarge[name]) },
      ROUNDS,
    );
    table[name] = { "near-empty ms": empty.ms, "full ms": full.ms, ratio: full.ms / empty.ms };
  }
  printTable(table);
  const worst = Math.max(...Object.values(table).map(({ ratio }) => ratio));
  target(`${database}: the worst list, full ÷ near-empty`, worst, { atMost: 3 });
  target(`${database}: audit rows stored a second`, rate, { atLeast: 20_000 });
}

export default async function lists() {
  for (const database of ["embedded", "postgres"]) {
    await measure(database);
    await cleanUp();
  }
}
