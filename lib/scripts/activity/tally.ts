import { latencyBucket } from "./latency";

/** Counts of traffic. Tallies add up, and so replicas and steps of time can be merged. */
export interface Tally {
  /** Requests that a function ran for. */
  requests: number;
  /** Those answered with a status of 500 or more. */
  errors: number;
  /** Those whose function failed. */
  failures: number;
  refused: number;
  latencies: number[];
}

export function emptyTally(): Tally {
  return { requests: 0, errors: 0, failures: 0, refused: 0, latencies: [] };
}

function addToBucket(latencies: number[], bucket: number, count: number): void {
  while (latencies.length <= bucket) latencies.push(0);
  latencies[bucket] = (latencies[bucket] ?? 0) + count;
}

export function addLatency(tally: Tally, durationMs: number): void {
  addToBucket(tally.latencies, latencyBucket(durationMs), 1);
}

export function addTally(sum: Tally, part: Tally): void {
  sum.requests += part.requests;
  sum.errors += part.errors;
  sum.failures += part.failures;
  sum.refused += part.refused;
  part.latencies.forEach((count, bucket) => addToBucket(sum.latencies, bucket, count));
}
