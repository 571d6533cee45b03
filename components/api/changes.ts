import { mergeText } from "@/components/versions/merge-text";

/** What someone else did to one field. */
export interface Change {
  /** As a form names it, such as `tools.allow`. */
  field: string;
  before: unknown;
  after: unknown;
  /** Whether my own edit of that field cannot be joined with theirs, and would replace it. */
  clashes: boolean;
}

export function isSame(one: unknown, other: unknown): boolean {
  return JSON.stringify(one ?? null) === JSON.stringify(other ?? null);
}

const isList: (value: unknown) => value is unknown[] = Array.isArray;

function isGroup(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Two different edits of one field as one, or undefined. A list of names is a set. */
function join(base: unknown, mine: unknown, theirs: unknown): unknown {
  if (isList(mine) && isList(theirs)) {
    if ([...mine, ...theirs].some(isGroup)) return undefined;
    const before = isList(base) ? base : [];
    const isNew = (item: unknown): boolean => !before.includes(item);
    const isKept = (item: unknown): boolean => isNew(item) || mine.includes(item);
    return [...new Set([...theirs.filter(isKept), ...mine.filter(isNew)])];
  }
  if (typeof base === "string" && typeof mine === "string" && typeof theirs === "string") {
    return mergeText(base, mine, theirs);
  }
  return undefined;
}

/** Takes their changes to `base` into my values, and lists those that I had not made myself. */
export function mergeValues<Values>(
  base: Values,
  mine: Values,
  theirs: Values,
): { merged: Values; changes: Change[] } {
  const changes: Change[] = [];
  function merge(path: string[], before: unknown, own: unknown, after: unknown): unknown {
    if (isSame(before, after) || isSame(own, after)) return own;
    if (isGroup(before) && isGroup(own) && isGroup(after)) {
      const entries = Object.keys({ ...after, ...own }).map((key) => [
        key,
        merge([...path, key], before[key], own[key], after[key]),
      ]);
      return Object.fromEntries(entries);
    }
    const isEdited = !isSame(before, own);
    const joined = isEdited ? join(before, own, after) : after;
    const clashes = isEdited && joined === undefined;
    changes.push({ field: path.join("."), before, after, clashes });
    return clashes ? own : joined;
  }
  return { merged: merge([], base, mine, theirs) as Values, changes };
}
