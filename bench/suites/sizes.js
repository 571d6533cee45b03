// Ten times the body, or the rows, should cost about ten times the time and the memory.
import assert from "node:assert/strict";
import { median, printTable, target } from "../harness/compare.js";
import { peakMiB } from "../harness/memory.js";
import { publish, startPortico } from "../harness/portico.js";

const MIB = 1024 * 1024;
const REPEATS = 7;
/** Ten for linear growth, and half as much again for noise. Quadratic growth would be 100. */
const LINEAR = { atMost: 15 };

const SOURCE = `def handle(req):
    if req["method"] == "POST":
        return {"json": req["json"]}
    found = platform.query(
        "SELECT n, md5(n::text) AS name, n * 1.5 AS amount FROM generate_series(1, :count) n",
        params = {"count": int(req["query"]["rows"])},
    )
    return {"json": found["rows"]}
`;

function body(bytes) {
  const item = { id: 1234567, note: "x".repeat(200) };
  const count = Math.floor((bytes - 2) / (JSON.stringify(item).length + 1));
  return { count, init: { method: "POST", body: JSON.stringify(Array(count).fill(item)) } };
}

function rows(count) {
  return { count, query: `?rows=${count}` };
}

/** Each size gets a server of its own, since a process's peak memory only goes up. */
async function measure({ count, query = "", init }) {
  const portico = await startPortico({ database: "postgres" });
  const { url, headers } = await publish(portico, "sized", SOURCE, {
    methods: ["GET", "POST"],
    max_body_bytes: 10 * MIB,
  });
  headers["content-type"] = "application/json";
  await (await fetch(`${url}?rows=1`, { headers })).text();
  const before = peakMiB(portico);
  const times = [];
  let memoryMiB;
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    const startedAt = performance.now();
    const text = await (await fetch(url + query, { headers, ...init })).text();
    times.push(performance.now() - startedAt);
    assert.equal(JSON.parse(text).length, count, text.slice(0, 200));
    memoryMiB ??= peakMiB(portico) - before;
  }
  await portico.stop();
  return { ms: median(times), memoryMiB };
}

export default async function sizes() {
  const pairs = [
    ["1 MiB body", body(MIB), "10 MiB body", body(10 * MIB)],
    ["2,000 rows", rows(2_000), "20,000 rows", rows(20_000)],
  ];
  for (const [smallName, smallCase, largeName, largeCase] of pairs) {
    const [small, large] = [await measure(smallCase), await measure(largeCase)];
    printTable({ [smallName]: small, [largeName]: large });
    target(`${largeName} ÷ ${smallName}, time`, large.ms / small.ms, LINEAR);
    target(`${largeName} ÷ ${smallName}, memory`, large.memoryMiB / small.memoryMiB, LINEAR);
  }
}
