import type { CompileOptions, Diagnostic, Facts } from "./api";
import type { DialectName } from "./dialects";

/** Compiled once; every task that runs it starts from fresh module state. */
export interface Program {
  readonly dialect: DialectName;
  readonly filename: string;
  facts(): Facts;
}

export type Compiled =
  | { readonly ok: true; readonly program: Program }
  | { readonly ok: false; readonly errors: readonly Diagnostic[] };

export function compile(_source: string, _options: CompileOptions): Compiled {
  return { ok: false, errors: [{ line: 1, column: 1, message: "no compiler yet" }] };
}
