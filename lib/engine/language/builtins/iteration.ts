/** The builtins that make iterators. Starlark has some of them, and there they give lists. */
import {
  DONE,
  Dict,
  Iter,
  List,
  PENDING,
  Range,
  SequenceIter,
  SetValue,
  Tuple,
  addInts,
  after,
  asIterator,
  builtin,
  call,
  callSpecial,
  charge,
  emit,
  getItem,
  guardNesting,
  hold,
  isCallable,
  isIterable,
  iterate,
  iteratorType,
  later,
  lazy,
  length,
  nativeIterator,
  nativeLength,
  run,
  sameOrEqual,
  toArray,
  truth,
  typeError,
  typeName,
  typeOf,
  valueError,
  wait,
} from "../runtime";
import type { Exception, Int, Next, Outcome, Steps, Type, Value } from "../runtime";
import { itemOrStop } from "../runtime/generator";
import { expectIterable, expectWhole, flag, itemsOf, type Optional } from "./arguments";

const ENUMERATE = iteratorType("enumerate");
const ZIP = iteratorType("zip");
const MAP = iteratorType("map");
const FILTER = iteratorType("filter");
const REVERSED = iteratorType("reversed");
const CALLABLE_ITERATOR = iteratorType("callable_iterator");

class Enumerate extends Iter {
  constructor(
    private readonly source: Iter,
    private count: Int,
  ) {
    super(ENUMERATE);
    if (source.temporary) this.sources = [source];
  }

  next(): Next {
    const item = guardNesting(nextOf, this.source);
    return item === PENDING ? later(this.numbered.bind(this), this) : this.numbered(item);
  }

  private numbered(item: Value | typeof DONE): Next {
    if (item === DONE) return DONE;
    charge(64);
    const pair = new Tuple([this.count, item]);
    this.count = addInts(this.count, 1);
    return pair;
  }
}

/** Iterators can be wrapped in each other without end, so each step inward is counted. */
function nextOf(source: Iter): Next {
  return source.next();
}

/** One item from each source. It is short when one of them has ended. */
function nextRow(sources: readonly Iter[], row: Value[] = []): Outcome<Value[]> {
  while (row.length < sources.length) {
    const item = guardNesting(nextOf, sources[row.length]!);
    if (item === DONE) break;
    if (item === PENDING) {
      return later(
        (late: Value | typeof DONE) => (late === DONE ? row : nextRow(sources, [...row, late])),
        [sources, row],
      );
    }
    row.push(item);
  }
  return row;
}

/** `zip` and `map`: gives `combine` of each row. */
class Rows extends Iter {
  constructor(
    type: Type,
    override readonly sources: readonly Iter[],
    private readonly combiner: Value | undefined,
    private readonly strict = false,
  ) {
    super(type);
  }

  next(): Next {
    const row = nextRow(this.sources);
    return row === PENDING ? later(this.combine.bind(this), this) : this.combine(row);
  }

  private combine(row: Value[]): Next {
    if (row.length === 0 || row.length < this.sources.length)
      return this.strict ? run(this.checkEnded(row.length), [this]) : DONE;
    charge(48 + 8 * row.length);
    return this.combiner === undefined ? new Tuple(row) : call(this.combiner, row);
  }

  private *checkEnded(ended: number): Steps<typeof DONE> {
    const uneven = (index: number, how: string): Exception =>
      valueError(
        `zip() argument ${index + 1} is ${how} than argument${index === 1 ? " 1" : `s 1-${index}`}`,
      );
    if (ended > 0) throw uneven(ended, "shorter");
    for (let index = 1; index < this.sources.length; index++) {
      if ((yield* wait(this.sources[index]!.next())) !== DONE) throw uneven(index, "longer");
    }
    return DONE;
  }
}

function* iterators(iterables: readonly Value[]): Steps<Iter[]> {
  const sources = hold<Iter[]>([]);
  for (const iterable of iterables) sources.push(yield* wait(iterate(iterable)));
  return sources;
}

function* filtered(test: Value, source: Iter): Steps<void> {
  for (let item; (item = yield* wait(guardNesting(nextOf, source))) !== DONE;) {
    if (yield truth(test === null ? item : yield call(test, [item]))) yield emit(item);
  }
}

function* untilSentinel(produce: Value, sentinel: Value): Steps<void> {
  for (let item; !(yield sameOrEqual((item = yield call(produce, [])), sentinel));)
    yield emit(item);
}

function* backwards(sequence: Value): Steps<void> {
  for (let at = (yield length(sequence)) as number; at-- > 0;) {
    if (at >= (nativeLength(sequence) ?? Infinity)) return;
    yield emit(yield getItem(sequence, at));
  }
}

function reversed(sequence: Value): Outcome {
  const custom = callSpecial(sequence, "__reversed__");
  if (custom !== undefined) return custom;
  if (sequence instanceof Dict) return new SequenceIter({ items: sequence.keys().reverse() });
  if (sequence instanceof Range) {
    return nativeIterator(
      new Range(sequence.at(sequence.length - 1), sequence.at(-1), -sequence.step),
    )!;
  }
  const isNative = nativeLength(sequence) !== undefined && !(sequence instanceof SetValue);
  if (isNative || typeOf(sequence).lookup("__getitem__") !== undefined)
    return lazy(REVERSED, backwards(sequence), [sequence]);
  throw typeError(`'${typeName(sequence)}' object is not reversible`);
}

function iter(source: Value, sentinel: Optional): Outcome {
  if (sentinel !== undefined) {
    if (!isCallable(source)) throw typeError("iter(v, w): v must be callable");
    return lazy(CALLABLE_ITERATOR, untilSentinel(source, sentinel), [source, sentinel]);
  }
  const custom = callSpecial(source, "__iter__");
  return custom === undefined
    ? iterate(source)
    : after(custom, (iterator) => (asIterator(iterator), iterator));
}

function next(iterator: Value, fallback: Optional): Outcome {
  if (fallback !== undefined)
    return after(asIterator(iterator).next(), (item) => (item === DONE ? fallback : item));
  if (iterator instanceof Iter) return itemOrStop(iterator, iterator.next());
  const item = callSpecial(iterator, "__next__");
  if (item === undefined) throw typeError(`'${typeName(iterator)}' object is not an iterator`);
  return item;
}

function enumerate(iterable: Value, start: Optional): Outcome {
  const first = start === undefined ? 0 : expectWhole(start, "enumerate");
  return after(
    iterate(expectIterable(iterable, "enumerate")),
    (source) => new Enumerate(source, first),
  );
}

function* zip(strict: Optional, iterables: Value[]): Steps {
  iterables.forEach((iterable, index) => {
    if (isIterable(iterable)) return;
    const type = typeName(iterable);
    throw typeError(
      `'${type}' object is not iterable`,
      `zip: argument #${index + 1} is not iterable: ${type}`,
    );
  });
  return new Rows(ZIP, yield* iterators(iterables), undefined, flag(strict));
}

function listed(iterator: Outcome): Outcome {
  return after(after(iterator, toArray), (items) => new List(items));
}

const ENUMERATE_DOC = "Each item with its number, as pairs.";
const ZIP_DOC = "Tuples of one item from each iterable, until the shortest ends.";

export const ITERATION_BUILTINS = [
  builtin("enumerate(iterable, start=0)", ENUMERATE_DOC, enumerate, "python"),
  builtin(
    "enumerate(iterable, start=0, /)",
    ENUMERATE_DOC,
    (iterable: Value, start: Optional) => listed(enumerate(iterable, start)),
    "starlark",
  ),
  builtin("zip(*iterables, strict=False)", ZIP_DOC, zip, "python"),
  builtin(
    "zip(*iterables)",
    ZIP_DOC,
    (iterables: Value[]) => listed(run(zip(false, iterables), [iterables])),
    "starlark",
  ),
  builtin("reversed(sequence, /)", "The items from last to first.", reversed, "python"),
  builtin(
    "reversed(iterable, /)",
    "A new list of the items from last to first.",
    (iterable: Value) => after(itemsOf(iterable, "reversed"), (items) => new List(items.reverse())),
    "starlark",
  ),
  builtin(
    "map(function, iterable, /, *iterables)",
    "The function's result for each item.",
    function* (combiner: Value, first: Value, others: Value[]) {
      return new Rows(MAP, yield* iterators([first, ...others]), combiner);
    },
    "python",
  ),
  builtin(
    "filter(function, iterable, /)",
    "The items for which the function, or with None the item itself, is true.",
    (test: Value, iterable: Value) =>
      after(iterate(iterable), (source) =>
        Object.assign(lazy(FILTER, filtered(test, source), [test, source]), { sources: [source] }),
      ),
    "python",
  ),
  builtin(
    "iter(iterable, sentinel=..., /)",
    "An iterator over the items, or over a function's results up to the sentinel.",
    iter,
    "python",
  ),
  builtin(
    "next(iterator, default=..., /)",
    "The iterator's next item, or the default at its end.",
    next,
    "python",
  ),
];
