import { Histogram, Registry } from "prom-client";
import { expect, test } from "vitest";
import { DurationHistogram } from "./durations";

test("it is exposed exactly as prom-client's histogram is", async () => {
  const [ours, theirs] = [new Registry(), new Registry()];
  const [name, help, labelNames] = ["took_seconds", "Time.", ["route", "status"]];
  const buckets = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];
  const both = [
    new DurationHistogram(ours, name, help, labelNames),
    new Histogram({ name, help, labelNames, buckets, registers: [theirs] }),
  ];
  for (const [at, seconds] of [0, 0.001, 0.0011, 0.3, 60, 61, 0.3].entries()) {
    const labels = { route: at % 2 ? '/a"b' : "/c", status: at < 5 ? 200 : 500 };
    for (const histogram of both) histogram.observe(labels, seconds);
  }
  expect(await ours.metrics()).toBe(await theirs.metrics());
});
