/** The functions of Python's math module that work on ints of any size. */
import { expectWhole, isGiven, type Optional } from "../../builtins/arguments";
import { bitLength } from "../../builtins/int";
import {
  builtin,
  chargeInt,
  floorDivideInts,
  moduloInts,
  multiplyInts,
  normalizeInt,
  roughBits,
  subtractInts,
  tick,
  valueError,
} from "../../runtime";
import type { Int, Value } from "../../runtime";

function magnitude(value: Int): Int {
  return value < 0 ? -value : value;
}

function gcd(a: Int, b: Int): Int {
  while (b !== 0) [a, b] = [b, moduloInts(a, b)];
  return magnitude(a);
}

function lcm(a: Int, b: Int): Int {
  return a === 0 || b === 0 ? 0 : magnitude(multiplyInts(floorDivideInts(a, gcd(a, b)), b));
}

/** `top * (top - 1) * …`, with `count` factors. Halving keeps the operands of like size. */
function fallingProduct(top: Int, count: number): Int {
  tick();
  if (count <= 1) return count === 0 ? 1 : top;
  const half = Math.floor(count / 2);
  return multiplyInts(
    fallingProduct(top, half),
    fallingProduct(subtractInts(top, half), count - half),
  );
}

function arrangements(n: Int, k: Int): Int {
  if (k > n) return 0;
  chargeInt(Number(k) * Math.max(bitLength(n) - 3, 0));
  return fallingProduct(n, Number(k));
}

function natural(value: Value, caller: string, message: string): Int {
  const int = expectWhole(value, caller);
  if (int < 0) throw valueError(message);
  return int;
}

function factorial(value: Value): Int {
  const n = natural(value, "factorial", "factorial() not defined for negative values");
  return arrangements(n, n);
}

function counts(n: Value, k: Value, caller: string): [Int, Int] {
  return [
    natural(n, caller, "n must be a non-negative integer"),
    natural(k, caller, "k must be a non-negative integer"),
  ];
}

function comb(total: Value, chosen: Value): Int {
  const [n, k] = counts(total, chosen, "comb");
  if (k > n) return 0;
  const rest = subtractInts(n, k);
  const fewer = rest < k ? rest : k;
  return floorDivideInts(arrangements(n, fewer), arrangements(fewer, fewer));
}

function isqrt(value: Value): Int {
  const n = BigInt(natural(value, "isqrt", "isqrt() argument must be nonnegative"));
  if (n === 0n) return 0;
  // Newton's method comes down to the root from any guess above it.
  let root = 1n << BigInt((bitLength(n) + 1) >> 1);
  for (let next; (next = (root + n / root) >> 1n) < root; root = next) tick(roughBits(n) / 64);
  return normalizeInt(root);
}

export const INTEGER_FUNCTIONS = [
  builtin(
    "gcd(*integers)",
    "The greatest common divisor.",
    (values: Value[]) => values.map((value) => expectWhole(value, "gcd")).reduce(gcd, 0),
    "python",
  ),
  builtin(
    "lcm(*integers)",
    "The least common multiple.",
    (values: Value[]) => values.map((value) => expectWhole(value, "lcm")).reduce(lcm, 1),
    "python",
  ),
  builtin("factorial(n, /)", "The product of 1 to n.", factorial, "python"),
  builtin("comb(n, k, /)", "The ways to choose k of n, in any order.", comb, "python"),
  builtin(
    "perm(n, k=None, /)",
    "The ways to choose k of n, in order.",
    (n: Value, k: Optional) => (isGiven(k) ? arrangements(...counts(n, k, "perm")) : factorial(n)),
    "python",
  ),
  builtin("isqrt(n, /)", "The square root, rounded down to an int.", isqrt, "python"),
];
