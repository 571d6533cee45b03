import type { Metric, Registry } from "prom-client";

const BUCKETS_SECONDS = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];

type LabelValue = string | number;
type Labels = Record<string, LabelValue>;

interface Series {
  labels: Labels;
  /** By bucket, not yet added up, and then those past the last. */
  counts: number[];
  sum: number;
}

/** One step of the way to a series: each label's value leads on to the next. */
interface Branch {
  next: Map<LabelValue, Branch>;
  series?: Series;
}

/**
 * A histogram of seconds. Every request is observed twice, and prom-client's own, which checks the
 * labels and builds a key from them each time, was a twentieth of a small request's work.
 */
export class DurationHistogram<Label extends string> {
  readonly type = "histogram";
  private readonly root: Branch = { next: new Map() };
  private readonly all: Series[] = [];

  constructor(
    registry: Registry,
    readonly name: string,
    readonly help: string,
    private readonly labelNames: readonly Label[],
  ) {
    registry.registerMetric(this as unknown as Metric);
  }

  observe(labels: Record<Label, LabelValue>, seconds: number): void {
    const series = this.seriesOf(labels);
    let bucket = 0;
    while (bucket < BUCKETS_SECONDS.length && seconds > (BUCKETS_SECONDS[bucket] as number))
      bucket++;
    (series.counts[bucket] as number)++;
    series.sum += seconds;
  }

  /** What the registry reads. */
  get(): object {
    const { name, help, type } = this;
    const values = this.all.flatMap(({ labels, counts, sum }) => {
      let count = 0;
      const buckets = counts.map((inBucket, at) => ({
        metricName: `${name}_bucket`,
        labels: { le: BUCKETS_SECONDS[at] ?? "+Inf", ...labels },
        value: (count += inBucket),
      }));
      return [
        ...buckets,
        { metricName: `${name}_sum`, labels, value: sum },
        { metricName: `${name}_count`, labels, value: count },
      ];
    });
    return { name, help, type, values };
  }

  private seriesOf(labels: Record<Label, LabelValue>): Series {
    let branch = this.root;
    for (const name of this.labelNames) {
      let next = branch.next.get(labels[name]);
      if (!next) branch.next.set(labels[name], (next = { next: new Map() }));
      branch = next;
    }
    if (branch.series) return branch.series;
    const counts = new Array<number>(BUCKETS_SECONDS.length + 1).fill(0);
    this.all.push((branch.series = { labels: { ...labels }, counts, sum: 0 }));
    return branch.series;
  }
}
