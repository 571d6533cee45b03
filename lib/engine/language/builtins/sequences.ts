/** list, tuple, range and slice. */
import {
  EMPTY_TUPLE,
  LIST,
  List,
  PENDING,
  RANGE,
  Range,
  SLICE,
  Slice,
  TUPLE,
  Tuple,
  after,
  asFloat,
  builtin,
  charge,
  contains,
  defineConstructor,
  defineMethods,
  defineProperties,
  error,
  finish,
  later,
  repr,
  sameOrEqual,
  shouldPause,
  sliceIndexes,
  tick,
  valueError,
} from "../runtime";
import type { Outcome, Steps, Value } from "../runtime";
import { expectSafeInt, itemsOf, optionalInt, position, type Optional } from "./arguments";
import { sortItems } from "./sort";

type Sequence = List | Tuple;

/** The first position of the value from `start` up to `end`, or -1. */
function find(sequence: Sequence, value: Value, start: number, end: number): Outcome<number> {
  for (let at = start; at < end && at < sequence.items.length; at++) {
    if (shouldPause() && at > start)
      return later(() => find(sequence, value, at, end), [sequence, value]);
    const same = sameOrEqual(sequence.items[at]!, value);
    if (same === PENDING) {
      return later(
        (found: boolean) => (found ? at : find(sequence, value, at + 1, end)),
        [sequence, value],
      );
    }
    if (same) return at;
  }
  return -1;
}

function index(sequence: Sequence, value: Value, start: Optional, end: Optional): Outcome {
  const size = sequence.items.length;
  const found = find(
    sequence,
    value,
    position(start, size, 0, "index"),
    position(end, size, size, "index"),
  );
  return after(found, (at) => {
    if (at >= 0) return at;
    if (sequence instanceof Tuple) throw valueError("tuple.index(x): x not in tuple");
    throw valueError(`${finish(repr(value))} is not in list`, "index: value not in list");
  });
}

function* count(sequence: Sequence, value: Value): Steps {
  let found = 0;
  for (let at = -1; (at = (yield find(sequence, value, at + 1, Infinity)) as number) >= 0;) found++;
  return found;
}

function extend(list: List, iterable: Value): Outcome {
  list.checkMutable("extend");
  return after(
    itemsOf(iterable, "extend"),
    (items) => {
      list.checkMutable("extend");
      for (const item of items) list.items.push(item);
      return null;
    },
    list,
  );
}

function insert(list: List, where: Value, item: Value): null {
  list.checkMutable("insert into");
  const at = optionalInt(where, "insert", 0);
  charge(24);
  tick(list.items.length >> 6);
  list.items.splice(at, 0, item);
  return null;
}

function remove(list: List, value: Value): Outcome {
  list.checkMutable("remove from");
  return after(find(list, value, 0, Infinity), (at) => {
    if (at < 0) throw valueError("list.remove(x): x not in list", "remove: element not found");
    tick(list.items.length >> 6);
    list.items.splice(at, 1);
    return null;
  });
}

function pop(list: List, where: Optional): Value {
  const at = optionalInt(where, "pop", -1);
  const size = list.items.length;
  if (at < -size || at >= size) {
    const starlark = `pop: ${size === 0 ? `index ${at} out of range: empty list` : `list index ${at} out of range [${-size}:${size - 1}]`}`;
    throw error(
      "IndexError",
      size === 0 ? "pop from empty list" : "pop index out of range",
      starlark,
    );
  }
  list.checkMutable("pop from");
  const { items } = list;
  if (at === -1) return items.pop()!;
  tick(size >> 6);
  return at === 0 ? items.shift()! : items.splice(at, 1)[0]!;
}

function* sort(list: List, key: Optional, reverse: Optional): Steps {
  list.checkMutable("sort");
  const size = list.items.length;
  const sorted = yield* sortItems(list.items.slice(), key, reverse, "sort");
  if (list.items.length !== size) throw valueError("list modified during sort");
  list.items = sorted;
  return null;
}

function reverse(list: List): null {
  list.checkMutable("reverse");
  tick(list.items.length >> 3);
  list.items.reverse();
  return null;
}

function copy(list: List): List {
  charge(8 * list.items.length + 64);
  return new List(list.items.slice());
}

defineConstructor(
  LIST,
  builtin("list(iterable=(), /)", "A new list of an iterable's items.", (iterable: Optional) =>
    iterable === undefined
      ? new List()
      : after(itemsOf(iterable, "list"), (items) => new List(items)),
  ),
);

defineMethods(LIST, [
  builtin("append(item, /)", "Adds an item at the end.", (list: List, item: Value) => {
    list.append(item);
    return null;
  }),
  builtin("extend(iterable, /)", "Adds each item of an iterable at the end.", extend),
  builtin("insert(index, item, /)", "Inserts an item before a position.", insert),
  builtin("remove(value, /)", "Removes the first item equal to value.", remove),
  builtin(
    "pop(index=-1, /)",
    "Removes and returns the item at a position, by default the last.",
    pop,
  ),
  builtin("clear()", "Removes every item.", (list: List) => {
    list.checkMutable("clear");
    list.items = [];
    return null;
  }),
  builtin(
    "index(value, start=None, end=None, /)",
    "The position of the first item equal to value.",
    index,
  ),
  builtin("count(value, /)", "How many items equal value.", count, "python"),
  builtin(
    "sort(*, key=None, reverse=False)",
    "Sorts in place. Equal items keep their order.",
    sort,
    "python",
  ),
  builtin("reverse()", "Reverses in place.", reverse, "python"),
  builtin("copy()", "A shallow copy.", copy, "python"),
]);

defineConstructor(
  TUPLE,
  builtin("tuple(iterable=(), /)", "A tuple of an iterable's items.", (iterable: Optional) =>
    iterable === undefined
      ? EMPTY_TUPLE
      : after(itemsOf(iterable, "tuple"), (items) => new Tuple(items)),
  ),
);

defineMethods(TUPLE, [
  builtin(
    "index(value, start=None, end=None, /)",
    "The position of the first item equal to value.",
    index,
    "python",
  ),
  builtin("count(value, /)", "How many items equal value.", count, "python"),
]);

defineConstructor(
  RANGE,
  builtin(
    "range(start_or_stop, stop=None, step=1, /)",
    "The ints from start, by default 0, up to but not including stop.",
    (first: Value, stop: Optional, by: Optional) => {
      if (stop === undefined) return new Range(0, expectSafeInt(first, "range"));
      const step = by === undefined ? 1 : expectSafeInt(by, "range");
      if (step === 0)
        throw valueError("range() arg 3 must not be zero", "range: step argument must not be zero");
      return new Range(expectSafeInt(first, "range"), expectSafeInt(stop, "range"), step);
    },
  ),
);

function rangeIndex(range: Range, value: Value): Outcome {
  return after(contains(range, value), (found) => {
    if (!found) throw valueError(`${finish(repr(value))} is not in range`);
    return Math.abs((asFloat(value)! - range.start) / range.step);
  });
}

defineMethods(RANGE, [
  builtin("index(value, /)", "The position of value.", rangeIndex, "python"),
  builtin(
    "count(value, /)",
    "1 when it has the value, else 0.",
    (range: Range, value: Value) => after(contains(range, value), Number),
    "python",
  ),
]);

defineConstructor(
  SLICE,
  builtin(
    "slice(start_or_stop, stop=None, step=None, /)",
    "What start:stop:step is in a subscript.",
    (first: Value, stop: Optional, step: Optional) =>
      stop === undefined ? new Slice(null, first, null) : new Slice(first, stop, step ?? null),
    "python",
  ),
);

function indices(slice: Slice, length: Value): Tuple {
  const { start, stop, step } = sliceIndexes(slice, expectSafeInt(length, "indices"));
  return new Tuple([start, stop, step]);
}

defineMethods(SLICE, [
  builtin(
    "indices(length, /)",
    "The start, stop and step for a sequence of a length.",
    indices,
    "python",
  ),
]);

for (const type of [RANGE, SLICE]) {
  const bounds = ["start", "stop", "step"] as const;
  defineProperties(
    type,
    bounds.map((name) =>
      builtin(`${name}()`, `Its ${name}.`, (span: Range | Slice) => span[name], "python"),
    ),
  );
}
