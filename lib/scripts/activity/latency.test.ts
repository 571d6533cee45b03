import fc from "fast-check";
import { expect, test } from "vitest";
import { percentile } from "./latency";
import { addLatency, addTally, emptyTally } from "./tally";

test("there is no percentile of nothing", () => {
  expect(percentile([], 0.5)).toBeNull();
});

test("percentiles of merged tallies are within a bucket of the exact ones", () => {
  const durations = fc.array(fc.double({ min: 0.1, max: 60_000, noNaN: true }), { minLength: 1 });
  const property = fc.property(durations, durations, (here, there) => {
    const sum = emptyTally();
    for (const replica of [here, there]) {
      const tally = emptyTally();
      for (const duration of replica) addLatency(tally, duration);
      addTally(sum, tally);
    }
    const sorted = [...here, ...there].sort((a, b) => a - b);
    for (const fraction of [0.5, 0.95]) {
      const exact = sorted[Math.ceil(sorted.length * fraction) - 1];
      const ratio = percentile(sum.latencies, fraction)! / exact;
      expect(Math.max(ratio, 1 / ratio)).toBeLessThan(1.27);
    }
  });
  fc.assert(property, { seed: 1 });
});
