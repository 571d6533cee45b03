/** How builtins, methods, native types and modules are declared. Help reads the same records. */
import type { DialectName } from "../dialects";
import { Builtin, Property, StaticMethod, directMask } from "./functions";
import type { Entry, Implementation, Signature } from "./functions";
import { machine } from "./machine";
import type { Type, Value } from "./object";
import { SHARED } from "./sharing";
import { run, safepoint, type Outcome, type Steps } from "./suspend";
import { Module } from "./values";

const DIALECT_NAMES = ["starlark", "python"] as const;

function parseHeader(header: string): Signature {
  const inside = header.slice(header.indexOf("(") + 1, header.lastIndexOf(")"));
  const parts = inside.replace(/"[^"]*"|'[^']*'|\([^)]*\)|\[[^\]]*\]/g, "_").split(",");
  const names: string[] = [];
  const optional: boolean[] = [];
  let positional: number | undefined;
  let [positionalOnly, varargs, kwargs] = [0, false, false];
  for (const part of parts.map((text) => text.trim()).filter(Boolean)) {
    if (part === "/") positionalOnly = names.length;
    else if (part.startsWith("**")) kwargs = true;
    else if (part.startsWith("*")) [positional, varargs] = [names.length, part !== "*"];
    else {
      names.push(part.split("=")[0]!);
      optional.push(part.includes("="));
    }
  }
  positional ??= names.length;
  return { names, optional, positional, positionalOnly, varargs, kwargs };
}

type Plain = (...parameters: unknown[]) => Outcome;
type Stepping = (...parameters: unknown[]) => Steps<Outcome>;

const enterPlain = (callee: Builtin, ...parameters: unknown[]): Outcome =>
  safepoint((callee.implementation as Plain)(...parameters));

const enterSteps = (callee: Builtin, ...parameters: unknown[]): Outcome =>
  safepoint(run((callee.implementation as Stepping)(...parameters), parameters));

function withSignature(made: Builtin, signature: Signature): Builtin {
  made.stepping = made.implementation.constructor.name === "GeneratorFunction";
  made.direct = directMask(signature);
  made.entry = (made.stepping ? enterSteps : enterPlain) as Entry;
  made.name = made.header.slice(0, made.header.indexOf("("));
  made.signature = signature;
  return made;
}

/**
 * Declares a function by a Python header, such as `sorted(iterable, /, *, key=None)`.
 *
 * The implementation gets the named parameters in order, `undefined` for one left out (the
 * header's defaults are only shown), then `*args` as an array, then `**kwargs` as a Dict. It is a
 * `function*` if it needs `yield`.
 */
export function builtin(
  header: string,
  doc: string,
  implementation: Implementation,
  only?: DialectName,
): Builtin {
  return withSignature(new Builtin(header, doc, implementation, only), parseHeader(header));
}

export function asMethod(
  owner: Type,
  { header, doc, implementation, only, signature }: Builtin,
): Builtin {
  const method = withSignature(new Builtin(header, doc, implementation, only), {
    ...signature,
    names: ["self", ...signature.names],
    optional: [false, ...signature.optional],
    positional: signature.positional + 1,
    positionalOnly: signature.positionalOnly + 1,
  });
  method.owner = owner;
  return method;
}

function dialectsOf(declared: Builtin): readonly DialectName[] {
  return declared.only ? [declared.only] : DIALECT_NAMES;
}

function addMembers(type: Type, all: readonly Builtin[], wrap: (one: Builtin) => Value): void {
  for (const declared of all) {
    const member = wrap(declared);
    for (const dialect of dialectsOf(declared)) type.members[dialect].set(declared.name, member);
  }
}

/**
 * Each implementation gets the receiver first, which the header leaves out and which is always of
 * this type. Dunder methods (`__add__`, `__eq__`, `__repr__`, …) give the type its operators.
 */
export function defineMethods(type: Type, methods: readonly Builtin[]): void {
  addMembers(type, methods, (method) => asMethod(type, method));
}

/** Read-only attributes, each declared as a method with no parameters: `year()`. */
export function defineProperties(type: Type, getters: readonly Builtin[]): void {
  addMembers(type, getters, (getter) => new Property(asMethod(type, getter)));
}

/** Functions reached through the type, such as `dict.fromkeys`. They get no receiver. */
export function defineStatics(type: Type, functions: readonly Builtin[]): void {
  addMembers(type, functions, (declared) => new StaticMethod(declared));
}

/** What calling the type runs: one builtin, or one for each dialect. Returns the type. */
export function defineConstructor(type: Type, ...constructors: Builtin[]): Type {
  for (const declared of constructors) {
    for (const dialect of dialectsOf(declared)) type.constructors[dialect] = declared;
  }
  return type;
}

export interface ModuleDefinition {
  /** Dotted for a submodule: `urllib.parse`. */
  readonly name: string;
  readonly doc: string;
  readonly functions?: readonly Builtin[];
  /** Constants, types and submodules. All tasks share them, so none may be mutable. */
  readonly values?: Readonly<Record<string, Value>>;
  /** The one dialect that has it. A standard module that Starlark has is predeclared there. */
  readonly only?: DialectName;
  /**
   * Python source for the rest of its members. What its top level makes is shared by all tasks. The
   * functions and values above are its predeclared names; those that start with `_` stay private.
   */
  readonly source?: string;
}

export class NativeModule extends Module {
  readonly members: Record<DialectName, Map<string, Value>>;

  constructor(readonly definition: ModuleDefinition) {
    super(definition.name, definition.doc);
    this.mark = SHARED;
    const values = Object.entries(definition.values ?? {});
    this.members = { starlark: new Map(values), python: new Map(values) };
    for (const declared of definition.functions ?? []) {
      for (const dialect of dialectsOf(declared)) {
        this.members[dialect].set(declared.name, declared);
      }
    }
  }

  protected member(name: string): Value | undefined {
    return this.members[machine.dialect.name].get(name);
  }

  protected memberNames(): string[] {
    return [...this.members[machine.dialect.name].keys()];
  }
}

export function defineModule(definition: ModuleDefinition): NativeModule {
  return new NativeModule(definition);
}

/** `_host` is the project's own business, and `__future__` is not. */
export function isInternalName(name: string): boolean {
  return name.startsWith("_") && name !== "__future__";
}
