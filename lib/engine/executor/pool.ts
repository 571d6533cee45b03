import type { Child } from "./child";

/** A child with fewer jobs than this is not worth relieving: messages batch better in one. */
const JOBS_BEFORE_GROWING = 8;
/** Children beyond a pool's size, which stand in for those that are stalled. */
const STAND_INS = 2;

/** The children that serve one lane, or one program that has to run alone. */
export class ChildPool {
  readonly children: Child[] = [];

  constructor(
    private readonly size: number,
    private readonly spawn: () => Child,
  ) {}

  /** The child for the next job, started now if need be. */
  pick(): Child {
    let best: Child | undefined;
    for (const child of this.children) {
      if (!child.isStalled && (!best || child.jobs.size < best.jobs.size)) best = child;
    }
    const count = this.children.length;
    if (best && (best.jobs.size < JOBS_BEFORE_GROWING || count >= this.size)) return best;
    const newest = this.children.at(-1);
    if (newest && count >= this.size + STAND_INS) return newest;
    const child = this.spawn();
    this.children.push(child);
    return child;
  }

  remove(child: Child): void {
    this.children.splice(this.children.indexOf(child), 1);
  }
}
