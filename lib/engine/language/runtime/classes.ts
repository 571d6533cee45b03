/** Making classes and their instances. */
import { call, callMember, callSpecial } from "./call";
import type { Dict } from "./dict";
import { Exception, typeError } from "./errors";
import { ClassMethod, ScriptFunction, StaticMethod } from "./functions";
import { charge, machine } from "./machine";
import { OBJECT, Obj, Type, typeName, typeOf, type Value } from "./object";
import { after, run, type Outcome, type Steps } from "./suspend";
import { Tuple } from "./values";
import { MAX_NESTING } from "../limits";

type Names = readonly string[] | undefined;

/** The nearest class that is not scripted. */
export function nativeBase(type: Type): Type {
  return type.scripted ? nativeBase(type.base!) : type;
}

/** `type(*args)`. */
export function instantiate(type: Type, args: readonly Value[], names: Names): Outcome {
  const native = type.constructors[machine.dialect.name];
  if (native) return call(native, args, names);
  if (!type.allocate) throw typeError(`cannot create '${type.name}' instances`);
  const create = type.lookup("__new__");
  if (create === undefined) {
    charge(96);
    const made = type.allocate(type);
    if (made instanceof Exception) made.args = args.slice(0, args.length - (names?.length ?? 0));
    return initialize(made, args, names);
  }
  return after(call(create, [type, ...args], names), (made) =>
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

function ancestry(type: Type): number {
  return type.base ? 1 + ancestry(type.base) : 0;
}

function soleBase(name: string, bases: readonly Value[]): Type {
  // `Generic[T]` beside a real base adds nothing when the code runs.
  const real = bases.filter(
    (base) => bases.length === 1 || !(base instanceof Type) || base.name !== "Generic",
  );
  if (real.length > 1) throw typeError(`class ${name}: multiple inheritance is not supported`);
  const base = real.length === 0 ? OBJECT : real[0]!;
  if (!(base instanceof Type))
    throw typeError(`class ${name}: a base must be a class, not ${typeName(base)}`);
  if (!base.allocate) throw typeError(`class ${name}: subclassing '${base.name}' is not supported`);
  if (ancestry(base) > MAX_NESTING)
    throw typeError(`class ${name}: more than ${MAX_NESTING} ancestors`);
  return base;
}

/** Makes a class from its body's names, with no hooks run. */
function makeClass(name: string, bases: readonly Value[], namespace: Dict): Type {
  charge(1024 + 64 * namespace.size);
  const base = soleBase(name, bases);
  const [doc, module] = [namespace.get("__doc__"), namespace.get("__module__")];
  const type = new Type(name, {
    base,
    doc: typeof doc === "string" ? doc : undefined,
    module: typeof module === "string" ? module : "__main__",
  });
  type.scripted = true;
  type.allocate = base.allocate;
  // A native base is shared by all tasks, and must not keep this one's class alive.
  if (base.scripted) base.addSubclass(type);
  const members = (type.members.starlark = type.members.python);
  namespace.forEach((member, key) => {
    if (typeof key === "string") members.set(key, wrapImplicit(key, member));
  });
  if (members.has("__getattribute__"))
    throw typeError("__getattribute__ is not supported; define __getattr__");
  if (members.has("__del__")) throw typeError("__del__ is not supported; use a with statement");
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
  const hook = type.base!.lookup("__init_subclass__");
  if (hook instanceof ClassMethod) {
    yield call(hook.method, [type, ...(keywords?.values() ?? [])], keywords?.keys() as Names);
  } else if (keywords?.size)
    throw typeError(`${type.name}.__init_subclass__() takes no keyword arguments`);
  return type;
}

/** A `class` statement, or `type` with three arguments. */
export function defineClass(
  name: string,
  bases: readonly Value[],
  namespace: Dict,
  keywords?: Dict,
  onCreated?: (type: Type) => void,
): Outcome {
  const type = makeClass(name, bases, namespace);
  onCreated?.(type);
  return run(announce(type, keywords), [type]);
}

/** `isinstance`, with a class or a tuple of them. */
export function isInstance(value: Value, classes: Value): boolean {
  return isSubclass(typeOf(value), classes, "isinstance");
}

export function isSubclass(type: Type, classes: Value, caller = "issubclass"): boolean {
  if (classes instanceof Type) return type.isSubtypeOf(classes);
  if (classes instanceof Tuple) return classes.items.some((one) => isSubclass(type, one, caller));
  throw typeError(`${caller}() arg 2 must be a type, a tuple of types, or a union`);
}
