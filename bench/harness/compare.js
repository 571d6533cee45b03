/** Node takes some seconds to reach its full speed, and a shared machine's speed comes and goes. */
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 7);

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/**
 * Measures each contender in turn, round after round, so that a busy moment falls on all of them.
 * A contender returns an object of numbers, and gets back the median of each. A first round warms
 * them up and is not counted.
 */
export async function alternate(contenders, rounds = ROUNDS) {
  const samples = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round <= rounds; round++) {
    for (const [name, measure] of Object.entries(contenders)) {
      const sample = await measure();
      if (round > 0) samples[name].push(sample);
    }
  }
  const medians = (taken) =>
    Object.keys(taken[0]).map((field) => [field, median(taken.map((sample) => sample[field]))]);
  return Object.fromEntries(
    Object.entries(samples).map(([name, taken]) => [name, Object.fromEntries(medians(taken))]),
  );
}

export function printTable(rows) {
  const round = (value) => (typeof value === "number" ? Number(value.toPrecision(3)) : value);
  const rounded = Object.entries(rows).map(([name, row]) => [
    name,
    Object.fromEntries(Object.entries(row).map(([field, value]) => [field, round(value)])),
  ]);
  console.table(Object.fromEntries(rounded));
}

/** Prints a figure beside its target. A miss makes the whole run exit with 1. */
export function target(label, value, { atLeast, atMost }) {
  const met = atLeast === undefined ? value <= atMost : value >= atLeast;
  const goal = atLeast === undefined ? `at most ${atMost}` : `at least ${atLeast}`;
  console.log(`${met ? "met   " : "MISSED"} ${label}: ${value.toFixed(2)} (${goal})`);
  if (!met) process.exitCode = 1;
}
