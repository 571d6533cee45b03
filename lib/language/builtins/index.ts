import type { Builtin, Type } from "../runtime";

/** The built-in names. A Type stands for its constructor in Starlark, and is absent without one. */
export const BUILTINS: readonly (Builtin | Type)[] = [];
