import {
  FROZENSET,
  SET,
  SetValue,
  after,
  builtin,
  defineConstructor,
  defineMethods,
  error,
  forEach,
  hold,
  isIterable,
  isPython,
  keyError,
  shownOrder,
  typeError,
  usesHashOrder,
  typeName,
  wait,
} from "../runtime";
import type { Builtin, Outcome, Steps, Type, Value } from "../runtime";
import { expectIterable, type Optional } from "./arguments";

function collect(iterable: Optional, type: Type, caller: string): Outcome<SetValue> {
  const set = new SetValue(type);
  if (iterable === undefined) return set;
  return after(
    forEach(expectIterable(iterable, caller), (item) => set.add(item), set),
    () => set,
  );
}

function asSet(iterable: Value, caller: string): Outcome<SetValue> {
  return iterable instanceof SetValue ? iterable : collect(iterable, SET, caller);
}

function copyOf(set: SetValue): SetValue {
  return SetValue.from(set.keys(), set.type.isSubtypeOf(FROZENSET) ? FROZENSET : SET);
}

type Change = (target: SetValue, other: SetValue) => void;

const unite: Change = (target, other) => other.keys().forEach((item) => target.add(item));
const subtract: Change = (target, other) => other.keys().forEach((item) => target.delete(item));
const intersect: Change = (target, other) =>
  target.keys().forEach((item) => other.has(item) || target.delete(item));
const toggle: Change = (target, other) =>
  other.keys().forEach((item) => target.delete(item) || target.add(item));

function* applyEach(
  target: SetValue,
  others: Value[],
  change: Change,
  caller: string,
): Steps<SetValue> {
  for (const [index, other] of others.entries()) {
    if (!isIterable(other)) {
      const type = typeName(other);
      throw typeError(
        `'${type}' object is not iterable`,
        `${caller}: argument #${index + 1} is not iterable: ${type}`,
      );
    }
    change(target, yield* wait(asSet(other, caller)));
  }
  return target;
}

function combining(name: string, doc: string, change: Change): Builtin {
  return builtin(`${name}(*others)`, doc, function* (set: SetValue, others: Value[]) {
    return yield* applyEach(hold(copyOf(set)), others, change, name);
  });
}

function updating(name: string, doc: string, change: Change, only?: "python"): Builtin {
  function* update(set: SetValue, others: Value[]): Steps {
    yield* applyEach(set, others, change, name);
    return null;
  }
  return builtin(`${name}(*others)`, doc, update, only);
}

function relation(
  name: string,
  doc: string,
  holds: (set: SetValue, other: SetValue) => boolean,
  only?: "python",
): Builtin {
  const test = (set: SetValue, iterable: Value): Outcome =>
    after(asSet(iterable, name), (other) => holds(set, other));
  return builtin(`${name}(other, /)`, doc, test, only);
}

function pop(set: SetValue): Value {
  if (set.size === 0) throw error("KeyError", "pop from an empty set", "pop: empty set");
  const position = usesHashOrder(set) ? set.find(shownOrder(set)[0]!) : set.firstPosition();
  const item = set.keyAt[position]!;
  set.removeAt(position);
  return item;
}

function remove(set: SetValue, item: Value): null {
  if (set.delete(item)) return null;
  throw isPython() ? keyError(item) : error("KeyError", "remove: missing key");
}

for (const type of [SET, FROZENSET]) {
  const construct = (iterable: Optional): Outcome => collect(iterable, type, type.name);
  const doc = `A ${type.name} of an iterable's distinct items.`;
  defineConstructor(
    type,
    builtin(`${type.name}(iterable=(), /)`, doc, construct, type === SET ? undefined : "python"),
  );
  defineMethods(type, [
    combining("union", "The items of this and of the others.", unite),
    combining("intersection", "The items that are also in the others.", intersect),
    combining("difference", "The items that are not in the others.", subtract),
    combining(
      "symmetric_difference",
      "The items that are in this or the other, but not both.",
      toggle,
    ),
    relation("issubset", "Whether other has all its items.", (set, other) => set.isSubsetOf(other)),
    relation("issuperset", "Whether it has all of other's items.", (set, other) =>
      other.isSubsetOf(set),
    ),
    relation(
      "isdisjoint",
      "Whether they have nothing in common.",
      (set, other) => !other.keys().some((item) => set.has(item)),
      "python",
    ),
    builtin("copy()", "A shallow copy.", copyOf, "python"),
  ]);
}

defineMethods(SET, [
  builtin("add(item, /)", "Adds an item.", (set: SetValue, item: Value) => {
    set.add(item);
    return null;
  }),
  builtin("discard(item, /)", "Removes an item, if it is there.", (set: SetValue, item: Value) => {
    set.delete(item);
    return null;
  }),
  builtin("remove(item, /)", "Removes an item. Fails when it is not there.", remove),
  builtin("pop()", "Removes and returns the first item.", pop),
  builtin("clear()", "Removes every item.", (set: SetValue) => {
    if (set.size > 0) set.clear();
    return null;
  }),
  updating("update", "Adds the items of the others.", unite),
  updating(
    "intersection_update",
    "Keeps only the items that are also in the others.",
    intersect,
    "python",
  ),
  updating("difference_update", "Removes the items of the others.", subtract, "python"),
  updating(
    "symmetric_difference_update",
    "Keeps the items that are in this or the other, but not both.",
    toggle,
    "python",
  ),
]);
