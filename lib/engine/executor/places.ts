/** The part of the places that no key may have two of. */
const RESERVED_SHARE = 1 / 8;
/** A key's line is refused once none of its jobs has finished for this long: they are slow. */
const STANDSTILL_MS = 750;
/** However well its line moves, nobody waits longer than this. */
const MAX_WAIT_MS = 3_000;
const MAX_WAITERS_PER_KEY = 1_000;

interface Waiter {
  since: number;
  decide(admitted: boolean): void;
}

interface Share {
  held: number;
  movedAt: number;
  waiters: Waiter[];
}

/**
 * A limit on jobs at once, shared fairly between keys.
 *
 * The last places go only to keys that hold none, so one key's slow jobs never shut the others out,
 * and a freed place goes to the waiting key that holds the fewest. A line of quick jobs moves, and is
 * served; a line that stands still is refused.
 */
export class Places {
  private readonly shares = new Map<string, Share>();
  private readonly waiting = new Set<Share>();
  private readonly reserved: number;
  private free: number;

  constructor(
    count: number,
    private readonly now: () => number = () => performance.now(),
  ) {
    this.free = count;
    this.reserved = Math.ceil(count * RESERVED_SHARE);
  }

  /** Calls `decide` once, at once if there is a place. After `true`, call `release`. */
  request(key: string, decide: Waiter["decide"]): void {
    let share = this.shares.get(key);
    if (!share) this.shares.set(key, (share = { held: 0, movedAt: 0, waiters: [] }));
    if (share.waiters.length === 0 && this.hasRoomFor(share)) return this.admit(share, decide);
    if (share.waiters.length >= MAX_WAITERS_PER_KEY) return decide(false);
    share.waiters.push({ since: this.now(), decide });
    this.waiting.add(share);
  }

  release(key: string): void {
    const share = this.shares.get(key);
    if (!share) return;
    share.held--;
    this.free++;
    if (share.waiters.length > 0) share.movedAt = this.now();
    else if (share.held === 0) this.shares.delete(key);
    for (let next = this.neediest(); next; next = this.neediest()) {
      this.admit(next, this.leaveLine(next).decide);
    }
  }

  /** Refuses those who have waited too long. */
  expire(now: number): void {
    if (this.waiting.size === 0) return;
    for (const [key, share] of this.shares) {
      for (let first = share.waiters[0]; first; first = share.waiters[0]) {
        const stoodStill = now - Math.max(first.since, share.movedAt) > STANDSTILL_MS;
        if (!stoodStill && now - first.since <= MAX_WAIT_MS) break;
        this.leaveLine(share).decide(false);
      }
      if (share.held === 0 && share.waiters.length === 0) this.shares.delete(key);
    }
  }

  private hasRoomFor(share: Share): boolean {
    return this.free > (share.held === 0 ? 0 : this.reserved);
  }

  private admit(share: Share, decide: Waiter["decide"]): void {
    share.held++;
    this.free--;
    decide(true);
  }

  private neediest(): Share | undefined {
    let best: Share | undefined;
    for (const share of this.waiting) {
      if (this.hasRoomFor(share) && (!best || share.held < best.held)) best = share;
    }
    return best;
  }

  /** A key that is still waiting goes to the back, so that equals take turns. */
  private leaveLine(share: Share): Waiter {
    const first = share.waiters.shift() as Waiter;
    this.waiting.delete(share);
    if (share.waiters.length > 0) this.waiting.add(share);
    return first;
  }
}
