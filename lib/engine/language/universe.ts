/** The names that a script has without defining them, and what to say about one that it lacks. */
import { BUILTINS } from "./builtins";
import type { DialectName } from "./dialects";
import { MODULES } from "./modules";
import { PYTHON_NAMES } from "./python/names";
import { Type, isInternalName, type NativeModule, type Value } from "./runtime";
import { didYouMean } from "./runtime/spelling";

function collect(dialect: DialectName): Map<string, Value> {
  const names = new Map(dialect === "python" ? PYTHON_NAMES : []);
  for (const entry of BUILTINS) {
    const callable = entry instanceof Type ? entry.constructors[dialect] : entry;
    if (!callable || (callable.only ?? dialect) !== dialect) continue;
    if (dialect === "python") names.set(entry.name, entry);
    else names.set(callable.name, callable);
  }
  for (const module of dialect === "starlark" ? MODULES : []) {
    if (standardModule(module.name, dialect)) names.set(module.name, module);
  }
  return names;
}

const universes: Partial<Record<DialectName, Map<string, Value>>> = {};

export function universe(dialect: DialectName): ReadonlyMap<string, Value> {
  return (universes[dialect] ??= collect(dialect));
}

/** Modules whose names start with `_` are only for other standard modules. */
export function standardModule(
  name: string,
  dialect: DialectName,
  internal = false,
): NativeModule | undefined {
  if (isInternalName(name) && !internal) return undefined;
  return MODULES.find(
    (module) => module.name === name && (module.definition.only ?? dialect) === dialect,
  );
}

/** Whether the name is a standard module, or the package of one. */
export function isStandardModule(name: string, dialect: DialectName): boolean {
  return MODULES.some(
    (module) => `${module.name}.`.startsWith(`${name}.`) && standardModule(module.name, dialect),
  );
}

/**
 * These names always mean the standard module. Any other gives way to a library of the same name,
 * as it would in CPython, so that adding a module never changes what an existing script imports.
 */
const RESERVED = new Set(
  `__future__ base64 collections collections.abc contextlib csv dataclasses date datetime functools
  hashlib hmac html io itertools json json.decoder math random re statistics string textwrap time
  typing urllib urllib.parse uuid`.split(/\s+/),
);

export function isReservedModule(name: string, dialect: DialectName): boolean {
  return RESERVED.has(name) && isStandardModule(name, dialect);
}

const UNSUPPORTED = new Set(
  "open input eval exec compile globals locals __import__ breakpoint complex memoryview exit quit".split(
    " ",
  ),
);
const OTHER_SPELLINGS = new Map([
  ["true", "True"],
  ["false", "False"],
  ["null", "None"],
  ["nil", "None"],
]);

/** A parenthesis to follow "undefined: name", or nothing. */
export function adviceFor(name: string, dialect: DialectName, known: Iterable<string>): string {
  if (OTHER_SPELLINGS.has(name)) return ` (did you mean ${OTHER_SPELLINGS.get(name)}?)`;
  if (UNSUPPORTED.has(name)) return ` (${name} is not supported in scripts)`;
  if (dialect === "python" && isStandardModule(name, dialect))
    return ` (did you forget to import ${name}?)`;
  if (
    dialect === "starlark" &&
    (universe("python").has(name) || isStandardModule(name, "python"))
  ) {
    return ` (Starlark has no ${name}; the Python dialect does)`;
  }
  return didYouMean(name, [...known, ...universe(dialect).keys()]);
}
