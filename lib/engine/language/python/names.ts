/** The built-in names that come with Python's classes and exceptions. */
import * as rt from "../runtime";
import {
  CLASSMETHOD,
  PROPERTY,
  Property,
  STATICMETHOD,
  SUPER,
  builtin,
  defineConstructor,
} from "../runtime";
import type { Value } from "../runtime";
import { makeSuper } from "../runtime/class-statement";
import "./exceptions";
import "./metaclasses";
import "./object-protocol";
import "./reflection";

function property(getter: Value = null, setter: Value = null, deleter: Value = null): Property {
  return new Property(getter, setter, deleter);
}

defineConstructor(
  PROPERTY,
  builtin(
    "property(fget=None, fset=None, fdel=None, doc=None)",
    "An attribute computed by methods.",
    property,
    "python",
  ),
);
rt.defineMethods(PROPERTY, [
  builtin(
    "getter(method, /)",
    "A copy that reads with this method.",
    (self: Property, method: Value) => property(method, self.setter, self.deleter),
  ),
  builtin(
    "setter(method, /)",
    "A copy that assigns with this method.",
    (self: Property, method: Value) => property(self.getter, method, self.deleter),
  ),
  builtin(
    "deleter(method, /)",
    "A copy that deletes with this method.",
    (self: Property, method: Value) => property(self.getter, self.setter, method),
  ),
]);
rt.defineProperties(PROPERTY, [
  builtin("fget()", "The method that reads it.", (self: Property) => self.getter),
  builtin("fset()", "The method that assigns it.", (self: Property) => self.setter),
  builtin("fdel()", "The method that deletes it.", (self: Property) => self.deleter),
]);

for (const type of [STATICMETHOD, CLASSMETHOD])
  rt.defineProperties(type, [
    builtin("__func__()", "The function inside.", (self: rt.ClassMethod) => self.method),
  ]);

defineConstructor(
  STATICMETHOD,
  builtin(
    "staticmethod(function, /)",
    "A method that takes no instance.",
    (method: Value) => new rt.StaticMethod(method),
    "python",
  ),
);
defineConstructor(
  CLASSMETHOD,
  builtin(
    "classmethod(function, /)",
    "A method that takes the class.",
    (method: Value) => new rt.ClassMethod(method),
    "python",
  ),
);
defineConstructor(
  SUPER,
  builtin(
    "super(type=None, instance=None, /)",
    "Reaches the methods of the base class.",
    makeSuper,
    "python",
  ),
);

const TYPES = [
  rt.OBJECT,
  rt.TYPE,
  SUPER,
  PROPERTY,
  STATICMETHOD,
  CLASSMETHOD,
  ...Object.values(rt.EXCEPTIONS),
];

export const PYTHON_NAMES: ReadonlyMap<string, Value> = new Map<string, Value>([
  ...TYPES.map((type) => [type.name, type] as const),
  ["IOError", rt.EXCEPTIONS.OSError],
  ["NotImplemented", rt.NOT_IMPLEMENTED],
  ["Ellipsis", rt.ELLIPSIS],
]);
