/** Expressions, from the loosest binding to the tightest. */
import type { BinaryOperator } from "../runtime";
import type { Comparator, Expr, FunctionNode, Link } from "./ast";
import type { Cursor } from "./cursor";
import { parseParameters } from "./parameters";
import { parsePrimary } from "./primaries";

const STARTS_EXPRESSION = new Set(
  "name number string fstring ( [ { - + ~ * not lambda ... await".split(" "),
);

export function startsExpression(p: Cursor): boolean {
  return STARTS_EXPRESSION.has(p.token.kind);
}

/** One item, or a tuple without parentheses. */
export function parseTuple(p: Cursor, item: (p: Cursor) => Expr = parseItem): Expr {
  const { at } = p.token;
  const first = item(p);
  if (!p.is(",")) return first;
  const items = [first];
  while (p.take(",") && startsExpression(p)) items.push(item(p));
  return { kind: "tuple", at, items };
}

/** What may stand on the right of `=`. */
export function parseValue(p: Cursor): Expr {
  if (!p.is("yield")) return parseTuple(p);
  p.requirePython("yield");
  const { at } = p.next();
  if (p.take("from")) return { kind: "yield-from", at, value: parseExpression(p) };
  return { kind: "yield", at, value: startsExpression(p) ? parseTuple(p) : undefined };
}

function parseStarred(p: Cursor): Expr {
  p.requirePython("star");
  return { kind: "starred", at: p.next().at, value: parseOperand(p) };
}

/** An item of a list or tuple, which may be starred. */
export function parseItem(p: Cursor): Expr {
  return p.is("*") ? parseStarred(p) : parseExpression(p);
}

/** The target of a `for`, which stops before `in`. */
export function parseTargets(p: Cursor): Expr {
  return parseTuple(p, () => (p.is("*") ? parseStarred(p) : parseOperand(p)));
}

export function parseExpression(p: Cursor): Expr {
  if (p.is("lambda")) return p.nested(() => parseLambda(p));
  if (p.is("name") && p.peek().kind === ":=") {
    const target = p.name();
    p.requirePython("walrus");
    return { kind: "walrus", at: p.next().at, target, value: p.nested(() => parseExpression(p)) };
  }
  const then = parseDisjunction(p);
  if (!p.is("if")) return then;
  const { at } = p.next();
  const test = parseDisjunction(p);
  p.expect("else");
  return { kind: "conditional", at, test, then, otherwise: p.nested(() => parseExpression(p)) };
}

export function parseLambda(p: Cursor, parseBody = parseExpression): FunctionNode {
  const { at } = p.next();
  const parameters = parseParameters(p, ":");
  const value = parseBody(p);
  const name = p.dialect.pythonSyntax ? "<lambda>" : "lambda";
  return { kind: "function", at, name, parameters, body: [{ kind: "return", at, value }] };
}

function parseLogical(p: Cursor, operator: "and" | "or", operand: (p: Cursor) => Expr): Expr {
  const first = operand(p);
  if (!p.is(operator)) return first;
  const { at } = p.token;
  const operands = [first];
  while (p.take(operator)) operands.push(operand(p));
  return { kind: "logical", at, operator, operands };
}

export function parseDisjunction(p: Cursor): Expr {
  return parseLogical(p, "or", parseConjunction);
}

function parseConjunction(p: Cursor): Expr {
  return parseLogical(p, "and", parseNegation);
}

function parseNegation(p: Cursor): Expr {
  if (!p.is("not")) return parseComparison(p);
  return { kind: "not", at: p.next().at, operand: p.nested(() => parseNegation(p)) };
}

const COMPARATORS = new Set(["<", "<=", ">", ">=", "==", "!=", "in"]);

function takeComparator(p: Cursor): Comparator | undefined {
  if (COMPARATORS.has(p.token.kind)) return p.next().kind as Comparator;
  if (p.take("not")) return p.expect("in") && "not in";
  if (!p.is("is")) return undefined;
  p.requirePython("is");
  p.next();
  return p.take("not") ? "is not" : "is";
}

function parseComparison(p: Cursor): Expr {
  const first = parseOperand(p);
  const rest: Link<Comparator>[] = [];
  for (let { at } = p.token, operator; (operator = takeComparator(p)); { at } = p.token) {
    if (rest.length > 0) p.requirePython("chainedComparison", at);
    rest.push({ operator, at, operand: parseOperand(p) });
  }
  return rest[0] ? { kind: "comparison", at: rest[0].at, first, rest } : first;
}

const PRECEDENCE = new Map(
  ["|", "^", "&", "<< >>", "+ -", "* / // % @"].flatMap((level, index) =>
    level.split(" ").map((operator) => [operator, index + 1] as const),
  ),
);

/** Arithmetic: operators that bind at least as tightly as `least`, applied from the left. */
export function parseOperand(p: Cursor, least = 1): Expr {
  const first = parseUnary(p);
  const rest: Link<BinaryOperator>[] = [];
  for (let level; (level = PRECEDENCE.get(p.token.kind) ?? 0) >= least;) {
    if (p.is("@")) p.requirePython("matmul");
    const { kind, at } = p.next();
    rest.push({ operator: kind as BinaryOperator, at, operand: parseOperand(p, level + 1) });
  }
  return rest[0] ? { kind: "binary", at: rest[0].at, first, rest } : first;
}

export function parseUnary(p: Cursor): Expr {
  const { kind, at } = p.token;
  if (kind === "-" || kind === "+" || kind === "~") {
    p.next();
    const operand = p.nested(() => parseUnary(p));
    if (kind === "-" && operand.kind === "literal" && typeof operand.value === "number") {
      return { kind: "literal", at, value: 0 - operand.value };
    }
    return { kind: "unary", at, operator: kind, operand };
  }
  const first = parsePrimary(p);
  if (!p.is("**")) return first;
  p.requirePython("power");
  const link = { operator: "**" as const, at: p.next().at, operand: p.nested(() => parseUnary(p)) };
  return { kind: "binary", at: link.at, first, rest: [link] };
}
