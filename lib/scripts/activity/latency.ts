// Stored rollups depend on these bounds. Each bucket ends 26% above the one before it.
const FIRST_BOUND_MS = 0.1;
const BUCKETS_PER_DOUBLING = 3;

export function latencyBucket(durationMs: number): number {
  if (durationMs <= FIRST_BOUND_MS) return 0;
  return Math.ceil(Math.log2(durationMs / FIRST_BOUND_MS) * BUCKETS_PER_DOUBLING);
}

/** The latency that `fraction` of the requests stayed under, or `null` when there were none. */
export function percentile(counts: readonly number[], fraction: number): number | null {
  let rank = counts.reduce((sum, count) => sum + count, 0) * fraction;
  for (const [bucket, count] of counts.entries()) {
    if (count > 0 && rank <= count) {
      const position = bucket - 1 + rank / count;
      return Number((FIRST_BOUND_MS * 2 ** (position / BUCKETS_PER_DOUBLING)).toPrecision(3));
    }
    rank -= count;
  }
  return null;
}
