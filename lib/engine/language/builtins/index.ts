import { helpBuiltin } from "../help/help";
import { MODULES } from "../modules";
import {
  BOOL,
  BYTEARRAY,
  BYTES,
  DICT,
  FLOAT,
  FROZENSET,
  INT,
  LIST,
  RANGE,
  SET,
  SLICE,
  STR,
  TUPLE,
} from "../runtime";
import type { Builtin, Type } from "../runtime";
import { AGGREGATE_BUILTINS } from "./aggregates";
import { ARITHMETIC_BUILTINS } from "./arithmetic";
import { ITERATION_BUILTINS } from "./iteration";
import { OUTPUT_BUILTINS } from "./output";
import { REFLECTION_BUILTINS } from "./reflection";
// Each of these gives its types their constructors and methods.
import "./bytearray";
import "./bytes";
import "./dict";
import "./float";
import "./int";
import "./sequences";
import "./set";
import "./str";

/** The built-in names. A Type stands for its constructor in Starlark, and is absent without one. */
export const BUILTINS: readonly (Builtin | Type)[] = [
  BOOL,
  BYTEARRAY,
  BYTES,
  DICT,
  FLOAT,
  FROZENSET,
  INT,
  LIST,
  RANGE,
  SET,
  SLICE,
  STR,
  TUPLE,
  ...AGGREGATE_BUILTINS,
  ...ARITHMETIC_BUILTINS,
  ...ITERATION_BUILTINS,
  ...OUTPUT_BUILTINS,
  ...REFLECTION_BUILTINS,
  helpBuiltin(() => ({ builtins: BUILTINS, modules: MODULES })),
];
