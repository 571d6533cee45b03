/**
 * The children that serve one kind of job, and how many of them there are.
 *
 * One child serves thousands of small requests a second, and does it best alone: its messages
 * batch and its code is warm. A second child costs 50 MiB and helps only when the first has no CPU
 * to spare. So a pool grows by CPU use, not by the number of jobs, most of which may be waiting for
 * a database. It grows in the background, and no job waits for a process while another can take it.
 */
import type { Child } from "./child";

/** Children beyond a pool's size, which stand in for those that are stalled. */
const STAND_INS = 2;

function isLighter(child: Child, other: Child): boolean {
  if (child.isReady !== other.isReady) return child.isReady;
  return (child.computing - other.computing || child.jobs.size - other.jobs.size) < 0;
}

export class ChildPool {
  readonly children: Child[] = [];

  constructor(
    private readonly size: number,
    private readonly spawn: () => Child,
  ) {}

  /** The child for the next job, started now if need be. */
  pick(): Child {
    const best = this.streaming() ?? this.lightest();
    if (best) return best;
    const newest = this.children.at(-1);
    return newest && this.children.length >= this.size + STAND_INS ? newest : this.add();
  }

  remove(child: Child): void {
    this.children.splice(this.children.indexOf(child), 1);
  }

  /** Starts children while all are short of CPU, and evens out the jobs that compute. */
  balance(): void {
    const { children } = this;
    if (children.every((child) => child.isBusy) && children.some(({ jobs }) => jobs.size > 1)) {
      const computing = children.reduce((sum, child) => sum + child.computing, 0);
      const forSmallJobs = Math.min(children.length + 1, this.sizeForSmallJobs);
      const wanted = Math.min(this.size, Math.max(forSmallJobs, computing));
      while (children.length < wanted) this.add();
    }
    // Requests that arrived together were all given to one child, before any had used its CPU.
    for (const child of children) {
      const lightest = this.lightest();
      if (lightest?.isReady && child.computing > lightest.computing + 1) child.shedTo(lightest);
    }
  }

  /** Small jobs cost the server as much as they cost a child, so they leave it a core. */
  private get sizeForSmallJobs(): number {
    return this.size - 1;
  }

  /** A child that was added for jobs that compute gets no share of a stream of small ones. */
  private streaming(): Child | undefined {
    if (this.children.length <= this.sizeForSmallJobs) return undefined;
    const best = this.lightest(this.children.slice(0, this.sizeForSmallJobs));
    return best?.isStreaming ? best : undefined;
  }

  /** Of equals it is the oldest, so that the others fall idle and are ended. */
  private lightest(among = this.children): Child | undefined {
    let best: Child | undefined;
    for (const child of among) {
      if (!child.isStalled && (!best || isLighter(child, best))) best = child;
    }
    return best;
  }

  private add(): Child {
    const child = this.spawn();
    this.children.push(child);
    return child;
  }
}
