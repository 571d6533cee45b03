/** `x.name`. A name is only ever a key of a Map, never a property of a JavaScript object. */
import { bindsReceiver, call, callMember, callSpecial, receiverFor } from "./call";
import { builtin } from "./define";
import { EXCEPTIONS, Exception, error, isException, typeError } from "./errors";
import { BoundMethod, Builtin, Callable, ClassMethod, Property, ScriptFunction } from "./functions";
import { StaticMethod } from "./functions";
import { callWithKeywords } from "./call";
import { Dict } from "./dict";
import { getOwn, ownAttributes, replaceAttributes, setOwn } from "./instance";
import { nativeLength } from "./iterate";
import { charge, isPython, machine } from "./machine";
import { BOOL, Obj, TYPE, Type, typeName, typeOf, type Value } from "./object";
import { didYouMean } from "./spelling";
import { PENDING, later, type Outcome } from "./suspend";
import { List, Module, Struct, Tuple } from "./values";

/** What `super()` gives: the receiver, seen from the class after `owner`. */
export class Super extends Obj {
  constructor(
    readonly owner: Type,
    readonly receiver: Value,
  ) {
    super(SUPER);
  }
}

export const SUPER = new Type("super", { doc: "Reaches the methods of the base class." });

/** As `lookup`, with the implicit methods too. `from` is a position in the class's order. */
function lookupWithNative(type: Type, name: string, from = 0): Value | undefined {
  const found = from === 0 ? type.lookup(name) : type.lookupAfter(type.mro[from - 1]!, name);
  if (found !== undefined || !name.startsWith("__")) return found;
  for (let i = from; i < type.mro.length; i++) {
    const implicit = type.mro[i]!.implicit?.get(name);
    if (implicit !== undefined) return implicit;
  }
  return undefined;
}

const checkedMethods = new WeakMap<Builtin, Builtin>();

/** A native method trusts its receiver, so one taken from its class checks it first. */
function unbound(method: Builtin, owner: Type): Builtin {
  let checked = checkedMethods.get(method);
  if (checked) return checked;
  checked = builtin(
    `${method.name}(self, /, *args, **kwargs)`,
    method.doc,
    (self: Value, args: Value[], kwargs: Dict) => {
      if (typeOf(self).isSubtypeOf(owner)) {
        return callWithKeywords(method, [receiverFor(method, self), ...args], kwargs);
      }
      throw typeError(
        `descriptor '${method.name}' for '${owner.name}' objects doesn't apply to a '${typeName(self)}' object`,
      );
    },
  );
  // help() shows the real parameters.
  checked.header = method.header;
  // Stored in a class, as in `__getattr__ = dict.get`, it is a method again.
  checked.owner = owner;
  checkedMethods.set(method, checked).set(checked, checked);
  return checked;
}

/** A class's attribute, as seen through an instance. */
function throughInstance(member: Value, receiver: Value): Outcome {
  if (bindsReceiver(member)) return new BoundMethod(receiverFor(member, receiver), member);
  if (!(member instanceof Property)) return throughClass(member, typeOf(receiver), receiver);
  if (member.getter === null) throw error("AttributeError", "property has no getter");
  return call(member.getter, [receiverFor(member.getter, receiver)]);
}

function throughClass(member: Value, type: Type, receiver: Value = null): Outcome {
  if (!(member instanceof Obj)) return member;
  if (member instanceof StaticMethod) return member.method;
  if (member instanceof ClassMethod) return new BoundMethod(type, member.method);
  if (member instanceof Builtin && member.owner) return unbound(member, member.owner);
  if (member instanceof Property && member.getter instanceof Builtin && member.getter.owner) {
    const setter = throughClass(member.setter, type) as Value;
    return new Property(unbound(member.getter, member.getter.owner), setter);
  }
  const described = member.type.scripted
    ? callSpecial(member, "__get__", receiver, type)
    : undefined;
  return described === undefined ? member : described;
}

function isDataDescriptor(member: Value | undefined): member is Obj {
  if (member instanceof Property) return true;
  return (
    member instanceof Obj && member.type.scripted && member.type.lookup("__set__") !== undefined
  );
}

/** Whether an instance's own attribute of this name is simply read and written. */
export function isPlainAttribute(type: Type, name: string): boolean {
  return !isDataDescriptor(type.lookup(name));
}

/** What the class's own class has under a name. No metaclass hides `__name__` and the like. */
function metaMember({ type: meta }: Type, name: string): Value | undefined {
  const native = TYPE.members.python.get(name);
  return meta === TYPE || native instanceof Property ? native : meta.lookup(name);
}

function classAttribute(type: Type, name: string): Outcome | undefined {
  let describing = metaMember(type, name);
  const member = isDataDescriptor(describing) ? undefined : lookupWithNative(type, name);
  if (member !== undefined) return throughClass(member, type);
  if (describing === undefined) describing = TYPE.implicit?.get(name);
  if (describing !== undefined) return throughInstance(describing, type);
  return callSpecial(type, "__getattr__", name);
}

function superAttribute({ owner, receiver }: Super, name: string): Outcome | undefined {
  const throughType = receiver instanceof Type && receiver.isSubtypeOf(owner);
  const type = throughType ? receiver : typeOf(receiver);
  const member = lookupWithNative(type, name, type.mro.indexOf(owner) + 1);
  if (member === undefined) return undefined;
  return throughType ? throughClass(member, receiver) : throughInstance(member, receiver);
}

/** `target.name`, or `undefined` when it has none. `__getattr__` may still raise AttributeError. */
function findAttribute(target: Value, name: string): Outcome | undefined {
  if (target instanceof Module || target instanceof Struct) {
    const field = target instanceof Module ? target.get(name) : target.fields.get(name);
    if (field !== undefined) return field;
  }
  if (!machine.dialect.showsDunders && name.startsWith("__")) return undefined;
  if (target instanceof Type) return classAttribute(target, name);
  if (target instanceof Super) return superAttribute(target, name);
  if (name === "__call__" && (target instanceof Callable || target instanceof BoundMethod))
    return target;
  const type = typeOf(target);
  if (type === BOOL && !machine.dialect.boolIsInt) return undefined;
  const member = lookupWithNative(type, name);
  if (target instanceof Obj && (!isDataDescriptor(member) || target instanceof ScriptFunction)) {
    const own = getOwn(target, name);
    if (own !== undefined) return own;
  }
  if (member !== undefined) return throughInstance(member, target);
  if (target instanceof BoundMethod) return findAttribute(target.method, name);
  return callSpecial(target, "__getattr__", name);
}

export function getAttribute(target: Value, name: string): Outcome {
  const found = findAttribute(target, name);
  if (found === undefined) throw noAttribute(target, name);
  return found;
}

/** For `hasattr` and `getattr` with a default: an AttributeError also gives `undefined`. */
export function tryAttribute(target: Value, name: string): Outcome<Value | undefined> {
  const absent = (thrown: unknown): undefined => {
    if (!isException(thrown, "AttributeError")) throw thrown;
  };
  try {
    const found = findAttribute(target, name);
    return found === PENDING ? later((value) => value, target, absent) : found;
  } catch (thrown) {
    return absent(thrown);
  }
}

function noAttribute(target: Value, name: string): Exception {
  let subject = `'${typeName(target)}' object`;
  if (target instanceof Type) subject = `type object '${target.name}'`;
  if (target instanceof Module) subject = `module '${target.name}'`;
  if (isPython()) return error("AttributeError", `${subject} has no attribute '${name}'`);
  const isHabit = !name.startsWith("_") && typeOf(target).members.python.has(name);
  const hint = isHabit
    ? ` (${name === "sort" ? "write x = sorted(x); " : ""}the Python dialect has it)`
    : didYouMean(name, attributeNames(target), ".");
  const owner = target instanceof Module ? `module ${target.name}` : typeName(target);
  return error("AttributeError", `${owner} has no .${name} field or method${hint}`);
}

export function takesAttributes(target: Value): target is Obj {
  if (target instanceof Type) return false;
  return typeOf(target).scripted || target instanceof Exception || target instanceof ScriptFunction;
}

export function setAttribute(target: Value, name: string, value: Value): Outcome {
  const custom = callSpecial(target, "__setattr__", name, value);
  return custom === undefined ? nativeSetAttribute(target, name, value) : custom;
}

export function nativeSetAttribute(target: Value, name: string, value: Value): Outcome {
  if (target instanceof Type && !(target.type.scripted && isDescribedByMetaclass(target, name)))
    return changeClass(target, name, value);
  if (target instanceof Module && isPython() && target.assign(name, value)) return null;
  if (name === "__dict__" && takesAttributes(target) && !slotsForbid(target.type, name)) {
    if (!isPython()) throw readOnly(target, name);
    if (!(value instanceof Dict))
      throw typeError(`__dict__ must be set to a dictionary, not a '${typeName(value)}'`);
    replaceAttributes(target, value);
    return null;
  }
  const member = target instanceof ScriptFunction ? undefined : typeOf(target).lookup(name);
  if (member instanceof Property) {
    if (member.setter !== null) return call(member.setter, [target, value]);

    throw error(
      "AttributeError",
      `property '${name}' of '${typeName(target)}' object has no setter`,
    );
  }
  if (isDataDescriptor(member))
    return callMember(member.type.lookup("__set__")!, member, [target, value]);
  if (!isPython() || !takesAttributes(target) || slotsForbid(target.type, name))
    throw readOnly(target, name);
  setOwn(target, name, value);
  return null;
}

function isDescribedByMetaclass(type: Type, name: string): boolean {
  return !TYPE.members.python.has(name) && isDataDescriptor(type.type.lookup(name));
}

/** Whether the class and all its ancestors have `__slots__`, and none lists the name. */
function slotsForbid(type: Type, name: string): boolean {
  return type.scripted && type.mro.every((ancestor) => leavesNoRoom(ancestor, name));
}

function leavesNoRoom(type: Type, name: string): boolean {
  if (!type.scripted) return type.module === undefined && type !== EXCEPTIONS.BaseException;
  const listed = type.members.python.get("__slots__");
  if (listed === undefined) return false;
  const names = listed instanceof Tuple || listed instanceof List ? listed.items : [listed];
  const allows = (one: Value): boolean =>
    typeof one !== "string" ||
    one === name ||
    one === "__dict__" ||
    (one.startsWith("__") && name.endsWith(one));
  return !names.some(allows);
}

function readOnly(target: Value, name: string): Exception {
  const type = typeName(target);
  return error(
    "AttributeError",
    attributeNames(target).includes(name)
      ? `'${type}' object attribute '${name}' is read-only`
      : `'${type}' object has no attribute '${name}'`,
    `can't assign to .${name} field of ${type}`,
  );
}

function changeClass(type: Type, name: string, value: Value | undefined): null {
  if (!type.scripted)
    throw typeError(`cannot set '${name}' attribute of immutable type '${type.name}'`);
  charge(64);
  const members = type.writableMembers();
  const existed = members.has(name);
  const isCounter = existed && typeof value !== "object" && typeof members.get(name) !== "object";
  if (value !== undefined) members.set(name, value);
  else if (!members.delete(name)) throw noAttribute(type, name);
  if (name === "__abstractmethods__") type.setAbstract(!!nativeLength(value ?? null));
  type.changed(isCounter && value !== undefined ? name : undefined);
  return null;
}

export function deleteAttribute(target: Value, name: string): Outcome {
  const custom = callSpecial(target, "__delattr__", name);
  return custom === undefined ? nativeDeleteAttribute(target, name) : custom;
}

export function nativeDeleteAttribute(target: Value, name: string): Outcome {
  if (target instanceof Type) return changeClass(target, name, undefined);
  const member = typeOf(target).lookup(name);
  if (member instanceof Property) {
    if (member.deleter !== null) return call(member.deleter, [target]);
    throw error(
      "AttributeError",
      `property '${name}' of '${typeName(target)}' object has no deleter`,
    );
  }
  const described = member === undefined ? undefined : callSpecial(member, "__delete__", target);
  if (described !== undefined) return described;
  if (!takesAttributes(target)) throw readOnly(target, name);
  if (ownAttributes(target).delete(name) === undefined) throw noAttribute(target, name);
  return null;
}

/** `dir(target)`, sorted. */
export function attributeNames(target: Value): string[] {
  if (target instanceof Module) return target.names().sort();
  const names = new Set<string>(target instanceof Struct ? target.fields.keys() : []);
  if (target instanceof Obj) {
    for (const name of target.attributes?.keys() ?? target.type.slots.keys()) {
      if (typeof name === "string" && getOwn(target, name) !== undefined) names.add(name);
    }
  }
  for (const type of (target instanceof Type ? target : typeOf(target)).mro)
    for (const name of type.members[machine.dialect.name].keys()) names.add(name);
  return [...names].filter((name) => machine.dialect.showsDunders || !name.startsWith("__")).sort();
}
