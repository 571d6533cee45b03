import {
  builtin,
  call,
  contains,
  defineModule,
  equals,
  error,
  exceptionMessage,
  isCallable,
  isException,
  lessThan,
  repr,
  type Steps,
  str,
  truth,
  typeError,
  type Value,
  wait,
} from "@/lib/engine/language";
import { onDemand } from "@/lib/engine/language/modules/on-demand";
import { requireString } from "./arguments";

const SHOWN_CHARACTERS = 1_000;

const re2 = onDemand<typeof import("re2js")>("re2js");

type Note = Value | undefined;

function* show(value: Value): Steps<string> {
  const text = yield* wait(repr(value));
  return text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
}

function* failed(problem: string, note?: Note): Steps<never> {
  const prefix = note == null ? "" : `${yield* wait(str(note))}: `;
  throw error("AssertionError", prefix + problem);
}

function* check(holds: boolean, left: Value, words: string, right: Value, note: Note): Steps {
  if (holds) return null;
  return yield* failed(`${yield* show(left)} ${words} ${yield* show(right)}`, note);
}

function matches(message: string, pattern: string): boolean {
  if (message.includes(pattern)) return true;
  try {
    return re2().RE2JS.compile(pattern).matcher(message).find();
  } catch {
    // Text such as "f(" is no regular expression, and was compared as it is.
    return false;
  }
}

function* fails(callee: Value, pattern: Note): Steps {
  if (!isCallable(callee)) throw typeError("assert.fails takes a function, such as lambda: f(x)");
  const wanted = requireString(pattern ?? "", "pattern");
  try {
    yield call(callee, []);
  } catch (thrown) {
    if (!isException(thrown, "Exception")) throw thrown;
    const message = yield* wait(exceptionMessage(thrown));
    const isWanted = matches(message, wanted) || thrown.type.name === wanted;
    yield* check(isWanted, message, "does not match", wanted, undefined);
    return message;
  }
  return yield* failed("the function did not fail");
}

export const ASSERT = defineModule({
  name: "assert",
  doc: "Checks for tests. Each fails the test when it does not hold.",
  functions: [
    builtin(
      "eq(got, want, msg=None)",
      "Checks that got == want.",
      function* (got: Value, want: Value, note: Note) {
        return yield* check(yield* wait(equals(got, want)), got, "!=", want, note);
      },
    ),
    builtin(
      "ne(got, other, msg=None)",
      "Checks that got != other.",
      function* (got: Value, other: Value, note: Note) {
        return yield* check(!(yield* wait(equals(got, other))), got, "==", other, note);
      },
    ),
    builtin(
      "true(condition, msg=None)",
      "Checks that condition is true.",
      function* (value: Value, note: Note) {
        if (yield* wait(truth(value))) return null;
        return yield* failed(`${yield* show(value)} is not true`, note);
      },
    ),
    builtin(
      "lt(got, limit, msg=None)",
      "Checks that got < limit.",
      function* (got: Value, limit: Value, note: Note) {
        return yield* check(
          yield* wait(lessThan(got, limit)),
          got,
          "is not less than",
          limit,
          note,
        );
      },
    ),
    builtin(
      "contains(container, item, msg=None)",
      "Checks that item is in container.",
      function* (container: Value, item: Value, note: Note) {
        return yield* check(
          yield* wait(contains(container, item)),
          container,
          "does not contain",
          item,
          note,
        );
      },
    ),
    builtin(
      "fails(function, pattern=None)",
      "Checks that calling function fails, with a message that holds or matches pattern. Returns the message.",
      fails,
    ),
  ],
});
