/** `assert`, which keeps the operands of a comparison that fails: see runtime/asserting.ts. */
import type { Comparison, Expr, Stmt } from "../syntax/ast";
import { emitExpression } from "./expressions";
import { emitBranch, emitComparator } from "./operations";
import type { Atom } from "./unit";
import type { Writer } from "./writer";

interface Failure {
  readonly label: number;
  readonly explanation: Atom;
}

export function emitAssert(w: Writer, { at, test, message }: Stmt & { kind: "assert" }): void {
  const explanation = w.temp('""');
  const [label, holds] = [w.label(), w.label()];
  w.maybe(() => requireTrue(w, test, { label, explanation }));
  w.jump(holds);
  w.place(label);
  w.maybe(() => {
    const args = message ? emitExpression(w, message) : "";
    w.raiseIf("true", at, `assertionError([${args}],${explanation})`);
  });
  w.place(holds);
}

function requireTrue(w: Writer, test: Expr, failure: Failure): void {
  if (test.kind === "logical" && test.operator === "and") {
    for (const operand of test.operands) requireTrue(w, operand, failure);
  } else if (test.kind === "comparison") w.scoped(() => requireComparison(w, test, failure));
  else emitBranch(w, test, false, failure.label);
}

function requireComparison(w: Writer, { first, rest }: Comparison, failure: Failure): void {
  const left = w.compute(() => emitExpression(w, first));
  for (const { operator, at, operand } of rest) {
    w.scoped(() => {
      const right = emitExpression(w, operand);
      const holds = w.label();
      w.jump(holds, emitComparator(w, at, operator, left, right));
      w.perform(at, `explainComparison("${operator}",${left},${right})`);
      w.line(`${failure.explanation}=r;`);
      w.jump(failure.label);
      w.place(holds);
      w.line(`${left}=${right};`);
    });
  }
}
