/** The builtins that make one value from many. */
import {
  Bytes,
  Float,
  List,
  PENDING,
  Tuple,
  add,
  after,
  builtin,
  call,
  compare,
  forEach,
  isIterable,
  later,
  length,
  truth,
  typeError,
  typeName,
  valueError,
  wait,
} from "../runtime";
import type { Builtin, Outcome, Steps, Value } from "../runtime";
import { expectIterable, itemsOf, type Optional } from "./arguments";
import { expectKeyFunction, sortItems } from "./sort";

/** Whether any item's truth is `wanted`. */
function anyIs(wanted: boolean, iterable: Value, caller: string): Outcome<boolean> {
  const stop = (isTrue: boolean): true | undefined => isTrue === wanted || undefined;
  return after(
    forEach(expectIterable(iterable, caller), (item) => after(truth(item), stop)),
    Boolean,
  );
}

function sum(iterable: Value, start: Value = 0): Outcome {
  if (typeof start === "string")
    throw typeError("sum() can't sum strings [use ''.join(seq) instead]");
  if (start instanceof Bytes) throw typeError("sum() can't sum bytes [use b''.join(seq) instead]");
  const running: { total: Value } = { total: start };
  const keep = (total: Value): void => void (running.total = total);
  const addItem = (item: Value): Outcome<void> => {
    const { total } = running;
    if (typeof total === "number" && typeof item === "number" && Number.isSafeInteger(total + item))
      return keep(total + item);
    if (total instanceof Float && item instanceof Float)
      return keep(new Float(total.value + item.value));
    return after(add(total, item), keep);
  };
  return after(forEach(iterable, addItem, running), () => running.total);
}

/** The best item so far, for `min` and `max`. */
class Contest {
  best: Optional;
  private bestKey: Value = null;

  constructor(
    private readonly beats: "<" | ">",
    private readonly keyOf: Optional,
  ) {}

  enter(item: Value): Outcome<void> {
    const key = this.keyOf === undefined ? item : call(this.keyOf, [item]);
    return key === PENDING
      ? later((late: Value) => this.judge(item, late), item)
      : this.judge(item, key);
  }

  private judge(item: Value, key: Value): Outcome<void> {
    const wins = this.best === undefined || compare(this.beats, key, this.bestKey);
    if (wins === PENDING)
      return later((late: boolean) => (late ? this.crown(item, key) : undefined), [item, key]);
    if (wins) this.crown(item, key);
  }

  private crown(item: Value, key: Value): undefined {
    this.best = item;
    this.bestKey = key;
  }
}

function extreme(name: "min" | "max", args: Value[], key: Optional, fallback: Optional): Outcome {
  if (args.length === 0) {
    throw typeError(
      `${name} expected at least 1 argument, got 0`,
      `${name} requires at least one positional argument`,
    );
  }
  if (args.length > 1 && fallback !== undefined) {
    throw typeError(`Cannot specify a default for ${name}() with multiple positional arguments`);
  }
  const [first, second] = args;
  if (
    args.length === 2 &&
    key === undefined &&
    typeof first === "number" &&
    typeof second === "number"
  ) {
    return Math[name](first, second);
  }
  const items = args.length === 1 ? first! : new Tuple(args);
  if (!isIterable(items)) {
    throw typeError(
      `'${typeName(items)}' object is not iterable`,
      `${name}: ${typeName(items)} value is not iterable`,
    );
  }
  const contest = new Contest(name === "min" ? "<" : ">", expectKeyFunction(key, name));
  return after(
    forEach(items, (item) => contest.enter(item), contest),
    () => {
      const best = contest.best === undefined ? fallback : contest.best;
      if (best !== undefined) return best;
      throw valueError(
        `${name}() arg is an empty sequence`,
        `${name}: argument is an empty sequence`,
      );
    },
  );
}

function extremes(name: "min" | "max", doc: string): Builtin[] {
  return [
    builtin(
      `${name}(*args, key=None)`,
      doc,
      (key: Optional, args: Value[]) => extreme(name, args, key, undefined),
      "starlark",
    ),
    builtin(
      `${name}(*args, key=None, default=...)`,
      doc,
      (key: Optional, fallback: Optional, args: Value[]) => extreme(name, args, key, fallback),
      "python",
    ),
  ];
}

function* sorted(iterable: Value, key: Optional, reverse: Optional): Steps {
  const items = yield* wait(itemsOf(iterable, "sorted: for parameter iterable"));
  return new List(yield* sortItems(items, key, reverse, "sorted"));
}

const SORTED_DOC = "A new list of the items in order. Equal items keep their order.";

export const AGGREGATE_BUILTINS = [
  builtin("len(x, /)", "How many items or characters a value has.", length),
  builtin("any(iterable, /)", "Whether some item is true.", (iterable: Value) =>
    anyIs(true, iterable, "any"),
  ),
  builtin("all(iterable, /)", "Whether every item is true.", (iterable: Value) =>
    after(anyIs(false, iterable, "all"), (any) => !any),
  ),
  builtin("sum(iterable, /, start=0)", "The items added to start.", sum, "python"),
  ...extremes("min", "The least of the arguments, or of one iterable's items."),
  ...extremes("max", "The greatest of the arguments, or of one iterable's items."),
  builtin("sorted(iterable, key=None, reverse=False)", SORTED_DOC, sorted, "starlark"),
  builtin("sorted(iterable, /, *, key=None, reverse=False)", SORTED_DOC, sorted, "python"),
];
