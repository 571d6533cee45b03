/** The attributes of exceptions. */
import * as rt from "../runtime";
import { EXCEPTIONS, Exception, Property, Tuple, after, builtin } from "../runtime";
import type { Outcome, Type, Value } from "../runtime";
import { TRACEBACK, tracebackOf, type Traceback } from "../runtime/traceback";

type Setter = (self: Exception, value: Value) => Outcome<unknown>;

function defineAttribute(
  type: Type,
  name: string,
  get: (self: Exception) => Value,
  set: Setter,
): void {
  const setter = (self: Exception, value: Value): Outcome => after(set(self, value), () => null);
  const accessors = [
    builtin(`${name}()`, `Its ${name}.`, get),
    builtin(`${name}(value)`, `Sets its ${name}.`, setter),
  ];
  const [getter, writer] = accessors.map((accessor) => rt.asMethod(type, accessor));
  type.members.python.set(name, new Property(getter!, writer));
}

/** An attribute that comes from the arguments until the script sets it. */
function defineDerived(
  type: Type,
  name: string,
  derive: (args: readonly Value[]) => Value | undefined,
): void {
  const get = (self: Exception): Value => {
    const own = rt.getOwn(self, name);
    return own !== undefined ? own : (derive(self.args) ?? null);
  };
  defineAttribute(type, name, get, (self, value) => rt.setOwn(self, name, value));
}

function exceptionOrNone(value: Value): Exception | null {
  if (value === null || value instanceof Exception) return value;
  throw rt.typeError("exception cause must be None or derive from BaseException");
}

const { BaseException } = EXCEPTIONS;

defineAttribute(
  BaseException,
  "args",
  (self) => new Tuple(self.args),
  (self, value) => after(rt.toArray(value), (args) => (self.args = args)),
);
defineAttribute(
  BaseException,
  "__cause__",
  (self) => self.cause,
  (self, value) => (self.cause = exceptionOrNone(value)),
);
defineAttribute(
  BaseException,
  "__context__",
  (self) => self.context,
  (self, value) => (self.context = exceptionOrNone(value)),
);
defineAttribute(
  BaseException,
  "__suppress_context__",
  (self) => self.hidesContext,
  (self, value) => (self.hidesContext = value === true),
);
defineAttribute(
  BaseException,
  "__traceback__",
  (self) => tracebackOf(self),
  // Scripts set it only to drop or restore frames, and a failure is more use with all of them.
  () => {},
);
defineDerived(EXCEPTIONS.StopIteration, "value", (args) => args[0]);
defineDerived(EXCEPTIONS.SystemExit, "code", (args) => args[0]);
defineDerived(EXCEPTIONS.OSError, "errno", (args) => (args.length > 1 ? args[0] : null));
defineDerived(EXCEPTIONS.OSError, "strerror", (args) => args[1]);
defineDerived(EXCEPTIONS.OSError, "filename", (args) => args[2]);

function initialize(self: Exception, args: Value[]): null {
  self.args = args;
  return null;
}

function addNote(self: Exception, note: Value): null {
  const notes = rt.getOwn(self, "__notes__");
  if (notes instanceof rt.List) notes.append(note);
  else rt.setOwn(self, "__notes__", new rt.List([note]));
  return null;
}

function describeOsError(self: Exception): Outcome {
  const [number, text, filename] = self.args;
  if (typeof number !== "number" || typeof text !== "string") return rt.exceptionMessage(self);
  return `[Errno ${number}] ${text}${typeof filename === "string" ? `: ${rt.quoteText(filename)}` : ""}`;
}

rt.defineMethods(BaseException, [
  builtin("__init__(*args)", "Keeps the arguments.", initialize),
  builtin("__str__()", "The message.", rt.exceptionMessage),
  builtin(
    "with_traceback(traceback, /)",
    "The exception itself.",
    (self: Exception) => self,
    "python",
  ),
  builtin("add_note(note, /)", "Adds a line to __notes__.", addNote, "python"),
]);
rt.defineMethods(EXCEPTIONS.OSError, [builtin("__str__()", "The message.", describeOsError)]);

rt.defineProperties(TRACEBACK, [
  builtin("tb_next()", "The traceback from the next call inwards, or None.", (self: Traceback) =>
    tracebackOf(self, self.length - 1),
  ),
  builtin("tb_lineno()", "The line that was running.", ({ trace, length }: Traceback) => {
    const entry = trace[length - 1];
    return entry ? entry.source.position(entry.offset).line : 0;
  }),
]);
