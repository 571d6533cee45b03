/** `"…%s…" % (a, b)` and `"…{}…".format(a, b)` with a literal template, for strings and small ints. */
import type { Expr } from "../syntax/ast";
import type { Atom } from "./unit";
import type { Writer } from "./writer";

const LONGEST_TEMPLATE = 512;

export function templateOf(node: Expr): string | undefined {
  const text = node.kind === "literal" ? node.value : undefined;
  return typeof text === "string" && text.length <= LONGEST_TEMPLATE ? text : undefined;
}

/** `parts` alternates text and fields. Gives a test that the values are plain, and their joining. */
function fill(
  w: Writer,
  parts: string[],
  special: RegExp,
  values: readonly Atom[],
): [string, string] | undefined {
  const texts = parts.filter((_, index) => index % 2 === 0);
  if (
    values.length === 0 ||
    texts.length !== values.length + 1 ||
    texts.some((text) => special.test(text))
  )
    return undefined;
  const tests = values.map((value, index) =>
    parts[2 * index + 1] === "%d"
      ? `typeof ${value}==="number"`
      : `(typeof ${value}==="string"||typeof ${value}==="number")`,
  );
  const pieces = values.map((value, index) => `+${value}+${w.unit.literal(texts[index + 1]!)}`);
  return [tests.join("&&"), `madeText(${w.unit.literal(texts[0]!)}${pieces.join("")})`];
}

/** JavaScript for an Outcome: plain joining where that gives the same text, and else `general`. */
export function filledTemplate(
  w: Writer,
  template: string,
  style: "%" | "{}",
  values: readonly Atom[],
  general: string,
): string {
  const filled =
    style === "%"
      ? fill(w, template.split(/(%[sd])/), /%/, values)
      : fill(w, template.split(/(\{\})/), /[{}]/, values);
  return filled ? `${filled[0]}?${filled[1]}:(${general})` : general;
}
