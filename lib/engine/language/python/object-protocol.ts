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

export function defineNative(types: readonly Type[], methods: readonly Builtin[]): void {
  for (const type of types) {
    const members = (type.implicit ??= new Map<string, Value>());
    for (const method of methods) members.set(method.name, rt.asMethod(type, method));
  }
}

function attributeName(given: Value): string {
  const name = rt.unboxed(given);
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
    builtin("__repr__()", "The default repr.", (self: Value) =>
      self instanceof rt.Obj ? rt.objectRepr(self) : rt.repr(self),
    ),
    builtin("__str__()", "The default str.", rt.repr),
    builtin("__format__(spec, /)", "The default format.", (self: Value, spec: Value) => {
      if (spec === "") return rt.str(self);
      throw typeError(`unsupported format string passed to ${rt.typeName(self)}.__format__`);
    }),
    builtin(
      "__eq__(other, /)",
      "The default ==.",
      (a: Value, b: Value) => a === b || rt.NOT_IMPLEMENTED,
    ),
    builtin("__ne__(other, /)", "The opposite of ==.", (a: Value, b: Value) =>
      after(rt.equals(a, b), (same) => !same),
    ),
    builtin("__hash__()", "The default hash.", (self: Value) =>
      self instanceof rt.Obj ? rt.identityOf(self) : rt.hash(self),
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

const NUMBERS = [rt.INT, rt.FLOAT];
const BINARY = [BYTES, rt.BYTEARRAY];
const SETS = [SET, FROZENSET];
const SEQUENCES = [STR, ...BINARY, LIST, TUPLE];
const COLLECTIONS = [...SEQUENCES, RANGE, DICT, ...SETS];

defineNative(
  [...NUMBERS, ...COLLECTIONS, rt.TYPE, rt.EXCEPTIONS.BaseException],
  [builtin("__repr__()", "Its repr.", plainRepr)],
);
defineNative([STR], [builtin("__str__()", "The text itself.", (self: string) => self)]);
defineNative(
  [...NUMBERS, STR, BYTES, TUPLE, RANGE, FROZENSET],
  [builtin("__hash__()", "Its hash.", (self: Value) => rt.nativeHash(self))],
);
for (const type of [LIST, DICT, SET]) type.implicit!.set("__hash__", null);

/** The types that a value of this one can be equal to. */
function comparableWith(type: Type): readonly Type[] {
  if (type === rt.FLOAT) return NUMBERS;
  return [BINARY, SETS].find((kinds) => kinds.includes(type)) ?? [type];
}

for (const type of [...NUMBERS, ...COLLECTIONS]) {
  const equality =
    (wanted: boolean) =>
    (a: Value, b: Value): Outcome =>
      comparableWith(type).some((kind) => rt.typeOf(b).isSubtypeOf(kind))
        ? after(rt.nativeEquals(a, b), (same) => same === wanted)
        : rt.NOT_IMPLEMENTED;
  defineNative(
    [type],
    [
      builtin("__eq__(other, /)", "Its ==.", equality(true)),
      builtin("__ne__(other, /)", "Its !=.", equality(false)),
    ],
  );
}

defineNative(COLLECTIONS, [
  builtin("__len__()", "The number of items.", (self: Value) => rt.nativeLength(self)!),
  builtin("__iter__()", "An iterator over the items.", (self: Value) => rt.nativeIterator(self)!),
  builtin("__contains__(item, /)", "Whether it has the item.", rt.nativeContains),
]);
defineNative(
  [...SEQUENCES, RANGE, DICT],
  [builtin("__getitem__(key, /)", "An item.", rt.nativeGetItem)],
);
defineNative(
  [LIST, DICT],
  [
    builtin("__setitem__(key, value, /)", "Sets an item.", rt.nativeSetItem),
    builtin("__delitem__(key, /)", "Deletes an item.", rt.nativeDeleteItem),
  ],
);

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
  const method = (a: Value, b: Value): Outcome => {
    const isForInts = rt.isInt(a) && rt.asInt(b) === undefined;
    return (isForInts ? undefined : apply(a, b)) ?? rt.NOT_IMPLEMENTED;
  };
  defineNative(
    [rt.INT, ...types],
    [builtin(`${name}(other, /)`, "The operator, as a method.", method)],
  );
}

for (const [name, apply] of rt.nativeOperators()) {
  const types = OPERANDS[name];
  if (!types) continue;
  defineOperator(types, `__${name}__`, apply);
  // A sequence has no `__radd__`.
  const reflecting = types.filter((type) => name !== "add" || type === rt.FLOAT);
  defineOperator(reflecting, `__r${name}__`, (a, b) => apply(b, a));
}
for (const [symbol, [name]] of Object.entries(rt.ORDERING_METHODS)) {
  defineOperator([rt.FLOAT, ...SEQUENCES, ...SETS], name, (a, b) =>
    rt.nativeCompare(symbol as rt.Ordering, a, b),
  );
}

defineNative(NUMBERS, [
  builtin("__neg__()", "Its negative.", (self: Value) => rt.unary("-", self)),
  builtin("__pos__()", "Itself.", (self: Value) => self),
  builtin("__abs__()", "Itself, without its sign.", (self: Value) =>
    self instanceof rt.Float
      ? new rt.Float(Math.abs(self.value))
      : rt.unary((self as rt.Int) < 0 ? "-" : "+", self),
  ),
  builtin("__bool__()", "Whether it is not zero.", rt.truth),
  builtin("__int__()", "As an int.", (self: Value) => rt.call(rt.INT, [self])),
  builtin("__float__()", "As a float.", (self: Value) => rt.call(rt.FLOAT, [self])),
]);
defineNative(
  [rt.INT],
  [
    builtin("__index__()", "Itself.", (self: Value) => self),
    builtin("__invert__()", "Its bits, inverted.", (self: Value) => rt.unary("~", self)),
  ],
);

OBJECT.allocate = (type) => new rt.Instance(type);
DICT.allocate = (type) => new rt.Dict(type);
LIST.allocate = (type) => new rt.List([], type);
SET.allocate = (type) => new rt.SetValue(type);
rt.BYTEARRAY.allocate = (type) => new rt.ByteArray(new Uint8Array(), type);

function allocate(type: Value): Obj {
  if (!(type instanceof rt.Type) || !type.allocate)
    throw typeError("object.__new__ needs a class that a script defined");
  return rt.allocate(type);
}

OBJECT.implicit!.set(
  "__new__",
  new rt.StaticMethod(builtin("__new__(cls, /, *args, **kwargs)", "An empty instance.", allocate)),
)
  .set(
    "__subclasshook__",
    new rt.ClassMethod(
      builtin("__subclasshook__(cls, other, /)", "Has no opinion.", () => rt.NOT_IMPLEMENTED),
    ),
  )
  .set(
    "__init_subclass__",
    new rt.ClassMethod(builtin("__init_subclass__(cls, /)", "Does nothing.", () => null)),
  );

/** An immutable type's subclass gets its content in `__new__`, from what the type itself would make. */
function defineImmutable<T extends Value>(base: Type, wrap: (type: Type, made: T) => Obj): void {
  const create = (type: Value, args: Value[], kwargs: Dict): Outcome => {
    if (!(type instanceof rt.Type) || !type.isSubtypeOf(base) || !type.allocate)
      throw typeError(`${base.name}.__new__ needs a subclass of ${base.name}`);
    rt.charge(96);
    const made = rt.callWithKeywords(base, args, kwargs);
    return type === base ? made : after(made, (content) => wrap(type, content as T));
  };
  base.allocate = ({ name }) => {
    throw typeError(`object.__new__(${name}) is not safe, use ${base.name}.__new__()`);
  };
  rt.defineStatics(base, [
    builtin("__new__(cls, /, *args, **kwargs)", "An instance of a subclass.", create, "python"),
  ]);
}

for (const base of [STR, ...NUMBERS])
  defineImmutable<rt.Boxed["value"]>(base, (type, made) => new rt.Boxed(type, made));
defineImmutable<rt.Bytes>(BYTES, (type, { data }) => new rt.Bytes(data, type));
defineImmutable<rt.Tuple>(TUPLE, (type, { items }) => new rt.Tuple(items, type));
defineImmutable<rt.SetValue>(FROZENSET, (type, made) => rt.SetValue.from(made.keys(), type));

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
defineFilling<rt.ByteArray>(rt.BYTEARRAY, (self, made) => (self.data = made.data));
defineFilling<rt.List>(LIST, (self, made) => {
  self.checkMutable("assign to");
  self.items = made.items;
});
