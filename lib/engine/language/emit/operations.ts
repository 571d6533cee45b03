/** Operators and conditions. Small ints are handled in line, and all else by the runtime. */
import type { BinaryOperator } from "../runtime";
import type { Comparator, Comparison, Expr, Link, Logical } from "../syntax/ast";
import { emitExpression } from "./expressions";
import { isIntLiteral, isTextLiteral, type Atom } from "./unit";
import type { Writer } from "./writer";

const SAFE = `<=${Number.MAX_SAFE_INTEGER}&&r>=${Number.MIN_SAFE_INTEGER}`;

/** For two ints: true when it has put the right result in `r`. `+0` turns -0 into 0. */
const INT_SHORTCUTS: Partial<Record<BinaryOperator, (a: Atom, b: Atom) => string>> = {
  "+": (a, b) => `(r=${a}+${b})${SAFE}`,
  "-": (a, b) => `(r=${a}-${b})${SAFE}`,
  "*": (a, b) => `(r=${a}*${b}+0)${SAFE}`,
  "%": (a, b) => `${a}>=0&&${b}>0&&(r=${a}<=2147483647?${a}%${b}:largeRemainder(${a},${b}),true)`,
  "//": (a, b) => `${a}>=0&&${b}>0&&(r=(${a}-${a}%${b})/${b},true)`,
  "&": (a, b) => `${a}>=0&&${b}>=0&&${b}<=4294967295&&(r=(${a}&${b})>>>0,true)`,
};

const OWN_FUNCTIONS: Partial<Record<BinaryOperator, string>> = {
  "+": "add",
  "-": "subtract",
  "*": "multiply",
  "/": "divide",
};

function bothInts(a: Atom, b: Atom): string | undefined {
  if (isTextLiteral(a) || isTextLiteral(b)) return undefined;
  const tests = [a, b]
    .filter((atom) => !isIntLiteral(atom))
    .map((atom) => `typeof ${atom}==="number"`);
  return tests.join("&&") || "true";
}

export function emitOperator(
  w: Writer,
  at: number,
  operator: BinaryOperator,
  a: Atom,
  b: Atom,
  inPlace = false,
): "r" {
  const ints = bothInts(a, b);
  const shortcut = ints && INT_SHORTCUTS[operator] && `${ints}&&${INT_SHORTCUTS[operator](a, b)}`;
  const own = OWN_FUNCTIONS[operator];
  if (inPlace) return w.perform(at, `inPlace("${operator}",${a},${b})`, shortcut);
  return w.perform(at, own ? `${own}(${a},${b})` : `binary("${operator}",${a},${b})`, shortcut);
}

/** The runtime's functions for a comparison's truth, and for its value, which may be any object. */
const COMPARISONS = {
  truth: { "==": "equals", "!=": "differs", order: "compare" },
  value: { "==": "equality", "!=": "inequality", order: "ordering" },
};

/** Gives JavaScript to be used at once: a boolean, unless the comparison's own value is wanted. */
export function emitComparator(
  w: Writer,
  at: number,
  operator: Comparator,
  a: Atom,
  b: Atom,
  wanted: keyof typeof COMPARISONS = "truth",
): string {
  if (operator === "is") return `${a}===${b}`;
  if (operator === "is not") return `${a}!==${b}`;
  if (operator === "in" || operator === "not in") {
    return (operator === "in" ? "" : "!") + w.perform(at, `contains(${b},${a})`);
  }
  if (operator !== "==" && operator !== "!=") {
    const ints = bothInts(a, b);
    return w.perform(
      at,
      `${COMPARISONS[wanted].order}("${operator}",${a},${b})`,
      ints && `${ints}&&(r=${a}${operator}${b},true)`,
    );
  }
  const simple =
    isTextLiteral(b) || b === "null" ? `(typeof ${a}!=="object"||${a}===null)` : bothInts(a, b);
  const shortcut = simple && `${simple}&&(r=${a}${operator}=${b},true)`;
  return w.perform(at, `${COMPARISONS[wanted][operator]}(${a},${b})`, shortcut);
}

/** The value of `a < b < c` is that of `a < b and b < c`. */
export function emitComparison(w: Writer, { first, rest, at }: Comparison): string {
  const link = ({ operator }: Link<Comparator>, offset: number, left: Atom, right: Atom): string =>
    emitComparator(w, offset, operator, left, right, "value");
  if (rest.length === 1)
    return link(rest[0]!, at, emitExpression(w, first), emitExpression(w, rest[0]!.operand));
  const end = w.label();
  const result = w.temp("null");
  const left = w.compute(() => emitExpression(w, first));
  w.maybe(() =>
    rest.forEach((next, index) =>
      w.scoped(() => {
        if (index > 0) w.jump(end, `!${emitTruth(w, next.at, result)}`);
        const right = emitExpression(w, next.operand);
        w.line(`${result}=${link(next, next.at, left, right)};${left}=${right};`);
      }),
    ),
  );
  w.place(end);
  return result;
}

export function emitTruth(w: Writer, at: number, value: Atom): "r" {
  return w.perform(at, `truth(${value})`, `typeof ${value}!=="object"&&(r=!!${value},true)`);
}

/** Jumps to `label` when the truth of `test` is `sense`. */
export function emitBranch(w: Writer, test: Expr, sense: boolean, label: number): void {
  w.scoped(() => {
    if (test.kind === "not") emitBranch(w, test.operand, !sense, label);
    else if (test.kind === "logical") branchLogical(w, test, sense, label);
    else if (test.kind === "comparison") branchComparison(w, test, sense, label);
    else if (test.kind === "literal" && typeof test.value === "boolean") {
      if (test.value === sense) w.jump(label);
    } else w.jump(label, (sense ? "" : "!") + emitTruth(w, test.at, emitExpression(w, test)));
  });
}

function branchLogical(
  w: Writer,
  { operator, operands }: Logical,
  sense: boolean,
  label: number,
): void {
  const deciding = operator === "or";
  const decided = deciding === sense ? label : w.label();
  emitBranch(w, operands[0]!, deciding, decided);
  w.maybe(() => {
    for (const operand of operands.slice(1, -1)) emitBranch(w, operand, deciding, decided);
    emitBranch(w, operands.at(-1)!, sense, label);
  });
  if (decided !== label) w.place(decided);
}

function branchComparison(
  w: Writer,
  { first, rest }: Comparison,
  sense: boolean,
  label: number,
): void {
  const chained = rest.length > 1;
  const failed = sense && chained ? w.label() : label;
  const left = chained ? w.compute(() => emitExpression(w, first)) : emitExpression(w, first);
  w.maybe(() =>
    rest.forEach(({ operator, at, operand }, index) => {
      w.scoped(() => {
        const right = emitExpression(w, operand);
        const holds = emitComparator(w, at, operator, left, right);
        if (index === rest.length - 1) return w.jump(label, sense ? holds : `!(${holds})`);
        w.jump(failed, `!(${holds})`);
        w.line(`${left}=${right};`);
      });
    }),
  );
  if (failed !== label) w.place(failed);
}

/** `a and b`, whose value is one of its operands. */
export function emitLogical(w: Writer, { operator, operands, at }: Logical): Atom {
  const end = w.label();
  const result = w.compute(() => emitExpression(w, operands[0]!));
  w.maybe(() => {
    for (const operand of operands.slice(1)) {
      w.jump(end, (operator === "or" ? "" : "!") + emitTruth(w, at, result));
      w.scoped(() => w.line(`${result}=${emitExpression(w, operand)};`));
    }
  });
  w.place(end);
  return result;
}

/** One of two values, by a condition. */
export function emitChoice(w: Writer, test: Expr, then: () => Atom, otherwise: () => Atom): Atom {
  const [other, end] = [w.label(), w.label()];
  emitBranch(w, test, false, other);
  w.scoped(() => w.maybe(() => w.compute(then)));
  w.jump(end);
  w.place(other);
  w.scoped(() => w.maybe(() => w.compute(otherwise)));
  w.place(end);
  return w.temp();
}
