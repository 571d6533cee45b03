/** What a Python script can learn about classes, functions and modules. */
import * as rt from "../runtime";
import {
  BUILTIN,
  FUNCTION,
  METHOD,
  MODULE,
  NONE,
  OBJECT,
  TYPE,
  Dict,
  List,
  Tuple,
  Type,
  builtin,
} from "../runtime";
import type {
  BoundMethod,
  Builtin,
  Implementation,
  Module,
  ScriptFunction,
  Value,
} from "../runtime";

function defineReadable(type: Type, getters: Record<string, Implementation>): void {
  const declared = Object.entries(getters).map(([name, get]) =>
    builtin(`${name}()`, `Its ${name}.`, get, "python"),
  );
  rt.defineProperties(type, declared);
}

function ownDict(self: Value): Dict {
  if (rt.takesAttributes(self)) return rt.ownAttributes(self);
  throw rt.error("AttributeError", `'${rt.typeName(self)}' object has no attribute '__dict__'`);
}

/** A copy. A native type's raw methods trust their receiver, so only the checked ones are given. */
function classDict(type: Type): Dict {
  if (type.scripted) return Dict.from(type.members.python);
  return Dict.from(
    [...type.members.python.keys()]
      .filter((name) => name !== "__dict__")
      .map((name) => [name, rt.finish(rt.getAttribute(type, name))]),
  );
}

defineReadable(OBJECT, { __class__: rt.typeOf, __dict__: ownDict });

defineReadable(TYPE, {
  __class__: rt.typeOf,
  __name__: (type: Type) => (type.scripted && type.members.python.get("__name__")) || type.name,
  __qualname__: (type: Type) =>
    (type.scripted && type.members.python.get("__qualname__")) || type.name,
  __module__: (type: Type) => type.module ?? "builtins",
  __doc__: (type: Type) => type.doc ?? null,
  __dict__: classDict,
  __mro__: (type: Type) => new Tuple(type.mro),
  __bases__: (type: Type) => new Tuple(type.bases),
  __base__: (type: Type) => type.base ?? null,
});

const SIMPLE_TYPES = new Map<string, Value>([
  ["None", null],
  ...[rt.INT, rt.FLOAT, rt.BOOL, rt.STR, rt.BYTES, rt.LIST, rt.TUPLE, rt.DICT, rt.SET].map(
    (type) => [type.name, type] as const,
  ),
]);

function annotationsOf({ code }: ScriptFunction): Dict {
  return Dict.from(
    code.annotations.map(([name, text]) => [
      name,
      SIMPLE_TYPES.has(text) ? SIMPLE_TYPES.get(text)! : text,
    ]),
  );
}

function defaultsOf({ defaults, signature }: ScriptFunction): Value {
  const given = defaults.slice(0, signature.positional).filter((value) => value !== undefined);
  return given.length > 0 ? new Tuple(given) : null;
}

defineReadable(FUNCTION, {
  __name__: (self: ScriptFunction) => self.name,
  __qualname__: (self: ScriptFunction) => self.code.qualifiedName,
  __module__: (self: ScriptFunction) => self.code.source.moduleName,
  __doc__: (self: ScriptFunction) => self.code.doc ?? null,
  __annotations__: annotationsOf,
  __defaults__: defaultsOf,
});
defineReadable(BUILTIN, {
  __name__: (self: Builtin) => self.name,
  __qualname__: (self: Builtin) => self.name,
  __doc__: (self: Builtin) => self.doc,
});
defineReadable(METHOD, { __self__: (self: BoundMethod) => self.receiver });
defineReadable(MODULE, {
  __name__: (self: Module) => self.name,
  __doc__: (self: Module) => self.doc,
});

/** `int | None`. It is a tuple, which is what `isinstance` takes. */
const UNION = new Type("UnionType", { module: "types" });

function alternatives(value: Value): readonly Value[] | undefined {
  if (value === null) return [NONE];
  return value instanceof Type
    ? [value]
    : rt.typeOf(value) === UNION
      ? (value as Tuple).items
      : undefined;
}

function unite(a: Value, b: Value): Value {
  const [left, right] = [alternatives(a), alternatives(b)];
  return left && right ? new Tuple([...new Set([...left, ...right])], UNION) : rt.NOT_IMPLEMENTED;
}

function unionRepr({ items }: Tuple): string {
  return items.map((type) => (type === NONE ? "None" : rt.qualifiedName(type as Type))).join(" | ");
}

const UNITING = [
  builtin("__or__(other, /)", "Either type.", unite, "python"),
  builtin("__ror__(other, /)", "Either type.", (a: Value, b: Value) => unite(b, a), "python"),
];

rt.defineMethods(UNION, [...UNITING, builtin("__repr__()", "As written.", unionRepr)]);
defineReadable(UNION, { __args__: (self: Tuple) => new Tuple(self.items) });
rt.defineMethods(TYPE, [
  ...UNITING,
  builtin("mro()", "The class and its bases.", (type: Type) => new List([...type.mro]), "python"),
  builtin(
    "__subclasses__()",
    "Its direct subclasses.",
    (type: Type) => new List([...type.subclasses]),
    "python",
  ),
]);
