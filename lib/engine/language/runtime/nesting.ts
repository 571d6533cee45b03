import { MAX_CALL_DEPTH } from "../limits";
import { error, type Exception } from "./errors";

let nesting = 0;

export function tooDeep(): Exception {
  return error(
    "RecursionError",
    "maximum recursion depth exceeded",
    "value is cyclic or nested too deeply: maximum recursion depth exceeded",
  );
}

/** Applies a native function that recurses into a value, which may be cyclic or very deep. */
export function guardNesting<A, B, R>(visit: (a: A, b: B) => R, a: A, b?: B): R {
  if (nesting >= MAX_CALL_DEPTH / 2) throw tooDeep();
  nesting++;
  try {
    return visit(a, b as B);
  } finally {
    nesting--;
  }
}
