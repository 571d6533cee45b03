/** The `class` statement and `super()`, for emitted code. */
import { Super } from "./attributes";
import { defineClass } from "./classes";
import { Dict } from "./dict";
import { typeError } from "./errors";
import { Cell, type ScriptFunction } from "./functions";
import { Type, typeOf, type Value } from "./object";
import { after, type Outcome } from "./suspend";

export function namespaceOf(
  { code }: ScriptFunction,
  names: readonly string[],
  values: readonly (Value | undefined)[],
  annotations: Dict | undefined,
): Dict {
  const namespace = Dict.from([
    ["__module__", code.source.moduleName],
    ["__qualname__", code.qualifiedName],
    ["__doc__", code.doc ?? null],
  ]);
  if (annotations) namespace.set("__annotations__", annotations);
  values.forEach((value, index) => value !== undefined && namespace.set(names[index]!, value));
  return namespace;
}

export function buildClass(body: ScriptFunction, bases: Value[], keywords: Dict): Outcome {
  const cell = new Cell(undefined);
  return after(body.entry(body as never, cell), (namespace) =>
    defineClass(body.name, bases, namespace as Dict, keywords, (type) => (cell.value = type)),
  );
}

export function makeSuper(owner: Value | undefined, receiver: Value | undefined): Super {
  if (!(owner instanceof Type) || !owner.base || receiver === undefined) {
    throw typeError("super() needs a class and an instance: call it in a method");
  }
  const related =
    typeOf(receiver).isSubtypeOf(owner) ||
    (receiver instanceof Type && receiver.isSubtypeOf(owner));
  if (!related) throw typeError("super(type, obj): obj must be an instance or subtype of type");
  return new Super(owner, receiver);
}
