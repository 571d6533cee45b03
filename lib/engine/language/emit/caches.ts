/** What each `x.name` and `x["key"]` in the code remembers about the value that it last saw. */
import {
  Instance,
  Module,
  Obj,
  Struct,
  Super,
  Type,
  bindsReceiver,
  getAttribute,
  receiverFor,
} from "../runtime";
import {
  ClassMethod,
  SHARED,
  TYPE,
  isPlainAttribute,
  machine,
  setAttribute,
  typeOf,
} from "../runtime";
import { DICT, Dict, Property, ScriptFunction, call, getItem, setItem } from "../runtime";
import type { Callable, Outcome, Value } from "../runtime";

/** No class has this version. */
const EMPTY = -1;

export class AttributeSite {
  version = EMPTY;
  slot = 0;
  /** The class before that: a base class's method often serves two in turn. */
  otherVersion = EMPTY;
  otherSlot = 0;
  /** A property of the class with that version. It is shared, so it holds no task's memory. */
  getterVersion = EMPTY;
  getter: ScriptFunction | undefined = undefined;

  constructor(readonly name: string) {}
}

/** The slot of an attribute that is simply read and written, which the site then remembers. */
export function plainSlot({ type, attributes }: Instance, site: AttributeSite): number | undefined {
  if (attributes) return undefined;
  let slot = type.plainSlots.get(site.name);
  if (slot === undefined) {
    slot = type.slots.get(site.name);
    if (slot === undefined || !isPlainAttribute(type, site.name)) return undefined;
    type.plainSlots.set(site.name, slot);
  }
  site.otherVersion = site.version;
  site.otherSlot = site.slot;
  site.version = type.version;
  return (site.slot = slot);
}

export function readAttribute(target: Value, site: AttributeSite): Outcome {
  if (target instanceof Instance) {
    const { type } = target;
    if (type.version === site.getterVersion)
      return site.getter!.entry(site.getter as never, target);
    const slot = type.version === site.otherVersion ? site.otherSlot : plainSlot(target, site);
    const own = slot === undefined ? undefined : target.slots[slot];
    if (own !== undefined) return own;
    const member = type.lookup(site.name);
    if (member instanceof Property && member.getter instanceof ScriptFunction) {
      const { getter } = member;
      if (getter.mark === SHARED && getter.direct & 2) {
        site.getterVersion = type.version;
        site.getter = getter;
      }
      return call(getter, [target]);
    }
  }
  return getAttribute(target, site.name);
}

export function writeAttribute(target: Value, site: AttributeSite, value: Value): Outcome {
  if (target instanceof Instance && !target.attributes && target.mark !== SHARED) {
    if (target.type.version === site.otherVersion) return (target.slots[site.otherSlot] = value);
    const slot =
      target.type.lookup("__setattr__") === undefined ? plainSlot(target, site) : undefined;
    if (slot !== undefined) return (target.slots[slot] = value);
  }
  return setAttribute(target, site.name, value);
}

/** For `x["key"]`: where the last dict had that key, as the next row usually does too. */
export class KeySite {
  position = 0;
}

function locate(target: Value, key: string, site: KeySite): target is Dict {
  const position = target instanceof Dict && target.type === DICT ? target.find(key) : -1;
  if (position >= 0) site.position = position;
  return position >= 0;
}

export function readKey(target: Value, key: string, site: KeySite): Outcome {
  return locate(target, key, site) ? target.valueAt[site.position]! : getItem(target, key);
}

export function writeKey(target: Value, key: string, site: KeySite, value: Value): Outcome {
  if (!locate(target, key, site) || target.locks !== 0) return setItem(target, key, value);
  return (target.valueAt[site.position] = value);
}

export class MethodSite {
  version = EMPTY;
  method: Callable | undefined = undefined;
  otherVersion = EMPTY;
  otherMethod: Callable | undefined = undefined;
  borrows = false;

  constructor(readonly name: string) {}

  forget(): void {
    this.version = this.otherVersion = EMPTY;
    this.method = this.otherMethod = undefined;
    this.borrows = false;
  }
}

/** Sites that hold a method that is not shared, and through it one task's memory. */
const borrowed: MethodSite[] = [];

/** Compiled code outlives a task, so it lets go of the task's methods when that stops running. */
export function forgetMethods(): void {
  for (let site; (site = borrowed.pop());) site.forget();
}

/** The method that `target.name(…)` calls with `target` first, when it is as simple as that. */
export function findMethod(target: Value, site: MethodSite): Callable | undefined {
  const seenBefore = target instanceof Obj && target.type.version === site.otherVersion;
  if (seenBefore && !target.attributes) return site.otherMethod;
  if (target instanceof Type) return findClassMethod(target, site.name);
  if (typeof target === "boolean" || target instanceof Module) return undefined;
  if (target instanceof Super || target instanceof Struct) return undefined;
  if (!machine.dialect.showsDunders && site.name.startsWith("__")) return undefined;
  const type = typeOf(target);
  const method = type.lookup(site.name);
  if (!bindsReceiver(method) || type.slots.has(site.name)) return undefined;
  if (receiverFor(method, target) !== target) return undefined;
  if (target instanceof Obj && target.attributes?.has(site.name)) return undefined;
  if (type.scripted && method.mark !== SHARED && !site.borrows) {
    site.borrows = true;
    borrowed.push(site);
  }
  site.otherVersion = site.version;
  site.otherMethod = site.method;
  site.version = type.version;
  site.method = method;
  return method;
}

function findClassMethod(type: Type, name: string): Callable | undefined {
  const member = type.type === TYPE && !name.startsWith("__") ? type.lookup(name) : undefined;
  return member instanceof ClassMethod && member.method instanceof ScriptFunction
    ? member.method
    : undefined;
}

/** As `findMethod`, for `super().name(…)` on an instance. */
export function findSuperMethod(
  owner: Value | undefined,
  receiver: Value | undefined,
  name: string,
): Callable | undefined {
  if (!(owner instanceof Type && receiver instanceof Obj && receiver.type.isSubtypeOf(owner)))
    return undefined;
  const method = receiver.type.lookupAfter(owner, name);
  return bindsReceiver(method) && receiverFor(method, receiver) === receiver ? method : undefined;
}
