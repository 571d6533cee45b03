/**
 * The second pass, between the parser and the emitter: finds the variable that each name means.
 *
 * Why there is such a pass. Looking a name up in a table each time that it is used would be slow,
 * and would put a script's own words into the JavaScript that is made from it. So every variable
 * gets a number here, and the emitter writes only numbers. For
 *
 *     rate = 2
 *     def scaled(items):
 *         base = len(items)
 *         return lambda n: base + n * rate
 *
 * `rate` and `len` are globals, each a slot in the module's array. `items` and `n` are locals, which
 * become JavaScript variables. `base` is a local too, but the lambda outlives the call that made it,
 * so it is marked `captured` and lives in a Cell that the two functions share.
 *
 * Why it takes two rounds. A name that a function binds anywhere is local to all of it, even above
 * the binding. So the walk only defines variables and notes each use, and the uses are looked up
 * once the whole file has been seen.
 *
 * Scopes and blocks (scopes.ts). A scope is what becomes one JavaScript function, and owns the
 * slots. A block is where names are visible. They differ for a list, set or dict comprehension,
 * which hides its variables in a block of its own but runs in line, in the scope around it.
 *
 * The rules that surprise people are Python's:
 * - A class body is a scope, but its methods cannot see its names.
 * - In a class body, a name that the class has not bound yet reads the global (`fallbacks`).
 * - A bare `super()` needs the class, which does not exist until its body has run. Each class body
 *   therefore has a hidden variable for it, which methods capture like any other (`classCells`).
 * - `:=` in a comprehension binds outside the comprehension.
 *
 * A builtin is just a global that nothing assigns. Knowing that lets the emitter call `len` directly.
 *
 * This pass also checks what the grammar alone cannot: what may be assigned to, and where `return`,
 * `break`, `yield` and `load` may stand. It collects its errors, so that an author sees them all at
 * once. It never changes the tree: its answers are in Maps, by node.
 */
import type { Dialect } from "../dialects";
import { forEachChild } from "../syntax/ast";
import type {
  AnyNode,
  ClassStmt,
  Comprehension,
  Expr,
  FunctionNode,
  Name,
  Stmt,
} from "../syntax/ast";
import { notInStarlark } from "../syntax/habits";
import { SourceError } from "../syntax/source";
import {
  Block,
  CLASS_CELL,
  FunctionScope,
  PREPARED,
  type Resolution,
  type Variable,
} from "./scopes";

const TARGET_DESCRIPTIONS: Partial<Record<Expr["kind"], string>> = {
  call: "a function call",
  literal: "a literal",
  comparison: "a comparison",
};

class Resolver implements Resolution {
  readonly top = new FunctionScope("module", "", undefined);
  readonly globals = new Map<string, Variable>();
  readonly variables = new Map<Name, Variable>();
  readonly fallbacks = new Map<Name, Variable>();
  readonly classCells = new Map<Name, Variable>();
  readonly blocks = new Map<FunctionNode | ClassStmt | Comprehension, Block>();
  readonly errors: SourceError[] = [];
  external: Name[] = [];
  importsAll = false;
  private readonly root = new Block(this.top, undefined);
  private block = this.root;
  private loops = 0;
  private readonly uses: { name: Name; block: Block; role: "read" | "write" | "delete" }[] = [];

  constructor(private readonly dialect: Dialect) {}

  file(body: readonly Stmt[]): void {
    for (const statement of body) {
      if (statement.kind === "from") this.bindImports(statement);
      else this.visit(statement);
    }
    for (const { name, block, role } of this.uses) this.resolveUse(name, block, role);
    this.external = this.external.filter((name) => !this.globals.get(name.id)!.assigned);
  }

  private fail(at: number, message: string): void {
    this.errors.push(new SourceError(at, message));
  }

  private readonly visit = (node: AnyNode | undefined): void => {
    if (!node) return;
    switch (node.kind) {
      case "name":
        return void this.uses.push({ name: node, block: this.block, role: "read" });
      case "function":
        return this.function(node);
      case "class":
        return this.class(node);
      case "comprehension":
        return this.comprehension(node);
      case "list":
      case "tuple":
      case "set":
        return node.items.forEach((item) =>
          this.visit(item.kind === "starred" ? item.value : item),
        );
      case "starred":
        return this.fail(node.at, "a starred expression must be in a list, tuple or set");
      case "walrus":
        this.block.scope.assignsInExpressions = true;
        this.visit(node.value);
        return this.bind(node.target, "write", true);
      case "assign":
        this.visit(node.value);
        return node.targets.forEach((target) => this.target(target));
      case "augmented":
      case "annotated":
        return this.singleAssignment(node);
      case "delete":
        return this.target(node.target, "delete");
      case "for":
      case "while":
        return this.loop(node);
      case "def":
        node.decorators.forEach(this.visit);
        this.visit(node.value);
        return this.bind(node.target);
      case "import":
        return this.bind(node.target);
      case "from":
        if (!this.dialect.pythonSyntax)
          this.fail(node.at, "load must be at the top level of the file");
        return this.bindImports(node);
      case "global":
      case "nonlocal":
        return node.names.forEach((name) => this.declare(name, node.kind, node.at));
      case "try":
        for (const { target } of node.handlers) if (target) this.bind(target, "delete");
        break;
      case "with":
        for (const { value, target } of node.items) {
          this.visit(value);
          if (target) this.target(target);
        }
        return node.body.forEach(this.visit);
      case "capture-pattern":
      case "star-pattern":
      case "mapping-pattern":
        if (node.target) this.bind(node.target);
        break;
      default:
        this.checkPlace(node);
    }
    forEachChild(node, this.visit);
  };

  private checkPlace({ kind, at }: AnyNode): void {
    const inFunction = this.block.scope.kind === "function";
    if ((kind === "break" || kind === "continue") && this.loops === 0)
      this.fail(at, `${kind} is not in a loop`);
    if (kind === "return" && !inFunction) this.fail(at, "return is not in a function");
    if (kind !== "yield" && kind !== "yield-from") return;
    if (!inFunction || this.block.isComprehension)
      this.fail(at, "yield is not directly in a function");
    else this.block.scope.yields = true;
  }

  private singleAssignment(node: Stmt & { kind: "augmented" | "annotated" }): void {
    const { target } = node;
    if (target.kind === "list" || target.kind === "tuple")
      this.fail(target.at, "only a single target can stand here");
    if (node.kind === "annotated" && this.block.scope.kind === "class") this.visit(node.annotation);
    this.visit(node.value);
    this.target(target);
  }

  private loop(node: Stmt & { kind: "for" | "while" }): void {
    this.visit(node.kind === "for" ? node.iterable : node.test);
    if (node.kind === "for") this.target(node.target);
    this.loops++;
    node.body.forEach(this.visit);
    this.loops--;
    node.otherwise.forEach(this.visit);
  }

  private bindImports(node: Stmt & { kind: "from" }): void {
    for (const { target } of node.names) this.bind(target);
    if (node.names.length > 0) return;
    this.importsAll = true;
    if (this.block !== this.root) this.fail(node.at, "import * is only allowed at the top level");
  }

  private target(node: Expr, role: "write" | "delete" = "write"): void {
    if (node.kind === "name") return this.bind(node, role);
    if (node.kind === "index" && node.index.kind === "slice" && !this.dialect.pythonSyntax) {
      this.fail(node.at, notInStarlark("sliceAssignment"));
    }
    if (node.kind === "attribute" || node.kind === "index") return this.visit(node);
    if (node.kind !== "list" && node.kind !== "tuple") {
      const verb = role === "write" ? "assign to" : "delete";
      return this.fail(
        node.at,
        `cannot ${verb} ${TARGET_DESCRIPTIONS[node.kind] ?? "this expression"}`,
      );
    }
    let stars = role === "write" ? 0 : 1;
    for (const item of node.items)
      this.target(item.kind === "starred" && stars++ === 0 ? item.value : item, role);
  }

  private declare(name: string, kind: "global" | "nonlocal", at: number): void {
    if (this.block.variables.has(name))
      return this.fail(at, `'${name}' is assigned before its ${kind} declaration`);
    if (this.block === this.root && kind === "nonlocal")
      return this.fail(at, "nonlocal is not in a function");
    this.block.declared.set(name, kind);
    if (kind === "nonlocal")
      this.uses.push({ name: { kind: "name", at, id: name }, block: this.block, role: "read" });
  }

  private bind(name: Name, role: "write" | "delete" = "write", skipComprehensions = false): void {
    let { block } = this;
    while (skipComprehensions && block.isComprehension) block = block.parent!;
    if (block !== this.root && !block.declared.has(name.id)) block.define(name.id);
    this.uses.push({ name, block: this.block, role });
  }

  private within(block: Block, walk: () => void): void {
    const [outer, loops] = [this.block, this.loops];
    [this.block, this.loops] = [block, 0];
    walk();
    [this.block, this.loops] = [outer, loops];
  }

  private innerScope(kind: "function" | "class", name: string): FunctionScope {
    const { scope } = this.block;
    if (scope.kind === "module" || !this.dialect.pythonSyntax)
      return new FunctionScope(kind, name, scope);
    const separator = scope.kind === "class" ? "." : ".<locals>.";
    return new FunctionScope(kind, scope.qualifiedName + separator + name, scope);
  }

  private function(node: FunctionNode): void {
    for (const { fallback } of node.parameters) this.visit(fallback);
    const block = new Block(this.innerScope("function", node.name), this.block);
    this.blocks.set(node, block);
    for (const { name } of node.parameters) this.variables.set(name, block.define(name.id));
    this.within(block, () => node.body.forEach(this.visit));
  }

  private class(node: ClassStmt): void {
    node.decorators.forEach(this.visit);
    for (const { value } of node.bases) this.visit(value);
    const block = new Block(this.innerScope("class", node.name), this.block);
    this.blocks.set(node, block);
    block.define(CLASS_CELL).captured = true;
    block.define(PREPARED);
    this.within(block, () => node.body.forEach(this.visit));
    this.bind(node.target);
  }

  private comprehension(node: Comprehension): void {
    // The first iterable is evaluated outside, before any of the comprehension's names exist.
    this.visit(node.clauses[0]!.value);
    const scope =
      node.form === "generator" ? this.innerScope("function", "<genexpr>") : this.block.scope;
    if (node.form === "generator") scope.yields = true;
    const block = new Block(scope, this.block, true);
    this.blocks.set(node, block);
    this.within(block, () => {
      node.clauses.forEach(({ target, value }, index) => {
        if (index > 0) this.visit(value);
        if (target) this.target(target);
      });
      this.visit(node.key);
      this.visit(node.element);
    });
  }

  private resolveUse(name: Name, block: Block, role: "read" | "write" | "delete"): void {
    const variable = this.lookup(name.id, block, block.scope) ?? this.global(name.id);
    this.variables.set(name, variable);
    if (role !== "read") variable.assigned = true;
    else if (!variable.owner) this.external.push(name);
    if (role === "delete") variable.deleted = true;
    if (!variable.owner && block.declared.get(name.id) === "nonlocal") {
      this.fail(name.at, `no binding for nonlocal '${name.id}' found`);
    }
    if (variable.owner?.kind === "class" && variable.owner === block.scope) {
      this.fallbacks.set(name, this.global(name.id));
    }
    const cell =
      name.id === "super" && !variable.owner && this.lookup(CLASS_CELL, block, block.scope);
    if (cell && block.scope.kind === "function") this.classCells.set(name, cell);
  }

  private lookup(id: string, from: Block, user: FunctionScope): Variable | undefined {
    for (let block: Block | undefined = from; block; block = block.parent) {
      // A class's names are not visible inside its methods and comprehensions.
      const hidden = block.scope.kind === "class" && block !== from && !block.isComprehension;
      if (hidden && id !== CLASS_CELL) continue;
      if (block.declared.get(id) === "global") return undefined;
      const variable = block.variables.get(id);
      if (!variable) continue;
      if (id === CLASS_CELL) block.scope.sharesClass = true;
      for (let scope = user; scope !== variable.owner; scope = scope.parent!) {
        variable.captured = true;
        if (!scope.free.has(variable)) scope.free.set(variable, scope.free.size);
      }
      return variable;
    }
    return undefined;
  }

  private global(name: string): Variable {
    let variable = this.globals.get(name);
    if (!variable) {
      const slot = this.globals.size;
      variable = { name, owner: undefined, slot, captured: false, assigned: false, deleted: false };
      this.globals.set(name, variable);
    }
    return variable;
  }
}

export function resolve(
  body: readonly Stmt[],
  dialect: Dialect,
): Resolution & { errors: SourceError[] } {
  const resolver = new Resolver(dialect);
  resolver.file(body);
  return resolver;
}
