/**
 * The dunder methods of `object` and the core collections. Operators never call these; they are
 * for `super().__getitem__(key)`, `object.__setattr__(…)` and `hasattr(x, "__iter__")`.
 */
import * as rt from "../runtime";
import {
  BYTES,
  DICT,
  FROZENSET,
  LIST,
  OBJECT,
  RANGE,
  SET,
  STR,
  TUPLE,
  after,
  builtin,
  typeError,
} from "../runtime";
import type { Builtin, Dict, Obj, Outcome, Type, Value } from "../runtime";

function defineNative(types: readonly Type[], methods: readonly Builtin[]): void {
  for (const type of types) {
    const members = rt.NATIVE_DUNDERS.get(type) ?? new Map<string, Value>();
    for (const method of methods) members.set(method.name, rt.asMethod(type, method));
    rt.NATIVE_DUNDERS.set(type, members);
  }
}

function attributeName(name: Value): string {
  if (typeof name === "string") return name;
  throw typeError(`attribute name must be string, not '${rt.typeName(name)}'`);
}

function plainRepr(self: Value): Outcome {
  return self instanceof rt.Obj && !(self instanceof rt.Float)
    ? rt.nativeRepr(self)
    : rt.repr(self);
}

defineNative(
  [OBJECT],
  [
    builtin("__init__()", "Does nothing.", () => null),
    builtin("__repr__()", "The default repr.", plainRepr),
    builtin("__str__()", "The default str.", (self: Value) =>
      typeof self === "string" ? self : rt.repr(self),
    ),
    builtin("__eq__(other, /)", "The default ==.", rt.nativeEquals),
    builtin("__ne__(other, /)", "The opposite of ==.", (a: Value, b: Value) =>
      after(rt.equals(a, b), (same) => !same),
    ),
    builtin("__hash__()", "The default hash.", (self: Value) =>
      self instanceof rt.Instance ? rt.identityOf(self) : rt.nativeHash(self),
    ),
    builtin(
      "__setattr__(name, value, /)",
      "Sets an attribute.",
      (self: Value, name: Value, value: Value) =>
        rt.nativeSetAttribute(self, attributeName(name), value),
    ),
    builtin("__delattr__(name, /)", "Deletes an attribute.", (self: Value, name: Value) =>
      rt.nativeDeleteAttribute(self, attributeName(name)),
    ),
  ],
);

defineNative(
  [STR, BYTES, LIST, TUPLE, RANGE, DICT, SET, FROZENSET],
  [
    builtin("__len__()", "The number of items.", (self: Value) => rt.nativeLength(self)!),
    builtin("__iter__()", "An iterator over the items.", (self: Value) => rt.nativeIterator(self)!),
    builtin("__contains__(item, /)", "Whether it has the item.", rt.nativeContains),
  ],
);
defineNative(
  [STR, BYTES, LIST, TUPLE, RANGE, DICT],
  [builtin("__getitem__(key, /)", "An item.", rt.nativeGetItem)],
);
defineNative(
  [LIST, DICT],
  [
    builtin("__setitem__(key, value, /)", "Sets an item.", rt.nativeSetItem),
    builtin("__delitem__(key, /)", "Deletes an item.", rt.nativeDeleteItem),
  ],
);

const SEQUENCES = [STR, BYTES, LIST, TUPLE];
const SETS = [SET, FROZENSET];
/** The types that have each operator, besides int. */
const OPERANDS: Record<string, readonly Type[]> = {
  add: [rt.FLOAT, ...SEQUENCES],
  mul: [rt.FLOAT, ...SEQUENCES],
  sub: [rt.FLOAT, ...SETS],
  truediv: [rt.FLOAT],
  floordiv: [rt.FLOAT],
  mod: [rt.FLOAT],
  pow: [rt.FLOAT],
  or: [DICT, ...SETS],
  and: SETS,
  xor: SETS,
  lshift: [],
  rshift: [],
};

function defineOperator(
  types: readonly Type[],
  name: string,
  apply: (a: Value, b: Value) => Outcome | undefined,
): void {
  const method = (a: Value, b: Value): Outcome => apply(a, b) ?? rt.NOT_IMPLEMENTED;
  defineNative(
    [rt.INT, ...types],
    [builtin(`${name}(other, /)`, "The operator, as a method.", method)],
  );
}

for (const [name, apply] of rt.nativeOperators()) {
  if (OPERANDS[name]) defineOperator(OPERANDS[name], `__${name}__`, apply);
}
for (const [symbol, [name]] of Object.entries(rt.ORDERING_METHODS)) {
  defineOperator([rt.FLOAT, ...SEQUENCES, ...SETS], name, (a, b) =>
    rt.nativeCompare(symbol as rt.Ordering, a, b),
  );
}

OBJECT.allocate = (type) => new rt.Instance(type);
DICT.allocate = (type) => new rt.Dict(type);
LIST.allocate = (type) => new rt.List([], type);
SET.allocate = (type) => new rt.SetValue(type);
TUPLE.allocate = (type) => new rt.Tuple([], type);

function allocate(type: Value): Obj {
  if (!(type instanceof rt.Type) || !type.allocate)
    throw typeError("object.__new__ needs a class that a script defined");
  rt.charge(96);
  return type.allocate(type);
}

rt.NATIVE_DUNDERS.get(OBJECT)!
  .set(
    "__new__",
    new rt.StaticMethod(
      builtin("__new__(cls, /, *args, **kwargs)", "An empty instance.", allocate),
    ),
  )
  .set(
    "__init_subclass__",
    new rt.ClassMethod(builtin("__init_subclass__(cls, /)", "Does nothing.", () => null)),
  );

function newTuple(type: Value, iterable: Value = rt.EMPTY_TUPLE): Outcome {
  if (!(type instanceof rt.Type) || !type.isSubtypeOf(TUPLE) || !type.allocate) {
    throw typeError("tuple.__new__ needs a subclass of tuple");
  }
  return after(rt.toArray(iterable), (items) => new rt.Tuple(items, type));
}

rt.defineStatics(TUPLE, [
  builtin("__new__(cls, iterable=(), /)", "A tuple of a subclass.", newTuple, "python"),
]);

/** A subclass's instance is filled with what the base class would have made. */
function defineFilling<T extends Obj>(type: Type, fill: (self: T, made: T) => unknown): void {
  const init = (self: T, args: Value[], kwargs: Dict): Outcome =>
    after(
      rt.callWithKeywords(type, args, kwargs),
      (made) => {
        fill(self, made as T);
        return null;
      },
      self,
    );
  rt.defineMethods(type, [builtin("__init__(*args, **kwargs)", "Fills it.", init, "python")]);
}

defineFilling<Dict>(DICT, (self, made) => self.update(made));
defineFilling<rt.SetValue>(SET, (self, made) => made.keys().forEach((item) => self.add(item)));
defineFilling<rt.List>(LIST, (self, made) => {
  self.checkMutable("assign to");
  self.items = made.items;
});
