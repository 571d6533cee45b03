/** Statements that fit on one line. */
import type { BinaryOperator } from "../runtime";
import type { Expr, From, Name, Stmt } from "./ast";
import type { Cursor } from "./cursor";
import {
  parseExpression,
  parseTargets,
  parseTuple,
  parseValue,
  startsExpression,
} from "./expressions";

const AUGMENTED = new Set("+= -= *= /= //= %= &= |= ^= <<= >>= **= @=".split(" "));

export function parseLine(p: Cursor): Stmt[] {
  const statements: Stmt[] = [];
  do for (const statement of [parseSimple(p)].flat()) statements.push(statement);
  while (p.take(";") && !p.is("newline"));
  p.expect("newline");
  return statements;
}

function parseSimple(p: Cursor): Stmt | Stmt[] {
  const { kind, at } = p.token;
  switch (kind) {
    case "pass":
    case "break":
    case "continue":
      return p.next() && { kind, at };
    case "return":
      return p.next() && { kind, at, value: startsExpression(p) ? parseTuple(p) : undefined };
    case "raise": {
      p.requirePython(kind);
      const value = p.next() && startsExpression(p) ? parseExpression(p) : undefined;
      return { kind, at, value, cause: value && p.take("from") && parseExpression(p) };
    }
    case "del":
      p.requirePython(kind);
      return p.next() && { kind: "delete", at, target: parseTargets(p) };
    case "global":
    case "nonlocal":
      p.requirePython(kind);
      return p.next() && { kind, at, names: p.separated(",", () => p.name().id) };
    case "import":
    case "from":
      p.requirePython("import");
      return p.next().kind === "from" ? parseFrom(p, at) : p.separated(",", () => parseImport(p));
  }
  if (p.isWord("assert") && isAssertStatement(p)) return parseAssert(p);
  if (p.isWord("load") && p.peek().kind === "(" && !p.dialect.pythonSyntax) return parseLoad(p);
  if (p.isWord("print") && p.peek().kind === "string")
    p.fail("print is a function: write print(…)");
  return parseAssignment(p);
}

/** `assert` is also the name of the testing module, as in `assert.eq(a, b)`. */
function isAssertStatement(p: Cursor): boolean {
  const { kind } = p.peek();
  return kind !== "." && (p.dialect.pythonSyntax || (kind !== "=" && kind !== ","));
}

function parseAssert(p: Cursor): Stmt {
  p.requirePython("assert");
  const { at } = p.next();
  return {
    kind: "assert",
    at,
    test: parseExpression(p),
    message: p.take(",") && parseExpression(p),
  };
}

function parseAssignment(p: Cursor): Stmt {
  const start = p.token.at;
  const target = parseValue(p);
  const { kind, at } = p.token;
  if (AUGMENTED.has(kind)) {
    if (kind === "**=" || kind === "@=") p.requirePython(kind === "@=" ? "matmul" : "power");
    const operator = p.next().kind.slice(0, -1) as BinaryOperator;
    return { kind: "augmented", at, target, operator, value: parseValue(p) };
  }
  if (kind === ":" && p.peek().kind !== "newline") {
    p.requirePython("annotation");
    const from = p.next() && p.token.at;
    const annotation = parseExpression(p);
    const text = p.textFrom(from);
    return { kind: "annotated", at, target, annotation, text, value: p.take("=") && parseValue(p) };
  }
  if (kind !== "=") return { kind: "expression", at: start, value: target };
  const targets: Expr[] = [target];
  while (p.is("=")) {
    if (targets.length > 1) p.requirePython("chainedAssignment");
    targets.push(p.next() && parseValue(p));
  }
  return { kind: "assign", at, value: targets.pop()!, targets };
}

function parseDotted(p: Cursor): string {
  if (p.is(".") || p.is("..."))
    p.fail("relative imports are not supported: write the module's full name");
  return p.separated(".", () => p.expect("name").value as string).join(".");
}

function parseImport(p: Cursor): Stmt {
  const { at } = p.token;
  const module = parseDotted(p);
  if (p.take("as")) return { kind: "import", at, module, target: p.name(), bindsPackage: false };
  const target: Name = { kind: "name", at, id: module.split(".")[0]! };
  return { kind: "import", at, module, target, bindsPackage: true };
}

function parseFrom(p: Cursor, start: number): Stmt {
  const { at } = p.token;
  const module = parseDotted(p);
  p.expect("import");
  if (p.take("*")) return { kind: "from", at, module, names: [] };
  const item = (): From["names"][number] => {
    const name = p.name();
    return { name: name.id, target: p.take("as") ? p.name() : name };
  };
  const names = p.take("(") ? p.listUntil(")", item) : p.separated(",", item);
  if (names.length === 0) p.fail("import needs at least one name", start);
  return { kind: "from", at, module, names };
}

function parseLoad(p: Cursor): Stmt {
  const start = p.next().at;
  p.expect("(");
  const text = (): string => {
    const { value, at } = p.expect("string");
    return typeof value === "string" ? value : p.fail("load takes strings, not bytes", at);
  };
  const { at } = p.token;
  const module = text();
  if (!p.take(",") || p.is(")"))
    p.fail('load needs at least one symbol: load("module", "symbol")', start);
  const names = p.listUntil(")", () => {
    const alias = p.is("name") ? p.name() : undefined;
    if (alias) p.expect("=");
    const place = p.token.at;
    const name = text();
    if (name.startsWith("_"))
      p.fail(`load: names with leading underscores are not exported: ${name}`, place);
    return { name, target: alias ?? { kind: "name" as const, at: place, id: name } };
  });
  return { kind: "from", at, module, names };
}
