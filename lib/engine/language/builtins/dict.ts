import {
  DICT,
  Dict,
  List,
  NOT_IMPLEMENTED,
  Obj,
  SequenceIter,
  SetValue,
  TableIter,
  Tuple,
  Type,
  after,
  binary,
  builtin,
  call,
  charge,
  compare,
  contains,
  defineConstructor,
  defineMethods,
  defineStatics,
  equals,
  error,
  forEach,
  getItem,
  guardNesting,
  hold,
  isIterable,
  isPython,
  keyError,
  repr,
  run,
  sameOrEqual,
  toArray,
  tryAttribute,
  typeError,
  typeName,
  valueError,
  wait,
} from "../runtime";
import type { Outcome, Steps, Value } from "../runtime";
import { expectIterable, type Optional } from "./arguments";

function addPair(dict: Dict, pair: Value, index: number): Outcome<void> {
  const element = `dictionary update sequence element #${index}`;
  if (!(pair instanceof Tuple) && !isIterable(pair)) {
    throw typeError(
      `cannot convert ${element} to a sequence`,
      `${element} is not iterable (${typeName(pair)})`,
    );
  }
  return after(pair instanceof Tuple ? pair.items : toArray(pair), (items) => {
    if (items.length === 2) return dict.set(items[0]!, items[1]!);
    throw valueError(
      `${element} has length ${items.length}; 2 is required`,
      `${element} has length ${items.length}, want 2`,
    );
  });
}

function* addAll(dict: Dict, source: Value, caller: string): Steps {
  const keys = isPython() ? yield* wait(tryAttribute(source, "keys")) : undefined;
  if (keys === undefined) {
    let index = 0;
    yield forEach(expectIterable(source, caller), (pair) => addPair(dict, pair, index++));
  } else {
    for (const key of hold(yield* wait(toArray(yield call(keys, [])))))
      dict.set(key, yield getItem(source, key));
  }
  return dict;
}

function update(dict: Dict, source: Optional, named: Dict, caller: string): Outcome<Dict> {
  if (source instanceof Dict) dict.update(source);
  else if (source !== undefined)
    return after(run(addAll(dict, source, caller), [dict, source, named]), () =>
      update(dict, undefined, named, caller),
    );
  return named.size === 0 ? dict : dict.update(named);
}

function pop(dict: Dict, key: Value, fallback: Optional): Value {
  const value = dict.delete(key);
  if (value !== undefined) return value;
  if (fallback !== undefined) return fallback;
  throw isPython() ? keyError(key) : error("KeyError", "pop: missing key");
}

function popItem(dict: Dict): Tuple {
  if (dict.size === 0)
    throw error("KeyError", "popitem(): dictionary is empty", "popitem: empty dict");
  const position = isPython() ? dict.lastPosition() : dict.firstPosition();
  const pair = new Tuple([dict.keyAt[position]!, dict.valueAt[position]!]);
  dict.removeAt(position);
  return pair;
}

function get(dict: Dict, key: Value, fallback: Value = null): Value {
  const value = dict.get(key);
  return value === undefined ? fallback : value;
}

function setDefault(dict: Dict, key: Value, fallback: Value = null): Value {
  const value = dict.get(key);
  if (value !== undefined) return value;
  dict.set(key, fallback);
  return fallback;
}

function fromKeys(iterable: Value, value: Value = null): Outcome {
  const dict = new Dict();
  return after(
    forEach(iterable, (key) => dict.set(key, value), dict),
    () => dict,
  );
}

type Part = "keys" | "values" | "items";

function partOf(dict: Dict, part: Part): Value[] {
  if (part !== "items") return dict[part]();
  charge(72 * dict.size);
  return dict.entries().map((pair) => new Tuple(pair));
}

/** What Python's `keys()`, `values()` and `items()` give. It follows changes to the dict. */
class DictView extends Obj {
  constructor(
    type: Type,
    readonly dict: Dict,
    readonly part: Part,
  ) {
    super(type);
  }
}

function viewContains({ dict, part }: DictView, item: Value): Outcome {
  if (part === "keys") return dict.has(item);
  if (part === "values") return contains(new List(dict.values()), item);
  const value =
    item instanceof Tuple && item.items.length === 2 ? dict.get(item.items[0]!) : undefined;
  return value !== undefined && sameOrEqual(value, (item as Tuple).items[1]!);
}

function asSets(
  view: DictView,
  other: Value,
  combine: (ours: SetValue, theirs: SetValue) => Outcome,
): Outcome {
  return after(toArray(other), (items) =>
    combine(SetValue.from(partOf(view.dict, view.part)), SetValue.from(items)),
  );
}

function defineSetOperators(type: Type): void {
  for (const [name, symbol] of [
    ["and", "&"],
    ["or", "|"],
    ["sub", "-"],
    ["xor", "^"],
  ] as const) {
    defineMethods(type, [
      builtin(`__${name}__(other, /)`, "", (view: DictView, other: Value) =>
        asSets(view, other, (a, b) => binary(symbol, a, b)),
      ),
      builtin(`__r${name}__(other, /)`, "", (view: DictView, other: Value) =>
        asSets(view, other, (a, b) => binary(symbol, b, a)),
      ),
    ]);
  }
  for (const [name, symbol] of [
    ["eq", "=="],
    ["lt", "<"],
    ["le", "<="],
    ["gt", ">"],
    ["ge", ">="],
  ] as const) {
    const holds = (view: DictView, other: Value): Outcome => {
      if (
        symbol === "==" &&
        other instanceof DictView &&
        view.part === "items" &&
        other.part === "items"
      ) {
        return equals(view.dict.copy(), other.dict.copy());
      }
      if (!(other instanceof SetValue || (other instanceof DictView && other.part !== "values")))
        return NOT_IMPLEMENTED;
      if (symbol === "==") return asSets(view, other, equals);
      // Values need not be hashable, so items are looked up in the larger side.
      const [small, large] = symbol.startsWith("<") ? [view, other] : [other, view];
      const absent = forEach(small, (item) =>
        after(contains(large, item), (found) => (found ? undefined : true)),
      );
      return after(absent, (any) => !any && compare(symbol, sizeOf(view), sizeOf(other)));
    };
    defineMethods(type, [builtin(`__${name}__(other, /)`, "", holds)]);
  }
  defineMethods(type, [
    builtin(
      "isdisjoint(other, /)",
      "Whether they have nothing in common.",
      (view: DictView, other: Value) =>
        asSets(view, other, (ours, theirs) => !theirs.keys().some((item) => ours.has(item))),
    ),
  ]);
}

function sizeOf(collection: DictView | SetValue): number {
  return collection instanceof DictView ? collection.dict.size : collection.size;
}

function definePart(part: Part, doc: string): void {
  const type = new Type(`dict_${part}`);
  defineMethods(type, [
    builtin("__iter__()", "", ({ dict }: DictView) => new TableIter(dict, part)),
    builtin(
      "__reversed__()",
      "",
      ({ dict }: DictView) => new SequenceIter({ items: partOf(dict, part).reverse() }),
    ),
    builtin("__len__()", "", sizeOf),
    builtin("__contains__(item, /)", "", viewContains),
    builtin("__repr__()", "", ({ dict }: DictView) =>
      after(guardNesting(repr, new List(partOf(dict, part))), (items) => `${type.name}(${items})`),
    ),
  ]);
  if (part !== "values") defineSetOperators(type);
  defineMethods(DICT, [
    builtin(
      `${part}()`,
      `A new list of ${doc}.`,
      (dict: Dict) => new List(partOf(dict, part)),
      "starlark",
    ),
    builtin(
      `${part}()`,
      `A live view of ${doc}.`,
      (dict: Dict) => new DictView(type, dict, part),
      "python",
    ),
  ]);
}

defineConstructor(
  DICT,
  builtin(
    "dict(pairs=(), /, **kwargs)",
    "A new dict from a dict or pairs, and keywords.",
    (source: Optional, named: Dict) =>
      source === undefined ? named : update(new Dict(), source, named, "dict"),
  ),
);

defineMethods(DICT, [
  builtin("get(key, default=None, /)", "The value for a key, or the default.", get),
  builtin(
    "setdefault(key, default=None, /)",
    "The value for a key, which is first set to the default if absent.",
    setDefault,
  ),
  builtin("pop(key, default=..., /)", "Removes a key and returns its value, or the default.", pop),
  builtin("popitem()", "Removes and returns the first pair.", popItem, "starlark"),
  builtin("popitem()", "Removes and returns the last pair.", popItem, "python"),
  builtin(
    "update(pairs=(), /, **kwargs)",
    "Sets keys from a dict or pairs, and keywords.",
    (dict: Dict, source: Optional, named: Dict) =>
      after(update(dict, source, named, "update"), () => null),
  ),
  builtin("clear()", "Removes every key.", (dict: Dict) => {
    dict.clear();
    return null;
  }),
  builtin("copy()", "A shallow copy.", (dict: Dict) => dict.copy(), "python"),
]);

definePart("keys", "the keys");
definePart("values", "the values");
definePart("items", "the (key, value) pairs");

defineStatics(DICT, [
  builtin(
    "fromkeys(iterable, value=None, /)",
    "A dict with these keys, all set to one value.",
    fromKeys,
    "python",
  ),
]);
