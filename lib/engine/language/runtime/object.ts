/**
 * What a script's values are in JavaScript.
 *
 * None is `null` and a bool a boolean. An int is a `number` when it is a safe integer (never -0)
 * and a `bigint` only when it is not. A str is a string, indexed by code point through text.ts.
 * All else, every float included, is an Obj; an instance of a subclass of str, int or float is a
 * Boxed (instance.ts). `undefined` is never a value: it means "absent".
 */
import type { DialectName } from "../dialects";
import type { Dict } from "./dict";
import type { Builtin } from "./functions";
import { machine, tick } from "./machine";
import { SHARED, journal, preserve } from "./sharing";

export type Int = number | bigint;
export type Value = null | boolean | number | bigint | string | Obj;

/**
 * Extend this for a native type. Its operators are the dunder methods of its Type, and the memory
 * walk follows its fields by itself, through arrays, Maps and plain records.
 */
export class Obj {
  // Hot classes declare their fields: initializers would make each allocation much slower.
  declare type: Type;
  /** The last memory walk that reached this object, or SHARED (see sharing.ts). */
  declare mark: number;
  /** Attributes that a script has set, where they are not kept in an Instance's slots. */
  declare attributes?: Dict;

  /** The commonest classes pass no type and set these themselves: V8 cannot tune a shared store. */
  constructor(type?: Type) {
    if (type === undefined) return;
    this.type = type;
    this.mark = 0;
  }
}

export interface TypeOptions {
  readonly base?: Type;
  readonly doc?: string;
  /** For a class with several bases: those, and all its ancestors in the order of lookup. */
  readonly lineage?: { readonly bases: readonly Type[]; readonly ancestors: readonly Type[] };
  /** What Starlark's `type()` calls it, where that differs. */
  readonly starlarkName?: string;
  /** For `<class 'datetime.date'>`. */
  readonly module?: string;
}

let lastVersion = 0;
const ABSENT: unique symbol = Symbol("absent");
const MAX_REMEMBERED = 256;
const LONGEST_REMEMBERED = 64;

/**
 * V8's one copy of a name, which a Map finds without comparing characters. Nor does it keep alive a
 * long text that the name was sliced from, as a shared class otherwise would.
 */
export function interned(name: string): string {
  return Object.keys({ [name]: 0 })[0]!;
}

/**
 * A class. Native ones are shared by all tasks, and no script can change them. A scripted one may
 * be shared too, so change it only through its methods.
 */
export class Type extends Obj {
  /** Of its bases, the one that decides what its instances are in JavaScript. */
  readonly base: Type | undefined;
  readonly bases: readonly Type[];
  /** The method resolution order: itself, then its ancestors. */
  readonly mro: readonly Type[];
  /** It or an ancestor has several bases, so its order is not simply the chain of `base`. */
  readonly mixed: boolean;
  readonly doc: string | undefined;
  readonly starlarkName: string;
  readonly module: string | undefined;
  /** Made by a `class` statement. */
  scripted = false;
  /** Its own attributes, as each dialect sees them. */
  members: Record<DialectName, Map<string, Value>>;
  /**
   * The dunder methods that stand for what the runtime does with a native type by itself. `lookup`
   * never gives one, so operators keep their short way; `super().__len__` and the like do find them.
   */
  implicit: Map<string, Value> | undefined;
  /** It has abstract methods, so it cannot be instantiated. */
  isAbstract = false;
  /** What calling a native type runs. */
  readonly constructors: Partial<Record<DialectName, Builtin>> = {};
  /** Makes an empty instance of a subclass. A type without it cannot be subclassed. */
  allocate: ((type: Type) => Obj) | undefined;
  /** Where its instances keep each attribute. */
  slots = new Map<string, number>();
  /** Unique to this class as it is now, so that compiled code can cache lookups against it. */
  version = ++lastVersion;
  subclasses: Type[] = [];
  /** The slots that are known to be simply read and written, with no property or hook in the way. */
  plainSlots = new Map<string, number>();
  private found = new Map<string, Value | typeof ABSENT>();

  constructor(
    readonly name: string,
    options: TypeOptions = {},
  ) {
    super(roots.type!);
    const { base = roots.object, lineage } = options;
    this.base = base;
    this.bases = lineage?.bases ?? (base ? [base] : []);
    this.mro = [this, ...(lineage?.ancestors ?? base?.mro ?? [])];
    this.mixed = lineage !== undefined || (base?.mixed ?? false);
    this.doc = options.doc;
    this.module = options.module;
    this.starlarkName = options.starlarkName ?? name;
    this.members = { starlark: new Map(), python: new Map() };
  }

  /** An attribute of this class or of a base. */
  lookup(name: string): Value | undefined {
    if (!this.scripted || !machine.dialect.pythonSyntax) return this.search(name);
    const known = this.found.get(name);
    if (known !== undefined) return known === ABSENT ? undefined : known;
    const member = this.search(name);
    if (this.found.size >= MAX_REMEMBERED) this.found.clear();
    if (name.length <= LONGEST_REMEMBERED)
      this.found.set(
        name.length < 13 ? name : interned(name),
        member === undefined ? ABSENT : member,
      );
    return member;
  }

  /** What `super()` finds: an attribute of the classes that come after `owner` in this one's order. */
  lookupAfter(owner: Type, name: string): Value | undefined {
    return this.mixed ? this.search(name, this.mro.indexOf(owner) + 1) : owner.base?.lookup(name);
  }

  private search(name: string, from = 0): Value | undefined {
    const { mro } = this;
    for (let i = from; i < mro.length; i++) {
      const ancestor = mro[i]!;
      const { members } = ancestor;
      const own = (machine.dialect.pythonSyntax ? members.python : members.starlark).get(name);
      if (own !== undefined) return own;
      // In `class A(dict, Mixin)`, what a dict does by itself comes before the mixin's method.
      if (this.mixed && ancestor.implicit?.has(name)) break;
    }
    return undefined;
  }

  isSubtypeOf(other: Type): boolean {
    return this === other || this.base === other || this.mro.includes(other);
  }

  /** Call after changing a scripted class's members; name the one if only its data has changed. */
  changed(dataName?: string): void {
    tick();
    if (this.isCommon("found")) this.found = new Map();
    if (dataName !== undefined) this.found.delete(dataName);
    else {
      this.found.clear();
      this.renumber();
    }
    for (const subclass of this.subclasses) subclass.changed(dataName);
  }

  /** A scripted class's members, for changing them. Call `changed` afterwards. */
  writableMembers(): Map<string, Value> {
    if (this.isCommon("members")) {
      const python = new Map(this.members.python);
      this.members = { python, starlark: python };
      journal().patched = true;
    }
    return this.members.python;
  }

  setAbstract(isAbstract: boolean): void {
    if (this.mark === SHARED) preserve(this, "isAbstract");
    this.isAbstract = isAbstract;
  }

  addSubclass(subclass: Type): void {
    if (this.isCommon("subclasses")) this.subclasses = [...this.subclasses];
    this.subclasses.push(subclass);
  }

  /** Gives its instances a place for one more attribute. */
  addSlot(name: string): void {
    if (this.isCommon("slots")) this.slots = new Map(this.slots);
    this.slots.set(name, this.slots.size);
    this.renumber();
  }

  private renumber(): void {
    if (this.mark === SHARED) preserve(this, "version");
    this.version = ++lastVersion;
    if (this.isCommon("plainSlots")) this.plainSlots = new Map();
    else this.plainSlots.clear();
  }

  /** Whether the field is still that of all tasks, in which case the caller must replace it. */
  private isCommon(field: string): boolean {
    return this.mark === SHARED && preserve(this, field);
  }
}

// `object` is a type and `type` is an object, so the first two are tied together afterwards.
const roots: { object?: Type; type?: Type } = {};
export const OBJECT = (roots.object = new Type("object", { doc: "The base of every class." }));
export const TYPE = (roots.type = new Type("type", { doc: "The class of classes." }));
OBJECT.type = TYPE.type = TYPE;

export const NONE = new Type("NoneType");
export const INT = new Type("int", { doc: "A whole number of any size." });
export const BOOL = new Type("bool", { base: INT, doc: "True or False." });
export const FLOAT = new Type("float", { doc: "A 64-bit floating-point number." });
export const STR = new Type("str", { starlarkName: "string", doc: "Text, indexed by code point." });
export const BYTES = new Type("bytes", { doc: "An immutable sequence of bytes." });
export const BYTEARRAY = new Type("bytearray", { doc: "A mutable sequence of bytes." });
export const LIST = new Type("list", { doc: "A mutable sequence." });
export const TUPLE = new Type("tuple", { doc: "An immutable sequence." });
export const DICT = new Type("dict", { doc: "A mapping that keeps insertion order." });
export const SET = new Type("set", { doc: "A mutable collection of distinct values." });
export const FROZENSET = new Type("frozenset", { doc: "An immutable set." });
export const RANGE = new Type("range", { doc: "An arithmetic sequence of ints." });
export const SLICE = new Type("slice", { doc: "The start, stop and step of a subscript." });
export const STRUCT = new Type("struct", { doc: "An immutable record with named fields." });
export const MODULE = new Type("module");
export const FUNCTION = new Type("function");
export const BUILTIN = new Type("builtin_function_or_method");
export const METHOD = new Type("method", { starlarkName: "builtin_function_or_method" });
export const PROPERTY = new Type("property", { doc: "An attribute computed by methods." });
export const STATICMETHOD = new Type("staticmethod", { doc: "A method that takes no instance." });
export const CLASSMETHOD = new Type("classmethod", { doc: "A method that takes the class." });
/** The base of native iterators, from which they get `__iter__` and `__next__`. */
export const ITERATOR = new Type("iterator");

export const NOT_IMPLEMENTED = new Obj(new Type("NotImplementedType"));
export const ELLIPSIS = new Obj(new Type("ellipsis"));

export function typeOf(value: Value): Type {
  if (typeof value === "object") return value === null ? NONE : value.type;
  if (typeof value === "string") return STR;
  return typeof value === "boolean" ? BOOL : INT;
}

/** The name of the value's type in the running dialect. */
export function typeName(value: Value): string {
  const type = typeOf(value);
  return machine.dialect.pythonSyntax ? type.name : type.starlarkName;
}

export function isInt(value: unknown): value is Int {
  return typeof value === "number" || typeof value === "bigint";
}
