/** `raise`, `except` and `with`, for emitted code. */
import { call, callSpecial } from "./call";
import { truth } from "./compare";
import { EXCEPTIONS, Exception, error, typeError } from "./errors";
import { machine } from "./machine";
import { Type, typeName, typeOf, type Value } from "./object";
import { after, type Outcome } from "./suspend";
import { tracebackOf } from "./traceback";
import { Tuple } from "./values";

function isExceptionClass(value: Value): value is Type {
  return value instanceof Type && value.isSubtypeOf(EXCEPTIONS.BaseException);
}

function asException(value: Value): Outcome<Exception> {
  return after(isExceptionClass(value) ? call(value, []) : value, (made) => {
    if (made instanceof Exception) return made;
    throw typeError("exceptions must derive from BaseException");
  });
}

export function toRaise(value: Value, cause?: Value): Outcome<Exception> {
  return after(asException(value), (exception) => {
    if (cause === undefined) return exception;
    exception.hidesContext = true;
    return after(cause === null ? null : asException(cause), (made) =>
      Object.assign(exception, { cause: made }),
    );
  });
}

/** For an exception that leaves the `except` block of another. */
export function withContext(exception: Exception, handled: Exception | null): Exception {
  if (exception !== handled) exception.context ??= handled;
  return exception;
}

/** What a bare `raise` raises outside an `except` block of its own function. */
export function lastCaught(): Exception {
  return machine.meter.lastCaught ?? error("RuntimeError", "No active exception to reraise");
}

export function handles(classes: Value, exception: Exception): boolean {
  if (classes instanceof Tuple) return classes.items.some((one) => handles(one, exception));
  if (isExceptionClass(classes)) return exception.type.isSubtypeOf(classes);
  throw typeError("catching classes that do not inherit from BaseException is not allowed");
}

export function unbound(name: string, kind: "global" | "local" | "free"): Exception {
  const starlark = `${kind === "global" ? kind : "local"} variable ${name} referenced before assignment`;
  if (kind === "global") return error("NameError", `name '${name}' is not defined`, starlark);
  const message = `cannot access ${kind} variable '${name}' where it is not associated with a value`;
  if (kind === "local") return error("UnboundLocalError", message, starlark);
  return error("NameError", `${message} in enclosing scope`, starlark);
}

export function enterContext(manager: Value): Outcome {
  const entered =
    typeOf(manager).lookup("__exit__") === undefined
      ? undefined
      : callSpecial(manager, "__enter__");
  if (entered !== undefined) return entered;
  throw typeError(`'${typeName(manager)}' object does not support the context manager protocol`);
}

/** Says whether the manager swallows the exception. */
export function exitContext(manager: Value, exception: Exception | null): Outcome<boolean> {
  const traceback = exception && tracebackOf(exception);
  return after(
    callSpecial(manager, "__exit__", exception?.type ?? null, exception, traceback) ?? null,
    truth,
  );
}
