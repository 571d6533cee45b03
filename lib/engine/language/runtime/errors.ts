import { isPython, type TraceEntry } from "./machine";
import { Obj, Type, type Value } from "./object";

/** A script's exception. It is thrown as it is: an Error would cost a JavaScript stack trace. */
export class Exception extends Obj {
  /** Innermost first. */
  trace: TraceEntry[] = [];
  cause: Exception | null = null;
  context: Exception | null = null;
  /** Raised with `from`. */
  hidesContext = false;
  /** What a failed `assert` compared, in a test. */
  declare explanation?: string;

  constructor(
    type: Type,
    public args: readonly Value[],
  ) {
    super(type);
  }
}

/** Each built-in exception class and its base, bases first. */
const HIERARCHY = {
  BaseException: undefined,
  GeneratorExit: "BaseException",
  KeyboardInterrupt: "BaseException",
  SystemExit: "BaseException",
  Exception: "BaseException",
  ArithmeticError: "Exception",
  FloatingPointError: "ArithmeticError",
  OverflowError: "ArithmeticError",
  ZeroDivisionError: "ArithmeticError",
  AssertionError: "Exception",
  AttributeError: "Exception",
  EOFError: "Exception",
  ImportError: "Exception",
  ModuleNotFoundError: "ImportError",
  LookupError: "Exception",
  IndexError: "LookupError",
  KeyError: "LookupError",
  MemoryError: "Exception",
  NameError: "Exception",
  UnboundLocalError: "NameError",
  OSError: "Exception",
  ConnectionError: "OSError",
  ConnectionRefusedError: "ConnectionError",
  ConnectionResetError: "ConnectionError",
  FileExistsError: "OSError",
  FileNotFoundError: "OSError",
  IsADirectoryError: "OSError",
  NotADirectoryError: "OSError",
  PermissionError: "OSError",
  TimeoutError: "OSError",
  RuntimeError: "Exception",
  NotImplementedError: "RuntimeError",
  RecursionError: "RuntimeError",
  StopIteration: "Exception",
  SyntaxError: "Exception",
  SystemError: "Exception",
  TypeError: "Exception",
  ValueError: "Exception",
  UnicodeError: "ValueError",
  UnicodeDecodeError: "UnicodeError",
  UnicodeEncodeError: "UnicodeError",
  Warning: "Exception",
  DeprecationWarning: "Warning",
  RuntimeWarning: "Warning",
  UserWarning: "Warning",
} as const;

export type ExceptionName = keyof typeof HIERARCHY;

/** One function for all exception classes, which is what lets a class derive from several. */
const allocateException = (type: Type): Exception => new Exception(type, []);

/** A native exception class, such as `json.JSONDecodeError`. */
export function defineException(name: string, base: Type | undefined, module?: string): Type {
  const type = new Type(name, { base, module, doc: base && `A kind of ${base.name}.` });
  type.allocate = allocateException;
  return type;
}

export const EXCEPTIONS = {} as Record<ExceptionName, Type>;
for (const [name, base] of Object.entries(HIERARCHY)) {
  EXCEPTIONS[name as ExceptionName] = defineException(name, base && EXCEPTIONS[base]);
}

/** What `fail()` raises, which hosts tell apart from a crash. */
export const FAILURE = defineException("Failure", EXCEPTIONS.Exception);

/** An exception to throw. Starlark shows no class, and may have its own wording. */
export function error(
  type: ExceptionName | Type,
  message: string,
  starlarkMessage = message,
): Exception {
  const text = isPython() ? message : starlarkMessage;
  return new Exception(typeof type === "string" ? EXCEPTIONS[type] : type, [text]);
}

export function typeError(message: string, starlarkMessage?: string): Exception {
  return error("TypeError", message, starlarkMessage);
}

export function valueError(message: string, starlarkMessage?: string): Exception {
  return error("ValueError", message, starlarkMessage);
}

/** For `catch` blocks, which must rethrow everything else. */
export function isException(thrown: unknown, type: ExceptionName | Type): thrown is Exception {
  const wanted = typeof type === "string" ? EXCEPTIONS[type] : type;
  return thrown instanceof Exception && thrown.type.isSubtypeOf(wanted);
}
