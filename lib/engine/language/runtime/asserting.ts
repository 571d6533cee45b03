/**
 * The `assert` statement, for emitted code.
 *
 * In a test, a failed comparison says what it compared. A live call does not: the values may be
 * secret, as in `assert token == expected`, and its error is shown to others. The explanation is
 * kept beside the exception's `args`, so a script that catches it sees what CPython would give.
 */
import type { Comparator } from "../syntax/ast";
import { EXCEPTIONS, Exception, isException } from "./errors";
import { machine } from "./machine";
import { typeName, type Value } from "./object";
import { repr } from "./repr";
import { run, wait, type Outcome, type Steps } from "./suspend";

const SHOWN_CHARACTERS = 1_000;
/** How much is shown of what two long values have in common before they differ. */
const SHARED_CHARACTERS = 100;

const DENIALS: Record<Comparator, string> = {
  "==": "!=",
  "!=": "==",
  "<": "is not less than",
  "<=": "is not at most",
  ">": "is not greater than",
  ">=": "is not at least",
  in: "is not in",
  "not in": "is in",
  is: "is not",
  "is not": "is",
};

function* show(value: Value): Steps<string> {
  try {
    return yield* wait(repr(value));
  } catch (thrown) {
    if (!isException(thrown, "Exception")) throw thrown;
    return `<${typeName(value)} whose repr() failed>`;
  }
}

function excerpt(text: string, start: number): string {
  const end = start + SHOWN_CHARACTERS;
  return (
    (start > 0 ? "…" : "") + text.slice(start, end).toWellFormed() + (end < text.length ? "…" : "")
  );
}

/** Where to start showing two texts, so that their first difference is in view. */
function startOfDifference(left: string, right: string): number {
  let at = 0;
  while (at < left.length && left[at] === right[at]) at++;
  return at < SHOWN_CHARACTERS - SHARED_CHARACTERS ? 0 : at - SHARED_CHARACTERS;
}

function* explain(operator: Comparator, left: Value, right: Value): Steps<string> {
  const [first, second] = [yield* show(left), yield* show(right)];
  const start = operator === "==" ? startOfDifference(first, second) : 0;
  return `${excerpt(first, start)} ${DENIALS[operator]} ${excerpt(second, start)}`;
}

export function explainComparison(
  operator: Comparator,
  left: Value,
  right: Value,
): Outcome<string> {
  return machine.meter.host.explainsAsserts
    ? run(explain(operator, left, right), [left, right])
    : "";
}

export function assertionError(args: Value[], explanation: string): Exception {
  const exception = new Exception(EXCEPTIONS.AssertionError, args);
  if (explanation) exception.explanation = explanation;
  return exception;
}
