// Start-up time, and the memory of a server with all its children once it has gone idle.
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { printTable, target } from "../harness/compare.js";
import { TINY } from "../harness/handlers.js";
import { residentMiB } from "../harness/memory.js";
import { publish, startPortico } from "../harness/portico.js";

/** V8 gives back the memory of a start after some seconds with nothing to do. */
const IDLE_MS = 25_000;

async function restartAndCall(database) {
  const portico = await startPortico({ database });
  const request = await publish(portico, "orders", TINY.portico);
  await portico.stop();
  const startedAt = performance.now();
  await portico.start();
  assert.equal((await fetch(request.url, request)).status, 200);
  return { portico, startMs: performance.now() - startedAt };
}

export default async function footprint() {
  const servers = {
    PostgreSQL: await restartAndCall("postgres"),
    embedded: await restartAndCall("embedded"),
  };
  const results = {};
  await delay(IDLE_MS);
  for (const [name, { portico, startMs }] of Object.entries(servers)) {
    results[name] = { "ms to first answer": startMs, "idle MiB": residentMiB(portico) };
    assert.equal((await portico.fetch("/sign-in")).status, 200);
  }
  for (const [name, { portico }] of Object.entries(servers)) {
    results[name]["MiB with the portal open"] = residentMiB(portico);
  }
  printTable(results);
  // Next.js ends after ten minutes with no page, so a replica with it running is not yet idle.
  target("PostgreSQL, idle MiB", results.PostgreSQL["idle MiB"], { atMost: 300 });
}
