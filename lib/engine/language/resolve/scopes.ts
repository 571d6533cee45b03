import type { ClassStmt, Comprehension, FunctionNode, Name } from "../syntax/ast";

export interface Variable {
  readonly name: string;
  /** The function whose local it is; none for a global. */
  readonly owner: FunctionScope | undefined;
  /** Among its owner's locals, or among the globals. */
  readonly slot: number;
  /** An inner function uses it, so it lives in a cell. */
  captured: boolean;
  /** Something in the source assigns it. A global that nothing does is a builtin, or undefined. */
  assigned: boolean;
  /** `del` or the end of an `except` may unbind it. */
  deleted: boolean;
}

/** What becomes one JavaScript function: the top level, a def, a class body or a generator. */
export class FunctionScope {
  readonly locals: Variable[] = [];
  /** The variables of outer functions that it, or a function inside it, uses. */
  readonly free = new Map<Variable, number>();
  yields = false;
  /** It is a class whose methods use `super()` or `__class__`. */
  sharesClass = false;
  /** `:=` can change a local in the middle of an expression. */
  assignsInExpressions = false;

  constructor(
    readonly kind: "module" | "function" | "class",
    readonly qualifiedName: string,
    readonly parent: FunctionScope | undefined,
  ) {}
}

/** Where names are bound: a function's body, or a comprehension within it. */
export class Block {
  readonly variables = new Map<string, Variable>();
  readonly declared = new Map<string, "global" | "nonlocal">();

  constructor(
    readonly scope: FunctionScope,
    readonly parent: Block | undefined,
    readonly isComprehension = false,
  ) {}

  define(name: string): Variable {
    const existing = this.variables.get(name);
    if (existing) return existing;
    const { scope } = this;
    const slot = scope.locals.length;
    const variable = { name, owner: scope, slot, captured: false, assigned: true, deleted: false };
    scope.locals.push(variable);
    this.variables.set(name, variable);
    return variable;
  }
}

export interface Resolution {
  readonly top: FunctionScope;
  readonly globals: ReadonlyMap<string, Variable>;
  readonly variables: ReadonlyMap<Name, Variable>;
  /** For a name in a class body, what it means until the class binds it. */
  readonly fallbacks: ReadonlyMap<Name, Variable>;
  /** For each `super` in a method, the cell that will hold the class. */
  readonly classCells: ReadonlyMap<Name, Variable>;
  readonly blocks: ReadonlyMap<FunctionNode | ClassStmt | Comprehension, Block>;
  /** Has `from … import *`, so any global may be assigned. */
  readonly importsAll: boolean;
  /** Reads of globals that the source never assigns. */
  readonly external: readonly Name[];
}

/** A class body's two parameters. No script can write the second's name. */
export const CLASS_CELL = "__class__";
export const PREPARED = "<namespace>";
