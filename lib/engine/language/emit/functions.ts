/** Functions, classes and the top level, each of which becomes one JavaScript function. */
import type { FunctionScope } from "../resolve/scopes";
import { directMask, type Signature } from "../runtime";
import type { Code } from "../runtime/script-code";
import {
  docstring,
  type ClassStmt,
  type Expr,
  type FunctionNode,
  type Parameter,
  type Stmt,
} from "../syntax/ast";
import { emitSpreadArguments } from "./calls";
import { emitExpression } from "./expressions";
import { emitBlock } from "./statements";
import type { Atom, Unit } from "./unit";
import { cellOf, emitBind, placeOf } from "./variables";
import { NOWHERE, Writer } from "./writer";

interface Header {
  readonly name: string;
  readonly doc?: string | undefined;
  readonly parameters?: readonly Parameter[];
  readonly returns?: string | undefined;
}

function signatureOf(parameters: readonly Parameter[]): Signature {
  const count = (form: Parameter["form"]): number =>
    parameters.filter((one) => one.form === form).length;
  const named = parameters.filter(({ form }) => form !== "varargs" && form !== "kwargs");
  return {
    names: named.map(({ name }) => name.id),
    optional: named.map(({ fallback }) => fallback !== undefined),
    positional: named.length - count("keyword-only"),
    positionalOnly: count("positional-only"),
    varargs: count("varargs") > 0,
    kwargs: count("kwargs") > 0,
  };
}

function finish(w: Writer, header: Header, setUp = ""): Code {
  const { name, doc, parameters = [], returns } = header;
  const signature = signatureOf(parameters);
  const annotations = parameters.flatMap((one) =>
    one.annotation ? [[one.name.id, one.annotation] as const] : [],
  );
  if (returns) annotations.push(["return", returns]);
  const given = w.scope.kind === "class" ? 1 : 0;
  const cells = w.scope.locals.slice(given).filter(({ captured }) => captured);
  const wrap = cells.map(
    ({ slot }) => `l${slot}=new Cell(${slot < w.parameterCount ? `l${slot}` : ""});`,
  );
  const { source, dialect } = w.unit;
  const { qualifiedName } = w.scope;
  const description = { name, qualifiedName, doc, signature, annotations, source, dialect };
  return w.finish({ ...description, direct: directMask(signature) }, setUp + wrap.join(""));
}

function begin(unit: Unit, scope: FunctionScope, parameterCount: number): Writer {
  const w = new Writer(unit, scope, parameterCount);
  // What goes wrong on entry is shown at the call.
  w.checkpoint(NOWHERE, "--M.fuel<0||d>=M.depthMark", "entering(d)");
  for (const parameter of scope.locals.slice(0, parameterCount)) w.markBound(parameter);
  return w;
}

function closure(w: Writer, code: Code, scope: FunctionScope, defaults = "NOTHING"): string {
  const cells = [...scope.free.keys()].map((variable) => cellOf(w, variable));
  return `closure(${w.unit.constant(code)},G,${cells.length > 0 ? `[${cells.join()}]` : "NOTHING"},${defaults})`;
}

export function emitFunction(w: Writer, node: FunctionNode): string {
  const { parameters, body } = node;
  const { scope } = w.unit.resolution.blocks.get(node)!;
  const inner = begin(w.unit, scope, parameters.length);
  emitBlock(inner, body);
  inner.exit("return", "null");
  const setUp = parameters.map(({ fallback, form }, slot) => {
    if (form === "varargs") return `l${slot}=tupleOf(l${slot});`;
    return fallback ? `if(l${slot}===void 0)l${slot}=F.defaults[${slot}];` : "";
  });
  const code = finish(inner, { ...node, doc: docstring(body) }, setUp.join(""));
  if (!parameters.some(({ fallback }) => fallback)) return closure(w, code, scope);
  const defaults = parameters.map(({ fallback }) =>
    fallback ? emitExpression(w, fallback) : "void 0",
  );
  return closure(w, code, scope, `[${defaults.join()}]`);
}

/** A generator expression: a function of its first iterator, called at once. */
export function emitGenerator(
  w: Writer,
  scope: FunctionScope,
  iterator: Atom,
  body: (inner: Writer, source: Atom) => void,
): string {
  const inner = begin(w.unit, scope, 0);
  const source = inner.extraLocal();
  body(inner, source);
  inner.exit("return", "null");
  // The iterator arrives as the first argument, whose place is that of the first variable.
  const code = finish(inner, { name: "<genexpr>" }, `${source}=l0;l0=void 0;`);
  const made = w.temp(closure(w, code, scope));
  return `drawingFrom(${made}.entry(${made},${iterator}),${iterator})`;
}

export function emitDecorated(
  w: Writer,
  decorators: readonly Expr[],
  target: ClassStmt["target"],
  make: () => string,
): void {
  const callees = decorators.map((decorator) => emitExpression(w, decorator));
  const value = w.compute(make);
  for (let i = callees.length - 1; i >= 0; i--) {
    w.line(`${value}=${w.perform(decorators[i]!.at, `call(${callees[i]},[${value}])`)};`);
  }
  emitBind(w, target, value);
}

/** The body is a function that takes the class's cell and any prepared namespace, and returns its names. */
export function emitClass(w: Writer, node: ClassStmt): string {
  const block = w.unit.resolution.blocks.get(node)!;
  const inner = begin(w.unit, block.scope, 2);
  if (node.bases.length > 0) inner.members = block.variables;
  inner.annotations = inner.extraLocal();
  emitBlock(inner, node.body);
  const members = [...block.variables.values()].slice(2);
  const names = w.unit.constant(members.map(({ name }) => name));
  const values = members.map((variable) => placeOf(inner, variable));
  inner.exit("return", `namespaceOf(F,${names},[${values.join()}],${inner.annotations})`);
  const code = finish(inner, { name: node.name, doc: docstring(node.body) });
  const [bases, keywords] = emitSpreadArguments(w, node.bases);
  const body = w.temp(closure(w, code, block.scope));
  return w.perform(node.at, `buildClass(${body},${bases},${keywords},${block.scope.sharesClass})`);
}

/** The top level returns the value of its last statement, when that is an expression. */
export function emitTopLevel(unit: Unit, body: readonly Stmt[]): Code {
  const w = begin(unit, unit.resolution.top, 0);
  const last = body.at(-1);
  emitBlock(w, last?.kind === "expression" ? body.slice(0, -1) : body);
  w.exit("return", last?.kind === "expression" ? emitExpression(w, last.value) : "null");
  return finish(w, { name: unit.dialect.pythonSyntax ? "<module>" : "<toplevel>" });
}
