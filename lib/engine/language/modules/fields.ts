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
import { FLOAT, MAX_SLOTS, Obj, SMALL_TABLE, Type } from "../runtime";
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
      const [site, value] = [sites[i]!, values.items[i]];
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
      if (value === undefined || (value instanceof Obj && value.type !== FLOAT)) return null;
      values.push(value);
    }
    if (canShareKeys) return recordOf(keys, values);
    return Dict.from(keys.map((key, at) => [key, values[at]!]));
  });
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
  ],
});
