/** The patterns of `match`. */
import type { Expr, Name, Pattern } from "./ast";
import { CONSTANTS, type Cursor } from "./cursor";
import { parseUnary } from "./expressions";

/** A case's pattern, which may be a sequence without brackets. */
export function parseCasePattern(p: Cursor): Pattern {
  const { at } = p.token;
  const items = [parseSequenceItem(p)];
  if (!p.is(",") && items[0]!.kind !== "star-pattern") return items[0]!;
  while (p.take(",") && !p.is(":") && !p.is("if")) items.push(parseSequenceItem(p));
  return sequence(p, at, items);
}

function sequence(p: Cursor, at: number, items: Pattern[]): Pattern {
  const second = items.filter((item) => item.kind === "star-pattern")[1];
  if (second) p.fail("multiple starred names in sequence pattern", second.at);
  return { kind: "sequence-pattern", at, items };
}

function parseCapture(p: Cursor): Name | undefined {
  const name = p.name();
  return name.id === "_" ? undefined : name;
}

function parseSequenceItem(p: Cursor): Pattern {
  return p.is("*")
    ? { kind: "star-pattern", at: p.next().at, target: parseCapture(p) }
    : parsePattern(p);
}

function parsePattern(p: Cursor): Pattern {
  const { at } = p.token;
  const options = p.separated("|", () => parseClosedPattern(p));
  const inner: Pattern = options.length === 1 ? options[0]! : { kind: "or-pattern", at, options };
  return p.take("as") ? { kind: "capture-pattern", at, inner, target: p.name() } : inner;
}

function parseClosedPattern(p: Cursor): Pattern {
  const { at, value } = p.token;
  if (p.take("["))
    return sequence(
      p,
      at,
      p.listUntil("]", () => parseSequenceItem(p)),
    );
  if (p.take("{")) return parseMapping(p, at);
  if (p.take("(")) {
    const items = p.listUntil(")", () => parseSequenceItem(p));
    const grouped =
      items.length === 1 && items[0]!.kind !== "star-pattern" && p.peek(-2).kind !== ",";
    return grouped ? items[0]! : sequence(p, at, items);
  }
  if (
    p.is("name") &&
    !CONSTANTS.has(value as string) &&
    p.peek().kind !== "." &&
    p.peek().kind !== "("
  ) {
    return { kind: "capture-pattern", at, target: parseCapture(p) };
  }
  const constant = parseConstant(p);
  return p.take("(") ? parseClass(p, at, constant) : { kind: "value-pattern", at, value: constant };
}

/** A literal or a dotted name. */
function parseConstant(p: Cursor): Expr {
  if (!p.is("name") || CONSTANTS.has(p.token.value as string)) {
    const value = parseUnary(p);
    const literal = value.kind === "unary" ? value.operand : value;
    return literal.kind === "literal"
      ? value
      : p.fail("a pattern may hold only literals and names", value.at);
  }
  let target: Expr = p.name();
  while (p.is(".")) target = { kind: "attribute", at: p.next().at, target, name: p.identifier() };
  return target;
}

function parseMapping(p: Cursor, at: number): Pattern {
  const keys: Expr[] = [];
  const items: Pattern[] = [];
  let target: Name | undefined;
  p.listUntil("}", () => {
    if (target) p.fail("**rest must come last in a mapping pattern");
    if (p.take("**")) return void (target = p.name());
    keys.push(parseConstant(p));
    p.expect(":");
    items.push(parsePattern(p));
  });
  return { kind: "mapping-pattern", at, keys, items, target };
}

function parseClass(p: Cursor, at: number, type: Expr): Pattern {
  const keywords: string[] = [];
  const items = p.listUntil(")", () => {
    if (p.is("name") && p.peek().kind === "=") {
      keywords.push(p.identifier());
      p.next();
    } else if (keywords.length > 0) p.fail("positional patterns follow keyword patterns");
    return parsePattern(p);
  });
  return { kind: "class-pattern", at, type, items, keywords };
}
