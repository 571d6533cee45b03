/**
 * Tokens to a syntax tree, stopping at the first fault. One grammar serves both dialects: where
 * Starlark lacks something, the parser says so and gives the Starlark form.
 */
import type { Dialect } from "../dialects";
import type { Expr, Handler, Match, Stmt, With } from "./ast";
import { Cursor } from "./cursor";
import { parseExpression, parseOperand, parseTargets, parseTuple } from "./expressions";
import { parseAnnotation, parseParameters } from "./parameters";
import { parseCasePattern } from "./patterns";
import { parseArguments } from "./primaries";
import { parseLine } from "./simple-statements";

export function parse(text: string, dialect: Dialect): Stmt[] {
  return parseStatements(new Cursor(text, dialect), "end");
}

function parseStatements(p: Cursor, closer: string): Stmt[] {
  const statements: Stmt[] = [];
  while (!p.take(closer)) {
    const compound = parseCompound(p);
    for (const statement of compound ? [compound] : parseLine(p)) statements.push(statement);
  }
  return statements;
}

function parseBlock(p: Cursor): Stmt[] {
  if (p.is("=")) p.fail("expected ':', found '=': to compare, write ==");
  p.expect(":");
  if (!p.take("newline")) return parseLine(p);
  if (!p.is("indent")) p.fail("expected an indented block");
  return p.nested(() => p.next() && parseStatements(p, "dedent"));
}

function parseCompound(p: Cursor): Stmt | undefined {
  const { kind, at } = p.token;
  switch (kind) {
    case "if":
      return parseIf(p);
    case "while":
      return (
        p.next() && {
          kind,
          at,
          test: parseExpression(p),
          body: parseBlock(p),
          otherwise: parseLoopElse(p),
        }
      );
    case "for": {
      const target = p.next() && parseTargets(p);
      const iterable = p.expect("in") && parseTuple(p);
      return { kind, at, target, iterable, body: parseBlock(p), otherwise: parseLoopElse(p) };
    }
    case "try":
      return parseTry(p);
    case "with":
      return parseWith(p);
    case "def":
    case "class":
    case "@":
      return parseDefinition(p);
    default:
      return p.isWord("match") && isMatchStatement(p) ? parseMatch(p) : undefined;
  }
}

function parseIf(p: Cursor): Stmt {
  const { at } = p.next();
  const branches = p.separated("elif", () => ({ test: parseExpression(p), body: parseBlock(p) }));
  if (p.is("else") && p.peek().kind === "if") p.fail("write elif, not else if");
  return { kind: "if", at, branches, otherwise: p.take("else") ? parseBlock(p) : [] };
}

function parseLoopElse(p: Cursor): Stmt[] {
  if (!p.is("else")) return [];
  p.requirePython("loopElse");
  return p.next() && parseBlock(p);
}

function parseTry(p: Cursor): Stmt {
  p.requirePython("try");
  const { at } = p.next();
  const body = parseBlock(p);
  const handlers: Handler[] = [];
  while (p.is("except")) {
    if (handlers.length > 0 && !handlers.at(-1)!.classes) p.fail("a bare 'except:' must be last");
    const keyword = p.next();
    if (p.is("*")) p.fail("except* and exception groups are not supported");
    const classes = p.is(":") ? undefined : parseExpression(p);
    if (p.is(",")) p.fail("multiple exception types must be parenthesized");
    handlers.push({
      at: keyword.at,
      classes,
      target: p.take("as") && p.name(),
      body: parseBlock(p),
    });
  }
  const otherwise = handlers.length > 0 && p.take("else") ? parseBlock(p) : [];
  if (handlers.length === 0 && !p.is("finally")) p.unexpected("'except' or 'finally'");
  return {
    kind: "try",
    at,
    body,
    handlers,
    otherwise,
    cleanup: p.take("finally") ? parseBlock(p) : [],
  };
}

/** Whether the parenthesis at the cursor closes just before the statement's colon. */
function parenthesizesItems(p: Cursor): boolean {
  for (let ahead = 0, depth = 0; ; ahead++) {
    const { kind } = p.peek(ahead);
    if (kind === "(") depth++;
    if (kind === ")" && --depth === 0) return ahead > 1 && p.peek(ahead + 1).kind === ":";
  }
}

function parseWith(p: Cursor): Stmt {
  p.requirePython("with");
  const { at } = p.next();
  const item = (): With["items"][number] => ({
    value: parseExpression(p),
    target: p.take("as") && parseOperand(p),
  });
  const items =
    p.is("(") && parenthesizesItems(p)
      ? p.next() && p.listUntil(")", item)
      : p.separated(",", item);
  return { kind: "with", at, items, body: parseBlock(p) };
}

function parseDefinition(p: Cursor): Stmt {
  const decorators: Expr[] = [];
  while (p.is("@")) {
    p.requirePython("decorator");
    decorators.push(p.next() && parseExpression(p));
    p.expect("newline");
  }
  if (p.is("class")) p.requirePython("class");
  const { kind, at } = p.take("class") ?? p.expect("def");
  const name = p.token.value as string;
  const target = p.name();
  if (p.is("[")) p.fail("type parameters are not supported: use typing.TypeVar");
  if (kind === "class") return parseClass(p, { at, name, target, decorators });
  const parameters = p.expect("(") && parseParameters(p, ")");
  const returns = p.is("->") ? parseAnnotation(p) : undefined;
  const body = parseBlock(p);
  return {
    kind: "def",
    at,
    target,
    decorators,
    value: { kind: "function", at, name, parameters, returns, body },
  };
}

function parseClass(
  p: Cursor,
  head: Omit<Stmt & { kind: "class" }, "kind" | "bases" | "body">,
): Stmt {
  const bases = p.take("(") ? parseArguments(p) : [];

  const outer = p.className;
  p.className = head.name;
  const body = parseBlock(p);
  p.className = outer;
  return { kind: "class", ...head, bases, body };
}

/** `match` is an ordinary name unless its line ends in a colon. */
function isMatchStatement(p: Cursor): boolean {
  let ahead = 1;
  while (p.peek(ahead).kind !== "newline") ahead++;
  return ahead > 2 && p.peek(ahead - 1).kind === ":";
}

function parseMatch(p: Cursor): Stmt {
  p.requirePython("match");
  const { at } = p.next();
  const subject = parseTuple(p);
  for (const kind of [":", "newline", "indent"]) p.expect(kind);
  const cases: Match["cases"] = [];
  while (!p.take("dedent")) {
    if (!p.isWord("case")) p.unexpected("'case'");
    const last = cases.at(-1);
    if (last?.pattern.kind === "capture-pattern" && !last.pattern.inner && !last.guard) {
      p.fail(
        "this pattern matches anything, so the cases after it are unreachable",
        last.pattern.at,
      );
    }
    const pattern = p.next() && parseCasePattern(p);
    cases.push({ pattern, guard: p.take("if") && parseExpression(p), body: parseBlock(p) });
  }
  return { kind: "match", at, subject, cases };
}
