import type { Data } from "@/lib/kernel/data/data";
import type { DialectName } from "./dialects";
import type { Value } from "./runtime/object";
import type { Outcome } from "./runtime/suspend";
import type { Module } from "./runtime/values";
import type { TopLevelCache } from "./top-level";

/** Lines and columns count from 1; a column counts code points. */
export interface Position {
  readonly line: number;
  readonly column: number;
}

export interface Diagnostic extends Position {
  readonly message: string;
}

export interface CompileOptions {
  readonly dialect: DialectName;
  readonly filename: string;
  /** Names that the host will supply, such as `platform`. */
  readonly predeclared?: readonly string[];
}

export interface ParameterFact {
  readonly name: string;
  readonly kind: "positional" | "keyword_only" | "varargs" | "kwargs";
  readonly required: boolean;
  /** The default, when it is a literal. */
  readonly default?: Data;
  /** The annotation's source text. */
  readonly annotation?: string;
}

export interface FunctionFact extends Position {
  readonly name: string;
  readonly parameters: readonly ParameterFact[];
  readonly returns?: string;
  readonly doc?: string;
}

/** A `load` or `import`, anywhere in the source. */
export interface ImportFact extends Position {
  readonly module: string;
  /** What `load` or `from` takes from it. In Python each may also be a submodule. */
  readonly names: readonly string[];
  /** The language itself has this module. */
  readonly standard: boolean;
  /** No library can take its place. */
  readonly reserved: boolean;
  /** The source goes on without it: `try` catches its ImportError, or it is only for type checkers. */
  readonly guarded: boolean;
}

/** A call of a global or of a dotted path from one, such as `platform.query(…)`. */
export interface CallFact extends Position {
  readonly callee: string;
  /** `undefined` stands for an argument that is not a literal. */
  readonly args: readonly (Data | undefined)[];
  readonly keywords: ReadonlyMap<string, Data | undefined>;
  /** Has `*args` or `**kwargs`, so there may be more than is listed. */
  readonly spreads: boolean;
  /** The top-level function that the call is in. */
  readonly within?: string;
}

export interface ClassFact {
  name: string;
  doc?: string;
  isDataclass: boolean;
  /** The last part of each one's name. */
  bases: string[];
  /** Its annotated names, with the annotations as written. `default` is there when it is a literal. */
  fields: { name: string; annotation: string; required: boolean; default?: Data }[];
  /** The values that its body assigns, as an enum's does, if all of them are literals. */
  constants?: Data[];
}

export interface Facts {
  readonly doc?: string;
  readonly functions: readonly FunctionFact[];
  readonly classes: readonly ClassFact[];
  /** Every name that the top level binds. */
  readonly globals: readonly string[];
  readonly imports: readonly ImportFact[];
  readonly calls: readonly CallFact[];
  /** Uses of names that nothing defines. Starlark does not compile with any; Python does. */
  readonly undefinedNames: readonly Diagnostic[];
}

/** What a running script can reach. None of these may run script code. */
export interface Host {
  /** Gets its own line end, if it has one. */
  print(text: string): void;
  /** Milliseconds since the epoch. */
  now(): number;
  randomBytes(count: number): Uint8Array;
  /** Suspends the task until the work has ended. Without it, builtins work on the task's thread. */
  awaitWork?(work: Promise<unknown>): Outcome;
  /** Throws if the script may not sleep now. */
  beforeSleep?(): void;
  /** Moves the clock on, in place of a sleep. */
  skipTime?(ms: number): void;
  /** The failure of an `assert` shows the values that it compared. */
  readonly explainsAsserts?: boolean;
}

export interface Limits {
  /** Elapsed time from the task's creation, waits included. */
  readonly timeMs: number;
  readonly memoryBytes: number;
}

export interface TaskOptions<Library> {
  readonly host: Host;
  readonly limits: Limits;
  /** Values for the names given to `compile`. Python can also import those that are modules. */
  readonly predeclared?: Readonly<Record<string, Value>>;
  /** The program's `__name__`; `__main__` unless given. */
  readonly moduleName?: string;
  /** Finds a module that the language does not have. Each is run once per task. */
  readonly load?: (name: string, importer: Library) => Library | Module | undefined;
  /** Lets the task start from where another finished the top level. */
  readonly topLevel?: TopLevelCache;
}

export interface TracebackFrame extends Position {
  readonly filename: string;
  /** The function's name; `<toplevel>` or `<module>` outside any. */
  readonly name: string;
  readonly sourceLine: string;
}

export interface ScriptFailure {
  /**
   * `fail` is a call of `fail()`, `error` any other uncaught exception, `stopped` the host's own
   * `halt`, and `internal` a fault in Portico.
   */
  readonly kind: "fail" | "error" | "timeout" | "memory" | "stopped" | "internal";
  /** The exception's class, such as `KeyError`; empty when no exception was raised. */
  readonly type: string;
  readonly message: string;
  /** Outermost first. */
  readonly frames: readonly TracebackFrame[];
  /** The frames and the message, as `portico run` prints them. */
  readonly traceback: string;
  /** The exception itself, or what the host gave to `halt`. */
  readonly detail?: unknown;
}

export type Step =
  | { readonly state: "done"; readonly value: Value }
  | { readonly state: "failed"; readonly error: ScriptFailure }
  /** The time slice is used: step again when others have had their turn. */
  | { readonly state: "paused" }
  /** `time.sleep`: step again after this long. */
  | { readonly state: "sleeping"; readonly ms: number }
  /** A builtin returned `hostCall(request)`: give `answer` before the next step. */
  | { readonly state: "waiting"; readonly request: unknown };
