/** Making classes and their instances. */
import { inherit } from "./ancestry";
import { call, callMember, callSpecial, withFirst } from "./call";
import { truth } from "./compare";
import type { Dict } from "./dict";
import { Exception, typeError } from "./errors";
import { ClassMethod, ScriptFunction, StaticMethod, type Cell } from "./functions";
import { unboxed } from "./instance";
import { toArray } from "./iterate";
import { charge, machine, tick } from "./machine";
import { guardNesting } from "./nesting";
import { OBJECT, Obj, TYPE, Type, typeName, typeOf, type Value } from "./object";
import { PENDING, after, finish, later, run, type Outcome, type Steps } from "./suspend";
import { Tuple } from "./values";

type Names = readonly string[] | undefined;

/** The nearest class that is not scripted. */
export function nativeBase(type: Type): Type {
  return type.scripted ? nativeBase(type.base!) : type;
}

/** `type(*args)`. */
export function instantiate(type: Type, args: readonly Value[], names: Names): Outcome {
  const custom = type.type === TYPE ? undefined : type.type.lookup("__call__");
  return custom === undefined
    ? construct(type, args, names)
    : callMember(custom, type, args, names);
}

/** An empty instance. As in CPython, only a class with `object`'s layout can be abstract. */
export function allocate(type: Type): Obj {
  if (type.isAbstract && type.allocate === OBJECT.allocate) {
    const missing = (finish(toArray(type.lookup("__abstractmethods__")!)) as string[]).filter(
      (name) => typeof name === "string",
    );
    const methods = `method${missing.length > 1 ? "s" : ""} ${missing.sort().join(", ")}`;
    throw typeError(`Can't instantiate abstract class ${type.name} with abstract ${methods}`);
  }
  charge(96);
  return type.allocate!(type);
}

/** What calling a class does unless its metaclass has another idea: `__new__`, then `__init__`. */
export function construct(type: Type, args: readonly Value[], names: Names): Outcome {
  const { constructors } = type;
  const native = machine.dialect.pythonSyntax ? constructors.python : constructors.starlark;
  if (native) return call(native, args, names);
  if (!type.allocate) throw typeError(`cannot create '${type.name}' instances`);
  const create = type.lookup("__new__");
  if (create === undefined) {
    const made = allocate(type);
    if (made instanceof Exception) made.args = args.slice(0, args.length - (names?.length ?? 0));
    return initialize(made, args, names);
  }
  return after(call(create, withFirst(type, args), names), (made) =>
    typeOf(made).isSubtypeOf(type) ? initialize(made, args, names, true) : made,
  );
}

function initialize(made: Value, args: readonly Value[], names: Names, created = false): Outcome {
  const init = typeOf(made).lookup("__init__");
  if (init === undefined) {
    if (created || args.length === 0) return made;
    throw typeError(`${typeName(made)}() takes no arguments`);
  }
  const result = callMember(init, made, args, names);
  if (result === null) return made;
  return after(
    result,
    (returned) => {
      if (returned === null) return made;
      throw typeError(`__init__() should return None, not '${typeName(returned)}'`);
    },
    made,
  );
}

/** The cell through which methods find their class. It travels in the namespace, by way of a metaclass. */
export class ClassCell extends Obj {
  constructor(readonly cell: Cell) {
    super(CELL);
  }
}

const CELL = new Type("cell");

/** Makes a class from its body's names, with no hooks run. */
function makeClass(meta: Type, name: string, bases: readonly Value[], namespace: Dict): Type {
  const { base, lineage } = inherit(name, bases);
  charge(1024 + 64 * namespace.size);
  const [doc, module] = [namespace.get("__doc__"), namespace.get("__module__")];
  const type = new Type(name, {
    base,
    lineage,
    doc: typeof doc === "string" ? doc : undefined,
    module: typeof module === "string" ? module : "__main__",
  });
  type.type = meta;
  type.scripted = true;
  type.allocate = base.allocate;
  // A native base is shared by all tasks, and must not keep this one's class alive.
  for (const parent of type.bases) if (parent.scripted) parent.addSubclass(type);
  const members = (type.members.starlark = type.members.python);
  namespace.forEach((member, key) => {
    const label = unboxed(key);
    if (member instanceof ClassCell) member.cell.value = type;
    else if (typeof label === "string") members.set(label, wrapImplicit(label, member));
  });
  if (doc === undefined) members.set("__doc__", null);
  if (members.has("__getattribute__"))
    throw typeError("__getattribute__ is not supported; define __getattr__");
  if (members.has("__del__")) throw typeError("__del__ is not supported; use a with statement");
  if (members.has("mro") && type.isSubtypeOf(TYPE))
    throw typeError("a metaclass cannot define mro");
  if (members.has("__eq__") && !members.has("__hash__")) members.set("__hash__", null);
  return type;
}

function wrapImplicit(name: string, member: Value): Value {
  if (!(member instanceof ScriptFunction)) return member;
  if (name === "__new__") return new StaticMethod(member);
  return name === "__init_subclass__" || name === "__class_getitem__"
    ? new ClassMethod(member)
    : member;
}

function* announce(type: Type, keywords: Dict | undefined): Steps {
  for (const [name, member] of [...type.members.python]) {
    if (member instanceof Obj && member.type.scripted)
      yield callSpecial(member, "__set_name__", type, name);
  }
  const hook = type.lookupAfter(type, "__init_subclass__");
  if (hook instanceof ClassMethod) {
    yield call(hook.method, [type, ...(keywords?.values() ?? [])], keywords?.keys() as Names);
  } else if (keywords?.size)
    throw typeError(`${type.name}.__init_subclass__() takes no keyword arguments`);
  return type;
}

/** `type.__new__`, in which every class is made in the end. `cell` is that of a `class` statement. */
export function defineClass(
  meta: Type,
  name: string,
  bases: readonly Value[],
  namespace: Dict,
  keywords?: Dict,
  cell?: Cell,
): Outcome {
  const type = makeClass(meta, name, bases, namespace);
  if (cell) cell.value = type;
  return run(announce(type, keywords), [type]);
}

/** `isinstance`, with a class or a tuple of them. */
export function isInstance(value: Value, classes: Value): Outcome<boolean> {
  return typeOf(value) === classes || belongs(value, classes, "isinstance");
}

export function isSubclass(type: Value, classes: Value): Outcome<boolean> {
  return belongs(type, classes, "issubclass");
}

function belongs(
  subject: Value,
  classes: Value,
  caller: "isinstance" | "issubclass",
): Outcome<boolean> {
  if (classes instanceof Tuple) return belongsToAny(subject, classes, caller, 0);
  const hook = caller === "isinstance" ? "__instancecheck__" : "__subclasscheck__";
  const custom = typeOf(classes) === TYPE ? undefined : callSpecial(classes, hook, subject);
  if (custom !== undefined) return after(custom, truth);
  if (!(classes instanceof Type))
    throw typeError(`${caller}() arg 2 must be a type, a tuple of types, or a union`);
  return derivesFrom(caller === "isinstance" ? typeOf(subject) : subject, classes);
}

function belongsToAny(
  subject: Value,
  classes: Tuple,
  caller: "isinstance" | "issubclass",
  from: number,
): Outcome<boolean> {
  const check = (one: Value): Outcome<boolean> => belongs(subject, one, caller);
  for (let at = from; at < classes.items.length; at++) {
    tick();
    const found = guardNesting(check, classes.items[at]!);
    if (found === PENDING)
      return later(
        (late: boolean) => late || belongsToAny(subject, classes, caller, at + 1),
        [subject, classes],
      );
    if (found) return true;
  }
  return false;
}

/** `issubclass`, with no metaclass asked. */
export function derivesFrom(type: Value, ancestor: Type): boolean {
  if (type instanceof Type) return type.isSubtypeOf(ancestor);
  throw typeError("issubclass() arg 1 must be a class");
}
