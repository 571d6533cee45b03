/**
 * Closing a generator that a loop abandons.
 *
 * CPython closes a generator when the last reference to it goes, which runs its `finally` blocks.
 * Nothing counts references here, and to close a generator that the script still holds would lose
 * its items. So an iterator is marked temporary only where it is certain to have one holder: it has
 * just been made, and goes straight into a loop or into a builtin that draws from it. That holder
 * discards it when it has finished with it.
 */
import { Exception } from "./errors";

import { Generator, close } from "./generator";
import { Iter } from "./iterate";
import { host } from "./machine";
import type { Value } from "./object";
import { repr } from "./repr";
import { run, type Outcome, type Steps } from "./suspend";

/** For an iterator that the caller has just made, such as a generator expression. */
export function temporary(value: Value): Value {
  if (value instanceof Iter) value.temporary = true;
  return value;
}

/** The generators that have something to clean up, among a temporary and those that it draws from. */
function unfinished(iterator: Value, found: Generator[] = []): Generator[] {
  if (!(iterator instanceof Iter) || !iterator.temporary) return found;
  if (iterator instanceof Generator && iterator.isGuarded) found.push(iterator);
  // CPython lets go of the last one first.
  for (const source of iterator.sources?.toReversed() ?? []) unfinished(source, found);
  return found;
}

export function discard(iterator: Value): Outcome {
  const generators = unfinished(iterator);
  return generators.length === 0 ? null : run(closeAll(generators), generators);
}

/** As in CPython, an error in the clean-up is logged, and does not reach the loop. */
function* closeAll(generators: readonly Generator[]): Steps {
  for (const generator of generators) {
    try {
      yield* close(generator);
    } catch (thrown) {
      if (!(thrown instanceof Exception)) throw thrown;
      const shown = (yield repr(thrown)) as string;
      host().print(`Exception ignored in generator ${generator.code.qualifiedName}: ${shown}\n`);
    }
  }
  return null;
}
