import {
  builtin,
  defineException,
  defineMethods,
  Exception,
  EXCEPTIONS,
  getOwn,
  setOwn,
  type Value,
} from "@/lib/engine/language";
import type { CallError } from "./job";

/** What a failed host call raises. */
export const PLATFORM_ERROR = defineException("PlatformError", EXCEPTIONS.RuntimeError);

// Plain class attributes, so that a script's subclass may give them its own meaning.
for (const name of ["code", "sqlstate"]) PLATFORM_ERROR.members.python.set(name, null);

function initialize(
  self: Exception,
  code: Value | undefined,
  sqlstate: Value | undefined,
  args: Value[],
): null {
  self.args = args;
  if (code !== undefined) setOwn(self, "code", code);
  if (sqlstate !== undefined) setOwn(self, "sqlstate", sqlstate);
  return null;
}

defineMethods(PLATFORM_ERROR, [
  builtin("__init__(*args, code=None, sqlstate=None)", "Keeps the message and codes.", initialize),
]);

export function platformError({ message, code, sqlstate }: CallError): Exception {
  const exception = new Exception(PLATFORM_ERROR, []);
  initialize(exception, code, sqlstate, [message]);
  return exception;
}

/** The codes of any exception. One that has none counts as `otherwise`. */
export function codesOf(exception: Exception, otherwise: string): Omit<CallError, "message"> {
  const [code, sqlstate] = [getOwn(exception, "code"), getOwn(exception, "sqlstate")];
  return {
    code: typeof code === "string" ? code : otherwise,
    ...(typeof sqlstate === "string" && { sqlstate }),
  };
}
