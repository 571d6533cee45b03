import type { DialectName } from "../dialects";
import { BUILTIN, CLASSMETHOD, FUNCTION, METHOD, Obj, PROPERTY, STATICMETHOD } from "./object";
import type { Type, Value } from "./object";
import type { Code, Globals } from "./script-code";
import { preserve } from "./sharing";
import type { Outcome, Steps } from "./suspend";

/** How arguments map to parameters. Those come in this order, then `*args`, then `**kwargs`. */
export interface Signature {
  /** The positional parameters, then the keyword-only ones. */
  readonly names: readonly string[];
  readonly positional: number;
  readonly positionalOnly: number;
  readonly optional: readonly boolean[];
  readonly varargs: boolean;
  readonly kwargs: boolean;
}

/** Takes the function itself, then its parameters; `undefined` for one that was left out. */
export type Entry = (callee: never, ...parameters: unknown[]) => Outcome;

/** Calls with up to this many arguments can skip the binder. */
export const MAX_DIRECT = 6;

export abstract class Callable extends Obj {
  /** Bit n is set when n positional arguments can go straight to `entry`. */
  declare direct: number;
  declare entry: Entry;
  declare name: string;
  declare signature: Signature;
}

export function directMask(signature: Signature): number {
  const { positional, optional, varargs, kwargs } = signature;
  const required = optional.lastIndexOf(false) + 1;
  if (varargs || kwargs || required > positional) return 0;
  let mask = 0;
  for (let count = required; count <= Math.min(positional, MAX_DIRECT); count++) mask |= 1 << count;
  return mask;
}

/** A variable that an inner function shares. */
export class Cell {
  declare value: Value | undefined;
  /** All tasks share it, and this one has not yet called `unshare`. */
  declare shared: boolean;

  constructor(value: Value | undefined) {
    this.value = value;
    this.shared = false;
  }

  unshare(): void {
    preserve(this, "value");
    preserve(this, "shared");
    this.shared = false;
  }
}

/** Made by `def` or `lambda`. */
export class ScriptFunction extends Callable {
  declare readonly code: Code;
  declare readonly globals: Globals;
  declare readonly cells: readonly Cell[];
  /** By parameter. */
  declare readonly defaults: readonly (Value | undefined)[];

  constructor(
    code: Code,
    globals: Globals,
    cells: readonly Cell[],
    defaults: readonly (Value | undefined)[],
  ) {
    super();
    this.type = FUNCTION;
    this.mark = 0;
    this.direct = code.direct;
    this.entry = code.entry;
    this.name = code.name;
    this.signature = code.signature;
    this.code = code;
    this.globals = globals;
    this.cells = cells;
    this.defaults = defaults;
  }
}

/** Annotate its parameters yourself: `Value`, `Value | undefined`, `Value[]` or `Dict`. */
export type Implementation = (...parameters: never[]) => Outcome | Steps<Outcome>;

/** Made by `builtin` in define.ts. */
export class Builtin extends Callable {
  /** The type whose method this is; it then takes the receiver first. */
  owner: Type | undefined;
  /** Its implementation is a `function*`. */
  stepping = false;

  constructor(
    /** As help shows it: `split(sep=None, maxsplit=-1)`. */
    public header: string,
    readonly doc: string,
    readonly implementation: Implementation,
    /** The one dialect that has it, when not both do. */
    readonly only: DialectName | undefined,
  ) {
    super(BUILTIN);
  }
}

export class BoundMethod extends Obj {
  constructor(
    readonly receiver: Value,
    readonly method: Value,
  ) {
    super(METHOD);
  }
}

export class Property extends Obj {
  constructor(
    readonly getter: Value,
    readonly setter: Value = null,
    readonly deleter: Value = null,
  ) {
    super(PROPERTY);
  }
}

export class StaticMethod extends Obj {
  constructor(readonly method: Value) {
    super(STATICMETHOD);
  }
}

export class ClassMethod extends Obj {
  constructor(readonly method: Value) {
    super(CLASSMETHOD);
  }
}
