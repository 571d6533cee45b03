/** Turns the objects that a top level has made into shared ones. sharing.ts says what that means. */
import { Shared } from "./census";
import { Dict, SetValue } from "./dict";
import { BoundMethod, Builtin, Cell, ClassMethod, Property } from "./functions";
import { ScriptFunction, StaticMethod } from "./functions";
import { Boxed, Instance } from "./instance";
import { FLOAT, Obj, Type } from "./object";
import type { Globals } from "./script-code";
import { SHARED } from "./sharing";
import { Bytes, Float, List, Mutable, Range, Slice, Struct, Tuple } from "./values";

/** By exact class: a subclass may add state that no journal knows of. */
const shareableClasses = new Set<unknown>([
  Obj,
  Float,
  Bytes,
  Tuple,
  Range,
  Slice,
  Struct,
  List,
  Dict,
  SetValue,
  Type,
  Instance,
  Boxed,
  ScriptFunction,
  BoundMethod,
  Property,
  StaticMethod,
  ClassMethod,
]);

/**
 * Says that these native values never change once made, or call `preserve` before they do. A top
 * level that keeps a value of any other class, such as an iterator, is run again for each task.
 */
export function shareable(...classes: (new (...parameters: never[]) => Obj)[]): void {
  for (const one of classes) shareableClasses.add(one);
}

function isCommonAlready(value: object): boolean {
  if (!(value instanceof Obj)) return value instanceof Shared || ArrayBuffer.isView(value);
  if (value.mark === SHARED || value instanceof Builtin || value.type === FLOAT) return true;
  return value instanceof Type && !value.scripted;
}

/** What an object refers to. A function's code is left out: it holds no values. */
export function referents(holder: object): Iterable<unknown> {
  if (holder instanceof ScriptFunction)
    return [holder.globals, holder.cells, holder.defaults, holder.attributes];
  if (holder instanceof Map) return [...holder.keys(), ...holder.values()] as unknown[];
  if (Array.isArray(holder) || holder instanceof Set) return holder as Iterable<unknown>;
  return Object.values(holder) as unknown[];
}

/** Everything unshared that the roots reach, or else the first value that cannot be shared. */
export function gather(roots: unknown[]): Set<object> | Obj {
  const found = new Set<object>([roots]);
  for (const holder of found) {
    if (holder instanceof Obj && !shareableClasses.has(holder.constructor)) return holder;
    for (const value of referents(holder))
      if (typeof value === "object" && value !== null && !isCommonAlready(value)) found.add(value);
  }
  return found;
}

export function seal(objects: Iterable<object>): void {
  for (const object of objects) {
    if (object instanceof Obj) object.mark = SHARED;
    if (object instanceof Cell) object.shared = true;
    if (object instanceof Mutable) object.share();
    if (object instanceof ScriptFunction)
      object.globals.shared ??= Array.from(object.globals, () => true);
    if (Array.isArray(object)) (object as Globals).shared?.fill(true);
  }
}
