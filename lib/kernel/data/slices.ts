/**
 * Long work on a thread that others share.
 *
 * A process has one thread for all its requests, so a second spent parsing one body is a second
 * that every other request waits. Such work is written as a generator that yields often, and is run
 * here a slice at a time. All the work of a process stands in one line, and each turn of the event
 * loop runs one slice. A small request takes about a dozen turns, so what it waits does not depend
 * on how many large ones there are.
 */

/** It yields after about a millisecond of work, or sooner. */
export type Work<Result> = Generator<void, Result, void>;

const SLICE_MS = 2;
/** A slice that took this long met something that cannot be split, such as one huge string. */
const OVERRUN_MS = 15;
/** Long enough for the small requests that an overrun held up to finish. */
const LONGEST_REST_MS = 40;

const line: (() => void)[] = [];
let isServing = false;

/** How long to leave the thread to others after holding it for this long. */
export function restAfter(heldMs: number): number {
  return heldMs > OVERRUN_MS ? Math.min(heldMs, LONGEST_REST_MS) : 0;
}

function serveLine(): void {
  const resume = line.shift();
  isServing = resume !== undefined;
  if (!resume) return;
  let startedAt = 0;
  setImmediate(() => {
    startedAt = performance.now();
    resume();
  });
  // This runs straight after the slice, and after whatever was awaiting the work's result.
  setImmediate(() => {
    const rest = restAfter(performance.now() - startedAt);
    if (rest > 0) setTimeout(serveLine, rest);
    else serveLine();
  });
}

/** Resolves when it is the caller's turn to use the thread for a slice. */
export function nextSlice(): Promise<void> {
  return new Promise((resolve) => {
    line.push(resolve);
    if (!isServing) serveLine();
  });
}

/** The first slice runs at once, so that short work waits for nothing. */
export async function inSlices<Result>(work: Work<Result>): Promise<Result> {
  for (;;) {
    const end = performance.now() + SLICE_MS;
    do {
      const step = work.next();
      if (step.done) return step.value;
    } while (performance.now() < end);
    await nextSlice();
  }
}

export function atOnce<Result>(work: Work<Result>): Result {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}
