import { Dict } from "./dict";
import { charge } from "./machine";
import { Obj, type Type, type Value } from "./object";

/** A class with more attribute names than this is being used as a dict. */
const MAX_SLOTS = 64;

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

/** An attribute kept on the object itself, with no regard to its class. */
export function getOwn(target: Obj, name: string): Value | undefined {
  if (target.attributes) return target.attributes.get(name);
  const slot = target instanceof Instance ? target.type.slots.get(name) : undefined;
  return slot === undefined ? undefined : (target as Instance).slots[slot];
}

export function setOwn(target: Obj, name: string, value: Value): void {
  const layout = target.type.slots;
  if (!(target instanceof Instance) || target.attributes || layout.size >= MAX_SLOTS) {
    return ownAttributes(target).set(name, value);
  }
  if (!layout.has(name)) {
    layout.set(name, layout.size);
    target.type.changed();
  }
  charge(16);
  target.slots[layout.get(name)!] = value;
}

/** `target.__dict__ = attributes`. The dict is shared, not copied. */
export function replaceAttributes(target: Obj, attributes: Dict): void {
  if (target instanceof Instance) target.slots = [];
  target.attributes = attributes;
}

/** The object's `__dict__`. From then on its attributes live there, so that changes show. */
export function ownAttributes(target: Obj): Dict {
  if (target.attributes) return target.attributes;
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
