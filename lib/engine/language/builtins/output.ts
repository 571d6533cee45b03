/** The builtins that turn values into text for people. */
import {
  Bytes,
  Exception,
  FAILURE,
  ascii,
  builtin,
  call,
  format,
  getAttribute,
  hold,
  host,
  isPython,
  repr,
  str,
  taskState,
  typeError,
  typeName,
  unboxed,
} from "../runtime";
import type { Steps, Value } from "../runtime";
import { asBuffer, isGiven, optionalText, type Optional } from "./arguments";
import { joined } from "./text/pieces";

const createRedirection = (): { target: Value } => ({ target: null });

/** Sends what `print` writes to an object's `write`, or with None to the host. Gives the earlier one. */
export function swapOutput(target: Value): Value {
  const redirection = taskState(createRedirection);
  const earlier = redirection.target;
  redirection.target = target;
  return earlier;
}

function* line(values: readonly Value[], separator: string): Steps<string> {
  const parts = hold<string[]>([]);
  for (const value of values) {
    const isRaw = value instanceof Bytes && !isPython();
    parts.push(isRaw ? asBuffer(value.data).toString() : ((yield str(value)) as string));
  }
  return joined(parts, separator);
}

export function* write(text: string, file: Optional = null): Steps {
  const target = file ?? taskState(createRedirection).target;
  if (target === null) host().print(text);
  else yield call(yield getAttribute(target, "write"), [text]);
  return null;
}

function textOption(given: Optional, name: string, absent: string): string {
  const value = unboxed(given);
  if (!isGiven(value) || typeof value === "string") return value ?? absent;
  throw typeError(
    `${name} must be None or a string, not ${typeName(value)}`,
    `for parameter ${name}: got ${typeName(value)}, want string`,
  );
}

function* print(
  sep: Optional,
  end: Optional,
  file: Optional,
  _flush: Optional,
  values: Value[],
): Steps {
  const text = yield* line(values, textOption(sep, "sep", " "));
  return yield* write(text + textOption(end, "end", "\n"), file);
}

function* fail(sep: Optional, values: Value[]): Steps {
  throw new Exception(FAILURE, [yield* line(values, textOption(sep, "sep", " "))]);
}

export const OUTPUT_BUILTINS = [
  builtin(
    'print(*values, sep=" ", end="\\n", file=None, flush=False)',
    "Writes the values to the log.",
    print,
    "python",
  ),
  builtin(
    'print(*values, sep=" ")',
    "Writes the values to the log, as one line.",
    function* (sep: Optional, values: Value[]) {
      return yield* print(sep, undefined, undefined, undefined, values);
    },
    "starlark",
  ),
  builtin(
    'fail(*values, sep=" ")',
    "Stops the script, with the values as its error message.",
    fail,
  ),
  builtin("repr(x, /)", "A value as it would be written in source.", repr),
  builtin("ascii(x, /)", "As repr, with everything outside ASCII escaped.", ascii, "python"),
  builtin(
    'format(value, format_spec="", /)',
    'A value laid out by a spec such as ">10,.2f".',
    (value: Value, spec: Optional) => format(value, optionalText(spec, "format", "")),
    "python",
  ),
];
