/** `type`, as what makes classes and as the base of a metaclass. */
import * as rt from "../runtime";
import { Dict, TYPE, Tuple, Type, builtin, typeError } from "../runtime";
import type { Outcome, Value } from "../runtime";
import { metaclassFor } from "../runtime/ancestry";
import { defineNative } from "./object-protocol";

function newClass(
  wanted: Value,
  title: Value,
  bases: Value,
  namespace: Value,
  keywords: Dict,
): Outcome {
  if (!(wanted instanceof Type) || !wanted.isSubtypeOf(TYPE))
    throw typeError("type.__new__ needs a subclass of type");
  const name = rt.unboxed(title);
  if (typeof name !== "string" || !(bases instanceof Tuple) || !(namespace instanceof Dict))
    throw typeError("type() takes a value, or a name, a tuple of bases and a dict");
  const meta = metaclassFor(wanted, bases.items);
  const create = meta.lookup("__new__")!;
  if (meta !== wanted && create !== TYPE.lookup("__new__"))
    return rt.callWithKeywords(create, [meta, name, bases, namespace], keywords);
  return rt.defineClass(meta, name, bases.items, namespace, keywords);
}

function typeCall(name: Value, bases?: Value, namespace: Value = null): Outcome {
  if (bases === undefined) return rt.typeOf(name);
  const meta = bases instanceof Tuple ? metaclassFor(TYPE, bases.items) : TYPE;
  if (meta === TYPE) return newClass(TYPE, name, bases, namespace, new Dict());
  return rt.call(meta, [name, bases, namespace]);
}

rt.defineConstructor(
  TYPE,
  builtin(
    "type(value, bases=None, dict=None, /)",
    "The value's class; with three arguments, a new class.",
    typeCall,
    "python",
  ),
);

TYPE.allocate = ({ name }) => {
  throw typeError(`object.__new__(${name}) is not safe, use type.__new__()`);
};

rt.defineStatics(TYPE, [
  builtin("__new__(cls, name, bases, dict, /, **kwargs)", "A new class.", newClass, "python"),
]);

defineNative(
  [TYPE],
  [
    builtin("__init__(*args, **kwargs)", "Does nothing.", () => null),
    builtin(
      "__call__(*args, **kwargs)",
      "Makes an instance.",
      (type: Type, args: Value[], kwargs: Dict) =>
        rt.construct(
          type,
          [...args, ...kwargs.values()],
          kwargs.size > 0 ? (kwargs.keys() as string[]) : undefined,
        ),
    ),
    builtin("__instancecheck__(value, /)", "The default isinstance.", (type: Type, value: Value) =>
      rt.typeOf(value).isSubtypeOf(type),
    ),
    builtin("__subclasscheck__(cls, /)", "The default issubclass.", (type: Type, other: Value) =>
      rt.derivesFrom(other, type),
    ),
  ],
);

TYPE.implicit!.set(
  "__prepare__",
  new rt.StaticMethod(
    builtin("__prepare__(*args, **kwargs)", "An empty namespace.", () => new Dict()),
  ),
);
