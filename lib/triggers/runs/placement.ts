// Who gets a replica's places. These are the rules alone: the worker brings the facts.
//
// A free place goes to the owner who holds the fewest, and among that owner's scripts to the one
// that holds the fewest. That alone would leave a newcomer behind runs that last for hours. But a
// run can stop and go on from its journal, so one that holds more than its share is asked to give
// its place up. The youngest is asked, so the oldest always makes progress.
import { LRUCache } from "lru-cache";

const REMEMBERED_TURNS = 10_000;

/** A run that holds a place, or wants one. */
export interface Claimant {
  id: string;
  scriptId: string;
  ownerId: string;
  scheduled: boolean;
}

export interface Places {
  total: number;
  /** Whether one is kept for scheduled runs. */
  keepOne: boolean;
}

function countOf(runs: readonly Claimant[], field: "ownerId" | "scriptId", like: Claimant): number {
  return runs.reduce((count, run) => count + Number(run[field] === like[field]), 0);
}

function fits(run: Claimant, held: readonly Claimant[], { total, keepOne }: Places): boolean {
  if (held.length >= total) return false;
  if (run.scheduled || !keepOne || total === 1) return true;
  return held.filter(({ scheduled }) => !scheduled).length < total - 1;
}

/** The first of the items whose list of numbers sorts lowest. */
function lowest<Item>(items: readonly Item[], rank: (item: Item) => number[]): Item | undefined {
  let best: { item: Item; ranks: number[] } | undefined;
  for (const item of items) {
    const ranks = rank(item);
    const difference = ranks.map((each, index) => each - (best?.ranks[index] ?? 0)).find(Boolean);
    if (!best || (difference ?? 0) < 0) best = { item, ranks };
  }
  return best?.item;
}

export class Placement {
  /** When each owner and script last got a place, so that equals take turns. */
  private readonly turns = new LRUCache<string, number>({ max: REMEMBERED_TURNS });
  private turn = 0;

  /** Which of `queued`, oldest first, should start beside those that hold a place. */
  choose<Run extends Claimant>(
    queued: readonly Run[],
    holding: readonly Claimant[],
    places: Places,
  ): Run[] {
    const chosen: Run[] = [];
    const held = [...holding];
    for (let left = queued; ;) {
      left = left.filter((run) => run !== chosen.at(-1) && fits(run, held, places));
      const next = lowest(left, (run) => [
        // The first scheduled run goes before all others. More of them wait for their owner's turn.
        Number(!run.scheduled || held.some(({ scheduled }) => scheduled)),
        countOf(held, "ownerId", run),
        Number(!run.scheduled),
        this.turns.get(run.ownerId) ?? 0,
        countOf(held, "scriptId", run),
        this.turns.get(run.scriptId) ?? 0,
      ]);
      if (!next) return chosen;
      chosen.push(next);
      held.push(next);
      this.turns.set(next.ownerId, ++this.turn).set(next.scriptId, this.turn);
    }
  }
}

/**
 * Which of `holding`, oldest first, should give its place to one of `queued`. The one that takes it
 * must then hold no more than the one that gave it, or the two would swap for ever.
 */
export function whoMakesWay(
  queued: readonly Claimant[],
  holding: readonly Claimant[],
  places: Places,
): Claimant | undefined {
  const outranks = (run: Claimant, holder: Claimant): boolean => {
    const others = holding.filter((each) => each !== holder);
    if (!fits(run, others, places)) return false;
    if (run.scheduled && places.total > 1 && !holding.some(({ scheduled }) => scheduled))
      return true;
    const isSameOwner = run.ownerId === holder.ownerId;
    // In these two cases, a scheduled run would go first and have its place straight back.
    if (holder.scheduled && (isSameOwner || !others.some(({ scheduled }) => scheduled)))
      return false;
    const field = isSameOwner ? "scriptId" : "ownerId";
    return countOf(holding, field, holder) >= countOf(holding, field, run) + 2;
  };
  const overShare = holding.filter((holder) => queued.some((run) => outranks(run, holder)));
  return lowest(overShare.toReversed(), (holder) => [
    -countOf(holding, "ownerId", holder),
    -countOf(holding, "scriptId", holder),
  ]);
}
