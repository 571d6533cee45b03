/**
 * The syntax tree of both dialects. `at` is the source offset that an error in the node points to.
 * Runs of operators and `elif` are lists, so that a long one does not make the tree deep.
 */
import type { BinaryOperator, Ordering, UnaryOperator, Value } from "../runtime";

type Node<Kind extends string, Fields = unknown> = { kind: Kind; at: number } & Fields;

export type Name = Node<"name", { id: string }>;
export type Literal = Node<"literal", { value: Value }>;
export type Field = Node<"field", { value: Expr; conversion?: string; spec?: FString }>;
export type FString = Node<"fstring", { parts: (Literal | Field)[] }>;
export type Sequence = Node<"list" | "tuple" | "set", { items: Expr[] }>;
/** An entry without a key is `**value`. */
export type DictDisplay = Node<"dict", { entries: { key?: Expr; value: Expr }[] }>;
export type Comparator = Ordering | "==" | "!=" | "in" | "not in" | "is" | "is not";
export type Link<Operator> = { operator: Operator; at: number; operand: Expr };
export type Binary = Node<"binary", { first: Expr; rest: Link<BinaryOperator>[] }>;
export type Comparison = Node<"comparison", { first: Expr; rest: Link<Comparator>[] }>;
export type Logical = Node<"logical", { operator: "and" | "or"; operands: Expr[] }>;
export type Argument = { at: number; keyword?: string; spread?: "*" | "**"; value: Expr };
export type Call = Node<"call", { callee: Expr; args: Argument[] }>;
export type Attribute = Node<"attribute", { target: Expr; name: string }>;
export type Index = Node<"index", { target: Expr; index: Expr }>;
/** `for target in value`, or without a target `if value`. */
export type Clause = { at: number; target?: Expr; value: Expr };
export type Comprehension = Node<
  "comprehension",
  { form: "list" | "set" | "dict" | "generator"; key?: Expr; element: Expr; clauses: Clause[] }
>;

export type Expr =
  | Name
  | Literal
  | FString
  | Field
  | Sequence
  | DictDisplay
  | Binary
  | Comparison
  | Logical
  | Call
  | Attribute
  | Index
  | Comprehension
  | FunctionNode
  | Node<"starred", { value: Expr }>
  | Node<"unary", { operator: UnaryOperator; operand: Expr }>
  | Node<"not", { operand: Expr }>
  | Node<"conditional", { test: Expr; then: Expr; otherwise: Expr }>
  | Node<"slice", { start?: Expr; stop?: Expr; step?: Expr }>
  | Node<"walrus", { target: Name; value: Expr }>
  | Node<"yield", { value?: Expr }>
  | Node<"yield-from", { value: Expr }>;

export interface Parameter {
  name: Name;
  form: "positional-only" | "positional" | "keyword-only" | "varargs" | "kwargs";
  fallback?: Expr;
  /** As written. Annotations of functions are never evaluated. */
  annotation?: string;
}

/** A `def`'s function, or a lambda with a body of one `return`. */
export type FunctionNode = Node<
  "function",
  { name: string; parameters: Parameter[]; returns?: string; body: Stmt[] }
>;

export type ClassStmt = Node<
  "class",
  { target: Name; name: string; decorators: Expr[]; bases: Argument[]; body: Stmt[] }
>;
export type Handler = { at: number; classes?: Expr; target?: Name; body: Stmt[] };
export type Try = Node<
  "try",
  { body: Stmt[]; handlers: Handler[]; otherwise: Stmt[]; cleanup: Stmt[] }
>;
export type With = Node<"with", { items: { value: Expr; target?: Expr }[]; body: Stmt[] }>;
export type Match = Node<
  "match",
  { subject: Expr; cases: { pattern: Pattern; guard?: Expr; body: Stmt[] }[] }
>;
export type Annotated = Node<
  "annotated",
  { target: Expr; annotation: Expr; text: string; value?: Expr }
>;
/** `import a.b` binds the package `a`; with `as` it binds the module itself. */
export type Import = Node<"import", { module: string; target: Name; bindsPackage: boolean }>;
/** `from … import …`, and Starlark's `load`. No names is `*`. */
export type From = Node<"from", { module: string; names: { name: string; target: Name }[] }>;

export type Stmt =
  | ClassStmt
  | Try
  | With
  | Match
  | Annotated
  | Import
  | From
  | Node<"expression", { value: Expr }>
  | Node<"assign", { targets: Expr[]; value: Expr }>
  | Node<"augmented", { target: Expr; operator: BinaryOperator; value: Expr }>
  | Node<"if", { branches: { test: Expr; body: Stmt[] }[]; otherwise: Stmt[] }>
  | Node<"while", { test: Expr; body: Stmt[]; otherwise: Stmt[] }>
  | Node<"for", { target: Expr; iterable: Expr; body: Stmt[]; otherwise: Stmt[] }>
  | Node<"break" | "continue" | "pass">
  | Node<"return", { value?: Expr }>
  | Node<"def", { target: Name; decorators: Expr[]; value: FunctionNode }>
  | Node<"raise", { value?: Expr; cause?: Expr }>
  | Node<"assert", { test: Expr; message?: Expr }>
  | Node<"delete", { target: Expr }>
  | Node<"global" | "nonlocal", { names: string[] }>;

export type Pattern =
  /** `_`, `name` or `pattern as name`. */
  | Node<"capture-pattern", { inner?: Pattern; target?: Name }>
  | Node<"star-pattern", { target?: Name }>
  | Node<"value-pattern", { value: Expr }>
  | Node<"or-pattern", { options: Pattern[] }>
  | Node<"sequence-pattern", { items: Pattern[] }>
  | Node<"mapping-pattern", { keys: Expr[]; items: Pattern[]; target?: Name }>
  /** The last `keywords.length` items are matched against those attributes. */
  | Node<"class-pattern", { type: Expr; items: Pattern[]; keywords: string[] }>;

export type AnyNode = Expr | Stmt | Pattern;

/** Visits the nodes directly inside this one. */
export function forEachChild(node: AnyNode, visit: (child: AnyNode) => void): void {
  const descend = (holder: object): void => {
    for (const part of Object.values(holder) as unknown[]) {
      if (typeof part !== "object" || part === null) continue;
      if ("kind" in part) visit(part as AnyNode);
      else descend(part);
    }
  };
  if (node.kind !== "literal" && node.kind !== "name") descend(node);
}

export function docstring(body: readonly Stmt[]): string | undefined {
  const first = body[0];
  if (first?.kind !== "expression" || first.value.kind !== "literal") return undefined;
  return typeof first.value.value === "string" ? first.value.value : undefined;
}

/** The docstring without the indentation of the code around it. */
export function description(body: readonly Stmt[]): string | undefined {
  const [first, ...rest] = docstring(body)?.split("\n") ?? [];
  if (first === undefined) return undefined;
  const indents = rest.map((line) => line.search(/\S/)).filter((indent) => indent >= 0);
  const margin = indents.reduce((least, indent) => Math.min(least, indent), Infinity);
  return [first, ...rest.map((line) => line.slice(margin))].join("\n").trim();
}
