/**
 * Objects that all tasks share, and that each of them may still change.
 *
 * A module's top level is run once, and the objects that it made are then sealed (seal.ts). Tasks
 * read them as they read any object. A task that writes to one first notes the field in its
 * journal, and gives the field a copy of any array or Map that it held. Tasks take turns on one
 * thread, so the journal is undone when a task's turn ends and redone when its next begins. An
 * object keeps its identity throughout, and no task ever sees another's change.
 *
 * So native code must never change a shared object without `preserve`. These call it already:
 * `checkMutable`, `setOwn`, `ownAttributes`, and the methods of Type and Module that change them.
 */
import { machine } from "./machine";

/** The `mark` of a sealed object. */
export const SHARED = -1;

type Key = string | number;
type Fields = Record<Key, unknown>;

/** What a top level did to one field of an object that was already shared. */
export interface Change {
  readonly holder: object;
  readonly key: Key;
  readonly before: unknown;
  readonly after: unknown;
}

interface Entry {
  readonly holder: Fields;
  readonly key: Key;
  /** The field's value on the other side of the swap. */
  other: unknown;
  /** It repeats a Change, so the value in the field is itself shared. */
  readonly repeated: boolean;
}

function swap(entry: Entry): void {
  const { holder, key, other } = entry;
  entry.other = holder[key];
  holder[key] = other;
}

/** The fields of shared objects that one task has changed. */
export class Journal {
  /** The task has changed a member of a shared class or module. */
  patched = false;
  private readonly entries: Entry[] = [];
  private preserved: Map<object, Set<Key>> | undefined;

  preserve(holder: object, key: Key): boolean {
    let keys = (this.preserved ??= new Map<object, Set<Key>>()).get(holder);
    if (!keys) this.preserved.set(holder, (keys = new Set()));
    if (keys.has(key)) return false;
    keys.add(key);
    this.note(holder as Fields, key, false);
    return true;
  }

  /** Makes the changes, unless this task has another value in one of their fields. */
  repeat(changes: readonly Change[]): boolean {
    const fits = ({ holder, key, before }: Change): boolean =>
      (holder as Fields)[key] === before && !this.preserved?.get(holder)?.has(key);
    if (!changes.every(fits)) return false;
    for (const { holder, key, after } of changes) {
      this.note(holder as Fields, key, true);
      (holder as Fields)[key] = after;
    }
    return true;
  }

  /** What the task has itself changed, as it now stands. */
  changes(): Change[] {
    return this.entries
      .filter(({ repeated }) => !repeated)
      .map(({ holder, key, other }) => ({ holder, key, before: other, after: holder[key] }));
  }

  /** One change for each field, to take the shared objects from how they were made to how they are. */
  netChanges(): Change[] {
    const seen = new Journal();
    return this.entries
      .filter(({ holder, key }) => seen.preserve(holder, key))
      .map(({ holder, key, other }) => ({ holder, key, before: other, after: holder[key] }));
  }

  /** Call when the task's own values have been sealed: from now on it must copy them too. */
  disown(): void {
    this.preserved = undefined;
  }

  undo(): void {
    for (let i = this.entries.length - 1; i >= 0; i--) swap(this.entries[i]!);
  }

  redo(): void {
    for (const entry of this.entries) swap(entry);
  }

  private note(holder: Fields, key: Key, repeated: boolean): void {
    this.entries.push({ holder, key, other: holder[key], repeated });
  }
}

export function journal(): Journal {
  if (!machine.meter.modules) throw new Error("A shared object was changed outside a task.");
  return (machine.meter.journal ??= new Journal());
}

/**
 * Call before writing to a field of a shared object. It is true the first time in each task, when
 * an array or Map in the field is still everyone's, and must be replaced with a copy.
 */
export function preserve(holder: object, key: Key): boolean {
  return journal().preserve(holder, key);
}
