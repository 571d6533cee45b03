/** What each `x.name` in the code remembers about the class that it last saw. */
import {
  Instance,
  Module,
  Obj,
  Struct,
  Super,
  Type,
  bindsReceiver,
  getAttribute,
  getOwn,
} from "../runtime";
import { isPlainAttribute, machine, setAttribute, typeOf } from "../runtime";
import type { Callable, Outcome, Value } from "../runtime";

/** No class has this version. */
const EMPTY = -1;

export class AttributeSite {
  version = EMPTY;
  slot = 0;

  constructor(readonly name: string) {}
}

function remember(target: Value, site: AttributeSite, writing: boolean): void {
  if (!(target instanceof Instance) || target.attributes) return;
  const { type } = target;
  const slot = type.slots.get(site.name);
  if (slot === undefined || !isPlainAttribute(type, site.name)) return;
  if (writing && type.lookup("__setattr__") !== undefined) return;
  site.version = type.version;
  site.slot = slot;
}

export function readAttribute(target: Value, site: AttributeSite): Outcome {
  remember(target, site, false);
  return getAttribute(target, site.name);
}

export function writeAttribute(target: Value, site: AttributeSite, value: Value): Outcome {
  remember(target, site, true);
  return setAttribute(target, site.name, value);
}

export class MethodSite {
  version = EMPTY;
  method: Callable | undefined = undefined;

  constructor(readonly name: string) {}
}

/** Sites that hold a script's method, and through it that task's memory. */
const borrowed = new Set<MethodSite>();

/** Compiled code outlives a task, so it lets go of the task's methods when that stops running. */
export function forgetMethods(): void {
  if (borrowed.size === 0) return;
  for (const site of borrowed) [site.version, site.method] = [EMPTY, undefined];
  borrowed.clear();
}

/** The method that `target.name(…)` calls with `target` first, when it is as simple as that. */
export function findMethod(target: Value, site: MethodSite): Callable | undefined {
  if (typeof target === "boolean" || target instanceof Module || target instanceof Type)
    return undefined;
  if (target instanceof Super || target instanceof Struct) return undefined;
  if (!machine.dialect.showsDunders && site.name.startsWith("__")) return undefined;
  const type = typeOf(target);
  const method = type.lookup(site.name);
  if (!bindsReceiver(method)) return undefined;
  if (target instanceof Obj && getOwn(target, site.name) !== undefined) return undefined;
  if (type.slots.has(site.name)) return method;
  [site.version, site.method] = [type.version, method];
  if (type.scripted) borrowed.add(site);
  return method;
}
