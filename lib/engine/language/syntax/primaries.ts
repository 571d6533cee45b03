/** Atoms, and the calls, subscripts and attributes that follow them. */
import { MAX_NESTING } from "../limits";
import { Bytes, ELLIPSIS } from "../runtime";
import type { Argument, Clause, Comprehension, Expr, FString, Field, Literal } from "./ast";
import { CONSTANTS, type Cursor } from "./cursor";
import { parseDisjunction, parseExpression, parseItem, parseLambda } from "./expressions";
import { parseOperand, parseTargets, parseValue } from "./expressions";
import { TOO_DEEP } from "./scanner";

/** Each `.name`, `(…)` and `[…]` in a row deepens the tree. */
const MAX_SUFFIXES = 2 * MAX_NESTING;

export function parsePrimary(p: Cursor): Expr {
  let target = parseAtom(p);
  for (let count = 0; count <= MAX_SUFFIXES; count++) {
    const { at } = p.token;
    if (p.take(".")) target = { kind: "attribute", at, target, name: p.identifier() };
    else if (p.take("(")) target = { kind: "call", at, callee: target, args: parseArguments(p) };
    else if (p.take("[")) target = { kind: "index", at, target, index: parseSubscript(p) };
    else return target;
  }
  return p.fail(TOO_DEEP);
}

function parseAtom(p: Cursor): Expr {
  const { kind, at, value } = p.token;
  if (kind === "name" && !CONSTANTS.has(value as string)) return p.name();
  if (kind === "string" || kind === "fstring") return parseStrings(p);
  if (p.take("name")) return { kind: "literal", at, value: CONSTANTS.get(value as string) ?? null };
  if (p.take("number")) return { kind: "literal", at, value };
  if (p.take("(")) return parseParenthesized(p, at);
  if (p.take("[")) return parseDisplay(p, at, "list", "]");
  if (p.take("{")) return parseBraces(p, at);
  if (kind !== "...") return p.unexpected("an expression");
  p.requirePython("ellipsis");
  return { kind: "literal", at: p.next().at, value: ELLIPSIS };
}

function parseParenthesized(p: Cursor, at: number): Expr {
  if (p.take(")")) return { kind: "tuple", at, items: [] };
  const first = p.is("yield") ? parseValue(p) : parseItem(p);
  if (p.take(")")) return first;
  return parseDisplay(p, at, "tuple", ")", first);
}

function parseDisplay(
  p: Cursor,
  at: number,
  kind: "list" | "tuple" | "set",
  closer: string,
  parsed?: Expr,
): Expr {
  if (!parsed && p.take(closer)) return { kind, at, items: [] };
  const first = parsed ?? parseItem(p);
  if (p.is("for")) {
    const comprehension = parseComprehension(p, at, kind === "tuple" ? "generator" : kind, first);
    p.expect(closer);
    return comprehension;
  }
  if (!p.is(closer) && !p.take(",")) p.unexpected(`',' or '${closer}'`);
  return { kind, at, items: [first, ...p.listUntil(closer, () => parseItem(p))] };
}

function parseBraces(p: Cursor, at: number): Expr {
  const entry = (parsed?: Expr): { key?: Expr; value: Expr } => {
    if (!parsed && p.is("**")) {
      p.requirePython("doubleStar");
      return p.next() && { value: parseOperand(p) };
    }
    const key = parsed ?? parseExpression(p);
    p.expect(":");
    return { key, value: parseExpression(p) };
  };
  if (p.is("}") || p.is("**")) return { kind: "dict", at, entries: p.listUntil("}", entry) };
  const item = parseItem(p);
  if (!p.is(":")) {
    if (p.is(",") || p.is("}") || p.is("for")) p.requirePython("setDisplay", at);
    return parseDisplay(p, at, "set", "}", item);
  }
  const first = entry(item);
  if (p.is("for")) {
    const comprehension = { ...parseComprehension(p, at, "dict", first.value), key: item };
    p.expect("}");
    return comprehension;
  }
  if (!p.is("}") && !p.take(",")) p.unexpected("',' or '}'");
  return { kind: "dict", at, entries: [first, ...p.listUntil("}", entry)] };
}

function parseCondition(p: Cursor): Expr {
  return p.is("lambda") ? p.nested(() => parseLambda(p, parseCondition)) : parseDisjunction(p);
}

function parseComprehension(
  p: Cursor,
  at: number,
  form: Comprehension["form"],
  element: Expr,
): Comprehension {
  if (form === "generator") p.requirePython("generator");
  const clauses: Clause[] = [];
  while (p.is("for") || p.is("if")) {
    if (clauses.length >= MAX_NESTING) p.fail(TOO_DEEP);
    const keyword = p.next();
    const target = keyword.kind === "for" ? parseTargets(p) : undefined;
    if (target) p.expect("in");
    clauses.push({
      at: keyword.at,
      target,
      value: target ? parseDisjunction(p) : parseCondition(p),
    });
  }
  return { kind: "comprehension", at, form, element, clauses };
}

function parseSubscript(p: Cursor): Expr {
  const bound = (): Expr | undefined =>
    p.is(":") || p.is("]") || p.is(",") ? undefined : parseExpression(p);
  const part = (): Expr => {
    const { at } = p.token;
    const start = p.is(":") ? undefined : parseExpression(p);
    if (!p.take(":")) return start!;
    return { kind: "slice", at, start, stop: bound(), step: p.take(":") && bound() };
  };
  const first = part();
  if (p.take("]")) return first;
  if (!p.take(",")) p.unexpected("']'");
  return { kind: "tuple", at: first.at, items: [first, ...p.listUntil("]", part)] };
}

function parseArgument(p: Cursor): Argument {
  const { at, kind } = p.token;
  if (kind === "*" || kind === "**")
    return p.next() && { at, spread: kind, value: parseExpression(p) };
  if (kind === "name" && p.peek().kind === "=") {
    const keyword = p.next().value as string;
    return p.next() && { at, keyword, value: parseExpression(p) };
  }
  const value = parseExpression(p);
  return { at, value: p.is("for") ? parseComprehension(p, at, "generator", value) : value };
}

/** After the opening parenthesis. */
export function parseArguments(p: Cursor): Argument[] {
  const args = p.listUntil(")", () => parseArgument(p));
  const keywords = new Set<string>();
  let spreadKeywords = false;
  for (const { at, keyword, spread } of args) {
    if (keyword && keywords.has(keyword)) p.fail(`keyword argument "${keyword}" is repeated`, at);
    if (keyword) keywords.add(keyword);
    else if (spread === "**") spreadKeywords = true;
    else if (spreadKeywords) p.fail("positional argument follows **kwargs", at);
    else if (!spread && keywords.size > 0)
      p.fail("positional argument follows keyword argument", at);
  }
  return args;
}

/** Adjacent literals, which make one. */
function parseStrings(p: Cursor): Literal | FString {
  const { at } = p.token;
  const parts: FString["parts"] = [];
  for (let count = 0; p.is("string") || p.is("fstring"); count++) {
    if (count > 0) p.requirePython("adjacentStrings");
    const token = p.next();
    if (token.kind === "string") parts.push({ kind: "literal", at: token.at, value: token.value });
    else parseParts(p, "end-fstring", parts);
  }
  const values = parts.map((part) => (part.kind === "literal" ? part.value : undefined));
  if (values.every((value) => typeof value === "string"))
    return { kind: "literal", at, value: values.join("") };
  if (!values.some((value) => value instanceof Bytes)) return { kind: "fstring", at, parts };
  if (!values.every((value) => value instanceof Bytes))
    p.fail("cannot mix bytes and nonbytes literals", at);
  const data = new Uint8Array(Buffer.concat(values.map((value) => value.data)));
  return { kind: "literal", at, value: new Bytes(data) };
}

function parseParts(p: Cursor, closer: string, parts: FString["parts"] = []): FString["parts"] {
  while (!p.take(closer)) {
    const { kind, at, value } = p.next();
    if (kind === "text") parts.push({ kind: "literal", at, value });
    else parts.push(...parseField(p, at));
  }
  return parts;
}

function parseField(p: Cursor, at: number): (Literal | Field)[] {
  const value = parseValue(p);
  const label = p.take("label");
  let conversion = p.take("conversion")?.value as string | undefined;
  const spec: FString | undefined = p.take("spec") && {
    kind: "fstring",
    at,
    parts: parseParts(p, "end-field"),
  };
  if (!spec) p.expect("end-field");
  if (label && !spec) conversion ??= "r";
  const field: Field = { kind: "field", at, value, conversion, spec };
  return label ? [{ kind: "literal", at, value: label.value }, field] : [field];
}
