import { Dict } from "./dict";
import { charge } from "./machine";
import { Obj, type Int, type Type, type Value } from "./object";
import type { Float } from "./values";
import { SHARED, preserve } from "./sharing";

/** A class with more attribute names than this is being used as a dict. */
export const MAX_SLOTS = 64;

/** An object of a scripted class. Its attributes lie where its type's `slots` say. */
export class Instance extends Obj {
  declare slots: (Value | undefined)[];

  constructor(type: Type) {
    super();
    this.type = type;
    this.mark = 0;
    this.slots = new Array<undefined>(type.slots.size);
    this.attributes = undefined;
  }
}

/**
 * An instance of a subclass of str, int or float, such as a member of an enum. No shortcut for the
 * plain types takes one by mistake, so its class's methods are always asked. Native code that wants
 * text or a number reads its argument through `unboxed`, `asInt` or `asFloat`.
 */
export class Boxed extends Instance {
  constructor(
    type: Type,
    readonly value: string | Int | Float,
  ) {
    super(type);
  }
}

/** The plain str, int or float inside an instance of a subclass; any other value as it is. */
export function unboxed<T extends Value | undefined>(value: T): T | Value {
  return value instanceof Boxed ? value.value : value;
}

/** An attribute kept on the object itself, with no regard to its class. */
export function getOwn(target: Obj, name: string): Value | undefined {
  if (target.attributes) return target.attributes.get(name);
  const slot = target instanceof Instance ? target.type.slots.get(name) : undefined;
  return slot === undefined ? undefined : (target as Instance).slots[slot];
}

export function setOwn(target: Obj, name: string, value: Value): void {
  const layout = target.type.slots;
  // A native class belongs to all tasks and has no journal, so it gets no slots.
  const hasSlots = target instanceof Instance && target.type.scripted;
  if (!hasSlots || target.attributes || layout.size >= MAX_SLOTS) {
    return ownAttributes(target).set(name, value);
  }
  if (!layout.has(name)) target.type.addSlot(name);
  charge(16);
  if (target.mark === SHARED) unshareAttributes(target);
  target.slots[target.type.slots.get(name)!] = value;
}

function unshareAttributes(target: Obj): void {
  preserve(target, "attributes");
  if (!(target instanceof Instance)) return;
  preserve(target, "slots");
  preserve(target, "mark");
  target.slots = target.slots.slice();
  target.mark = 0;
}

/** `target.__dict__ = attributes`. The dict is shared, not copied. */
export function replaceAttributes(target: Obj, attributes: Dict): void {
  if (target.mark === SHARED) unshareAttributes(target);
  if (target instanceof Instance) target.slots = [];
  target.attributes = attributes;
}

/** The object's `__dict__`. From then on its attributes live there, so that changes show. */
export function ownAttributes(target: Obj): Dict {
  if (target.attributes) return target.attributes;
  if (target.mark === SHARED) unshareAttributes(target);
  const attributes = new Dict();
  if (target instanceof Instance) {
    for (const [name, slot] of target.type.slots) {
      const value = target.slots[slot];
      if (value !== undefined) attributes.set(name, value);
    }
    target.slots = [];
  }
  return (target.attributes = attributes);
}
