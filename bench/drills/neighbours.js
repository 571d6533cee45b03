// Beside four of each kind of costly request, a tiny endpoint never fails and never waits long.
// `NEIGHBOURS=json,sort` runs only the kinds whose names hold one of those words.
import assert from "node:assert/strict";
import { prepareNeighbours } from "@/lib/testing/neighbours";
import { printTable } from "../harness/compare.js";
import { startPortico } from "../harness/portico.js";

const LONGEST_WAIT_MS = 250;

export default async function neighbours() {
  const { kinds, beside } = await prepareNeighbours(await startPortico());
  const words = process.env.NEIGHBOURS?.split(",") ?? [""];
  const results = {};
  for (const [name, prepare] of Object.entries(kinds)) {
    if (!words.some((word) => name.includes(word))) continue;
    const { waits, failed, seconds } = await beside(await prepare());
    results[name] = {
      "four took, s": seconds,
      "tiny requests": waits.length,
      failed,
      "longest wait, ms": Math.max(...waits),
    };
    console.log(`${name}: ${failed} failed, longest wait ${Math.round(Math.max(...waits))} ms`);
  }
  printTable(results);
  for (const [name, result] of Object.entries(results)) {
    assert.equal(result.failed, 0, `the tiny endpoint failed beside ${name}`);
    assert.ok(result["longest wait, ms"] <= LONGEST_WAIT_MS, `it waited too long beside ${name}`);
  }
}
