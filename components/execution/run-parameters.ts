import { parseExact } from "@/components/api/exact-json";

const COMMENT_LINE = /^[ \t]*#.*/gm;
const ALIAS = /\b(\w+) *= *run\.params *(?:or *\{\} *)?(?:#.*)?$/gm;
const LITERAL = String.raw`"[^"\\\n]*"|'[^'\\\n]*'|-?\d+(?:\.\d+)?|True|False`;
const KEY = String.raw`(?:\[|\.get\()\s*(["'])([^"'\\\n]+)\1(?:\s*,\s*(${LITERAL})\s*\))?`;

function valueOf(literal: string): unknown {
  if (/^["']/.test(literal)) return literal.slice(1, -1);
  return parseExact(literal.toLowerCase().replace(/^(-?)0+(?=\d)/, "$1"));
}

/**
 * `main()` takes its parameters from `run.params`. These are the names that a source spells out
 * there, each with its default if that is a literal. They are suggestions, so the text is enough.
 */
export function runParameters(source: string): Map<string, unknown> {
  const code = source.replace(COMMENT_LINE, "");
  const holders = [String.raw`run\.params`, ...[...code.matchAll(ALIAS)].map(([, name]) => name)];
  const reads = new RegExp(String.raw`(?<![\w.])(?:${holders.join("|")})${KEY}`, "g");
  const parameters = new Map<string, unknown>();
  for (const [, , name = "", literal] of code.matchAll(reads)) {
    parameters.set(name, parameters.get(name) ?? (literal && valueOf(literal)));
  }
  return parameters;
}
