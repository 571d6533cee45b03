/** Often enough that a table is replaced before it has outlived two collections. */
const JOBS_PER_TABLE = 256;

/**
 * The jobs that are under way, by id.
 *
 * V8 copies a `Map` to a new table every few additions and removals, in the generation that the last
 * table was in. Once that is the old one, as after an idle minute, each discarded table keeps its
 * jobs alive until a full collection, which took a tenth of the server's time. A new `Map` is young.
 */
export class JobTable<Job> {
  private byId = new Map<number, Job>();
  private added = 0;

  get size(): number {
    return this.byId.size;
  }

  get(id: number): Job | undefined {
    return this.byId.get(id);
  }

  set(id: number, job: Job): void {
    if (++this.added % JOBS_PER_TABLE === 0) this.byId = new Map(this.byId);
    this.byId.set(id, job);
  }

  delete(id: number): void {
    this.byId.delete(id);
  }

  clear(): void {
    this.byId.clear();
  }

  /** A new array. */
  values(): Job[] {
    return [...this.byId.values()];
  }
}
