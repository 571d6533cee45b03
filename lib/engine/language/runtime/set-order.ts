/**
 * The order in which CPython's hash table holds a set of small ints. Python promises none, but
 * scripts print `{3, 1, 2}` and `list(set(ids))` and expect to see what CPython shows.
 */
import type { SetValue } from "./dict";
import { machine, tick } from "./machine";
import type { Value } from "./object";

const LARGEST_ARRANGED = 1000;
const LINEAR_PROBES = 9;

type Slots = (number | undefined)[];

function place(slots: Slots, item: number): void {
  const mask = slots.length - 1;
  for (
    let start = item & mask, perturb = item;
    ;
    start = (start * 5 + 1 + (perturb >>>= 5)) & mask
  ) {
    const last = start + LINEAR_PROBES <= mask ? start + LINEAR_PROBES : start;
    for (let at = start; at <= last; at++)
      if (slots[at] === undefined) return void (slots[at] = item);
  }
}

function isSmall(item: Value | undefined): boolean {
  return item === undefined || (typeof item === "number" && item >>> 0 === item);
}

export function usesHashOrder(set: SetValue): boolean {
  return machine.dialect.ordersIntSets && set.size <= LARGEST_ARRANGED && set.keyAt.every(isSmall);
}

/** The items as a script sees them listed. Any set but one of small ints keeps insertion order. */
export function shownOrder(set: SetValue): Value[] {
  if (!usesHashOrder(set)) return set.keys();
  tick(set.size);
  let slots: Slots = new Array<undefined>(8);
  (set.keys() as number[]).forEach((item, earlier) => {
    place(slots, item);
    if ((earlier + 1) * 5 < (slots.length - 1) * 3) return;
    const crowded = slots;
    slots = new Array<undefined>(2 ** (32 - Math.clz32((earlier + 1) * 4)));
    for (const moved of crowded) if (moved !== undefined) place(slots, moved);
  });
  return slots.filter((item) => item !== undefined);
}
