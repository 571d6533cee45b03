/** What makes the constructors of dataclasses and named tuples as quick as written ones. */
import { expectSafeInt, expectText, wrongType } from "../builtins/arguments";
import { AttributeSite, plainSlot, writeAttribute } from "../emit/caches";
import {
  Cell,
  Dict,
  Instance,
  List,
  SHARED,
  ScriptFunction,
  builtin,
  call,
  charge,
} from "../runtime";
import { PENDING, defineModule, directMask, later, nativeSetAttribute, tick } from "../runtime";
import { FLOAT, MAX_SLOTS, SMALL_TABLE, Type, safepoint, typeOf } from "../runtime";
import type { Builtin, Outcome, Signature, Value } from "../runtime";
import { recordOf } from "../runtime/displays";

/** A script can reach a private module through the one that imports it, so nothing is trusted. */
function fieldNames(names: Value): string[] {
  if (!(names instanceof List)) throw wrongType(names, "fields", "list", "expected a list");
  return names.items.map((name) => expectText(name, "fields"));
}

/** The first cell has the function that does the work. */
function enter(callee: ScriptFunction, first: Value, ...given: (Value | undefined)[]): Outcome {
  const { defaults, cells } = callee;
  const values = new Array<Value>(defaults.length - 1);
  for (let i = 0; i < values.length; i++) {
    const value = given[i];
    values[i] = value === undefined ? defaults[i + 1]! : value;
  }
  charge(96 + 8 * values.length);
  return call(cells[0]!.value!, [first, new List(values)]);
}

function withSignature(
  body: Value,
  owner: Value,
  parameters: Value,
  positionalCount: Value,
  fallbacks: Value,
): ScriptFunction {
  if (!(body instanceof ScriptFunction))
    throw wrongType(body, "fields", "function", "expected a function");
  if (!(fallbacks instanceof Dict)) throw wrongType(fallbacks, "fields", "dict", "expected a dict");
  const qualifiedName = expectText(owner, "fields");
  const names = ["self", ...fieldNames(parameters)];
  charge(256 + 24 * names.length);
  const defaults = names.map((name, at) => (at === 0 ? undefined : fallbacks.get(name)));
  const signature: Signature = {
    names,
    positional: Math.min(1 + Math.abs(expectSafeInt(positionalCount, "fields")), names.length),
    positionalOnly: 1,
    optional: defaults.map((value) => value !== undefined),
    varargs: false,
    kwargs: false,
  };
  const direct = directMask(signature);
  const code = { ...body.code, qualifiedName, signature, direct, entry: enter as never };
  return new ScriptFunction(code, body.globals, [new Cell(body)], defaults);
}

/** Ignores the class's `__setattr__`, as `object.__setattr__` does. */
function writeDirectly(target: Value, site: AttributeSite, value: Value): Outcome {
  const isOwn = target instanceof Instance && target.mark !== SHARED;
  const slot = isOwn ? plainSlot(target, site) : undefined;
  if (slot === undefined) return nativeSetAttribute(target, site.name, value);
  return ((target as Instance).slots[slot] = value);
}

function setter(names: Value, frozen: Value): Builtin {
  const sites = fieldNames(names).map((name) => new AttributeSite(name));
  charge(256 + 64 * sites.length);
  const write = frozen ? writeDirectly : writeAttribute;
  const store = (target: Value, values: Value, missing: Value, from = 0): Outcome => {
    if (!(values instanceof List)) throw wrongType(values, "fields", "list", "expected a list");
    tick(sites.length);
    for (let i = from; i < sites.length; i++) {
      const site = sites[i]!;
      const value = values.items[i];
      if (value === undefined || value === missing) continue;
      const isCached =
        target instanceof Instance &&
        target.type.version === site.version &&
        target.attributes === undefined &&
        target.mark !== SHARED;
      if (isCached) target.slots[site.slot] = value;
      else if (write(target, site, value) === PENDING)
        return later(() => store(target, values, missing, i + 1), [target, values]);
    }
    return null;
  };
  return builtin("store(target, values, missing)", "", store);
}

/**
 * The same method, for a body that does no more than store each argument under its parameter's
 * name. Where those are plain attributes, the body is not called at all.
 */
function storing(method: Value, frozen: Value): ScriptFunction {
  if (!(method instanceof ScriptFunction) || method.entry !== enter)
    throw wrongType(method, "fields", "function", "expected what with_signature gave");
  const sites = method.signature.names.slice(1).map((name) => new AttributeSite(name));
  charge(256 + 64 * sites.length);
  const learn = (target: Instance, site: AttributeSite): number | undefined =>
    frozen || target.type.lookup("__setattr__") === undefined ? plainSlot(target, site) : undefined;
  function entry(callee: ScriptFunction, target: Value, ...given: (Value | undefined)[]): Outcome {
    if (!(target instanceof Instance) || target.attributes || target.mark === SHARED)
      return enter(callee, target, ...given);
    tick(sites.length);
    charge(8 * sites.length);
    const { version } = target.type;
    for (let i = 0; i < sites.length; i++) {
      const site = sites[i]!;
      const slot = site.version === version ? site.slot : learn(target, site);
      if (slot === undefined) return enter(callee, target, ...given);
      const value = i < given.length ? given[i] : undefined;
      target.slots[slot] = value === undefined ? callee.defaults[i + 1] : value;
    }
    return safepoint(null);
  }
  const { code, globals, cells, defaults } = method;
  return new ScriptFunction({ ...code, entry: entry as never }, globals, cells, defaults);
}

/** A shared class would otherwise learn its instances' attributes again in each task. */
function reserve(type: Value, names: Value): null {
  if (!(type instanceof Type && type.scripted))
    throw wrongType(type, "fields", "class", "expected a class");
  for (const name of fieldNames(names))
    if (type.slots.size < MAX_SLOTS && !type.slots.has(name)) type.addSlot(name);
  return null;
}

function flatReader(names: Value): Builtin {
  const keys = fieldNames(names);
  const sites = keys.map((name) => new AttributeSite(name));
  const canShareKeys = keys.length <= SMALL_TABLE && new Set(keys).size === keys.length;
  charge(256 + 64 * sites.length);
  return builtin("read(target)", "", (target: Value) => {
    if (!(target instanceof Instance) || target.attributes) return null;
    const values: Value[] = [];
    for (const site of sites) {
      const slot = target.type.version === site.version ? site.slot : plainSlot(target, site);
      const value = slot === undefined ? undefined : target.slots[slot];
      if (
        value === undefined ||
        (typeof value === "object" && value !== null && value.type !== FLOAT)
      )
        return null;
      values.push(value);
    }
    if (canShareKeys) return recordOf(keys, values);
    return Dict.from(keys.map((key, at) => [key, values[at]!]));
  });
}

function readFlat(target: Value): Outcome {
  const reader = typeOf(target).lookup("__dataclass_reader__");
  return reader === undefined ? null : call(reader, [target]);
}

export const FIELDS_MODULE = defineModule({
  name: "_fields",
  doc: "",
  only: "python",
  functions: [
    builtin(
      "with_signature(body, qualified_name, parameters, positional_count, defaults)",
      "A method with these parameters, which calls body with its receiver and a list of their values.",
      withSignature,
    ),
    builtin(
      "storing(method, frozen)",
      "A quicker form of a method from with_signature whose body only stores its arguments.",
      storing,
    ),
    builtin(
      "setter(names, frozen)",
      "A function that sets each of these attributes, unless its value is the one that means missing.",
      setter,
    ),
    builtin(
      "reserve(cls, names)",
      "Says which attributes the class's instances will have.",
      reserve,
    ),
    builtin(
      "flat_reader(names)",
      "A function that gives these attributes as a dict, or None unless all are plain text, numbers or None.",
      flatReader,
    ),
    builtin("read_flat(target)", "What the flat reader of its class gives, or None.", readFlat),
  ],
});
