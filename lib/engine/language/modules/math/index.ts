/** Starlark gives NaN or an infinity outside a function's domain, as Go does; Python raises. */
import { wrongType, expectWhole, type Optional } from "../../builtins/arguments";
import { roundToEven } from "../../builtins/arithmetic";
import { bitLength } from "../../builtins/int";
import {
  Float,
  Tuple,
  after,
  asFloat,
  asInt,
  binary,
  builtin,
  callSpecial,
  defineModule,
  error,
  finish,
  floatToInt,
  forEach,
  hold,
  isPython,
  powerFloats,
  toArray,
  typeName,
  valueError,
  wait,
} from "../../runtime";
import type { Builtin, Outcome, Steps, Value } from "../../runtime";
import { erf, erfc, gamma, logGamma } from "./gamma";
import { INTEGER_FUNCTIONS } from "./integers";

function real(value: Value, caller: string): number {
  const number = asFloat(value) ?? asFloat(finish(callSpecial(value, "__float__")));
  if (number !== undefined) return number;
  throw wrongType(value, caller, "float or int", `must be real number, not ${typeName(value)}`);
}

/** `overflows` says that an infinite result is too large, and not a pole. */
function checked(result: number, inputs: readonly number[], overflows = false): Float {
  if (!Number.isFinite(result) && isPython()) {
    if (Number.isNaN(result) ? !inputs.some(Number.isNaN) : inputs.every(Number.isFinite)) {
      throw overflows && !Number.isNaN(result)
        ? error("OverflowError", "math range error")
        : valueError("math domain error");
    }
  }
  return new Float(result);
}

interface Traits {
  only?: "python" | "starlark";
  overflows?: boolean;
}

const PYTHON: Traits = { only: "python" };

function unary(
  name: string,
  doc: string,
  compute: (x: number) => number,
  { only, overflows }: Traits = {},
): Builtin {
  const apply = (value: Value): Float => {
    const x = real(value, name);
    const result = compute(x);
    return Number.isFinite(result) ? new Float(result) : checked(result, [x], overflows && x !== 0);
  };
  return builtin(`${name}(x, /)`, doc, apply, only);
}

function pairwise(
  name: string,
  doc: string,
  compute: (x: number, y: number) => number,
  only?: Traits["only"],
): Builtin {
  const apply = (first: Value, second: Value): Float => {
    const [x, y] = [real(first, name), real(second, name)];
    return checked(compute(x, y), [x, y]);
  };
  return builtin(`${name}(x, y, /)`, doc, apply, only);
}

function nextAfter(first: Value, second: Value): Float {
  const [x, y] = [real(first, "nextafter"), real(second, "nextafter")];
  if (x === y || Number.isNaN(x) || Number.isNaN(y)) return new Float(x === y ? y : NaN);
  if (x === 0) return new Float(Math.sign(y) * Number.MIN_VALUE);
  // Floats of one sign are in the same order as their bits.
  const float = Float64Array.of(x);
  new BigUint64Array(float.buffer)[0]! += y > x === x > 0 ? 1n : -1n;
  return new Float(float[0]!);
}

function rounding(name: "ceil" | "floor" | "trunc", doc: string, only?: "python"): Builtin {
  const apply = (x: Value): Outcome =>
    asInt(x) ?? callSpecial(x, `__${name}__`) ?? floatToInt(Math[name](real(x, name)));
  return builtin(`${name}(x, /)`, doc, apply, only);
}

function test(name: string, doc: string, holds: (x: number) => boolean): Builtin {
  return builtin(`${name}(x, /)`, doc, (x: Value) => holds(real(x, name)), "python");
}

/** Also of an int that is too large for a float. */
function logarithm(value: Value, log: (x: number) => number): number {
  const excess = typeof value === "bigint" && value > 0n ? Math.max(bitLength(value) - 1000, 0) : 0;
  if (excess > 0) return log(Number((value as bigint) >> BigInt(excess))) + excess * log(2);
  const x = real(value, "log");
  return checked(log(x), [x]).value;
}

function log(x: Value, base: Optional): Float {
  const natural = logarithm(x, Math.log);
  if (base === undefined) return new Float(natural);
  const divisor = logarithm(base, Math.log);
  if (divisor === 0)
    throw error("ZeroDivisionError", "float division by zero", "log: division by zero");
  return new Float(natural / divisor);
}

function pow(x: number, y: number): number {
  if (x === 1 || (x === -1 && Math.abs(y) === Infinity)) return 1;
  const result = x ** y;
  if (Number.isFinite(result)) return powerFloats(x, y);
  if (isPython() && x !== 0) checked(result, [x, y], true);
  return result;
}

function isNegative(x: number): boolean {
  return x < 0 || Object.is(x, -0);
}

function remainder(x: number, y: number): number {
  if (Number.isFinite(x) && Math.abs(y) === Infinity) return x;
  // What is left after an even number of ys is small enough to take the rest from exactly.
  const rest = x % (2 * y);
  const nearest = rest - roundToEven(rest / y) * y;
  return nearest === 0 ? 0 * x : nearest;
}

/** Keeps the rounding error of each addition, as floats that do not overlap, and rounds once. */
function fsum(iterable: Value): Outcome {
  const partials: number[] = [];
  const special = { total: 0 };
  const include = (item: Value): void => {
    let x = real(item, "fsum");
    if (!Number.isFinite(x))
      return void (special.total = checked(special.total + x, [special.total, x]).value);
    let kept = 0;
    for (const y of partials) {
      const sum = x + y;
      const lost = Math.abs(x) < Math.abs(y) ? x - (sum - y) : y - (sum - x);
      if (lost !== 0) partials[kept++] = lost;
      x = sum;
    }
    if (!Number.isFinite(x)) throw error("OverflowError", "intermediate overflow in fsum");
    partials.length = kept;
    partials.push(x);
  };
  return after(
    forEach(iterable, include),
    () => new Float(special.total === 0 ? roundedTotal(partials) : special.total),
  );
}

function roundedTotal(partials: number[]): number {
  let [total, lost] = [0, 0];
  while (partials.length > 0 && lost === 0) {
    const next = partials.pop()!;
    lost = next - (total + next - total);
    total += next;
  }
  // What was lost may be exactly half a unit, and then the smaller partials break the tie.
  const pushesOn = Math.sign(partials.at(-1) ?? 0) * lost > 0;
  return pushesOn && total + 2 * lost - total === 2 * lost ? total + 2 * lost : total;
}

function prod(iterable: Value, start: Value = 1): Outcome {
  const running = { product: start };
  const include = (item: Value): Outcome<void> =>
    after(binary("*", running.product, item), (product) => void (running.product = product));
  return after(forEach(iterable, include, running), () => running.product);
}

function norm(coordinates: readonly number[]): Float {
  // Math.hypot scales its arguments, which costs a digit, so it is kept for the extremes.
  const plain = Math.sqrt(coordinates.reduce((sum, x) => sum + x * x, 0));
  return new Float(
    plain > 1e-150 && plain < 1e150
      ? plain
      : coordinates.reduce((size, x) => Math.hypot(size, x), 0),
  );
}

function* dist(p: Value, q: Value): Steps {
  const from = hold(yield* wait(toArray(p)));
  const to = yield* wait(toArray(q));
  if (from.length !== to.length)
    throw valueError("both points must have the same number of dimensions");
  return norm(from.map((x, i) => real(x, "dist") - real(to[i]!, "dist")));
}

function isClose(first: Value, second: Value, relative: Optional, absolute: Optional): boolean {
  const [a, b] = [real(first, "isclose"), real(second, "isclose")];
  const [ratio, floor] = [
    real(relative ?? new Float(1e-9), "isclose"),
    real(absolute ?? 0, "isclose"),
  ];
  if (ratio < 0 || floor < 0) throw valueError("tolerances must be non-negative");
  if (!Number.isFinite(a) || !Number.isFinite(b)) return a === b;
  return Math.abs(a - b) <= Math.max(ratio * Math.max(Math.abs(a), Math.abs(b)), floor);
}

/** `x * 2 ** exponent`, in steps that are each a float. */
function scale(x: number, exponent: number): number {
  const third = Math.trunc(Math.max(-3000, Math.min(exponent, 3000)) / 3);
  return x * 2 ** third * 2 ** third * 2 ** Math.max(-1002, Math.min(exponent - 2 * third, 1002));
}

function frexp(value: Value): Tuple {
  const x = real(value, "frexp");
  if (x === 0 || !Number.isFinite(x)) return new Tuple([new Float(x), 0]);
  let exponent = Math.floor(Math.log2(Math.abs(x))) + 1;
  if (Math.abs(scale(x, -exponent)) < 0.5) exponent--;
  return new Tuple([new Float(scale(x, -exponent)), exponent]);
}

function modf(value: Value): Tuple {
  const x = real(value, "modf");
  return new Tuple([new Float(Math.abs(x) === Infinity ? 1 / x : x % 1), new Float(Math.trunc(x))]);
}

const OVERFLOWS: Traits = { overflows: true };

export const MATH_MODULE = defineModule({
  name: "math",
  doc: "Mathematical functions. Angles are in radians.",
  functions: [
    rounding("ceil", "The least int that is not below x."),
    rounding("floor", "The greatest int that is not above x."),
    rounding("trunc", "x without its fraction, as an int.", "python"),
    unary(
      "round",
      "The nearest whole number, as a float. A tie goes away from zero.",
      (x) => Math.sign(x) * Math.round(Math.abs(x)),
      { only: "starlark" },
    ),
    unary("fabs", "x without its sign, as a float.", Math.abs),
    unary("sqrt", "The square root.", Math.sqrt),
    unary("cbrt", "The cube root.", Math.cbrt, PYTHON),
    unary("exp", "e to the power x.", Math.exp, OVERFLOWS),
    unary("exp2", "2 to the power x.", (x) => 2 ** x, { ...PYTHON, ...OVERFLOWS }),
    unary("expm1", "exp(x) - 1, exact for small x.", Math.expm1, { ...PYTHON, ...OVERFLOWS }),
    unary("log1p", "log(1 + x), exact for small x.", Math.log1p, PYTHON),
    builtin("log(x, base=e, /)", "The logarithm, by default the natural one.", log),
    builtin(
      "log2(x, /)",
      "The logarithm to base 2.",
      (x: Value) => new Float(logarithm(x, Math.log2)),
      "python",
    ),
    builtin(
      "log10(x, /)",
      "The logarithm to base 10.",
      (x: Value) => new Float(logarithm(x, Math.log10)),
      "python",
    ),
    ...(
      Object.entries({ sin: "sine", cos: "cosine", tan: "tangent" }) as [
        "sin" | "cos" | "tan",
        string,
      ][]
    ).flatMap(([name, word]) => [
      unary(name, `The ${word}.`, Math[name]),
      unary(`a${name}`, `The inverse ${word}.`, Math[`a${name}`]),
      unary(`${name}h`, `The hyperbolic ${word}.`, Math[`${name}h`], OVERFLOWS),
      unary(`a${name}h`, `The inverse hyperbolic ${word}.`, Math[`a${name}h`]),
    ]),
    unary("degrees", "Radians as degrees.", (x) =>
      isPython() ? x * (180 / Math.PI) : (360 * x) / (2 * Math.PI),
    ),
    unary("radians", "Degrees as radians.", (x) =>
      isPython() ? x * (Math.PI / 180) : (2 * Math.PI * x) / 360,
    ),
    unary("gamma", "The gamma function.", gamma, OVERFLOWS),
    unary("lgamma", "The logarithm of the gamma function's size.", logGamma, PYTHON),
    unary("erf", "The error function.", erf, PYTHON),
    unary("erfc", "1 - erf(x).", erfc, PYTHON),
    pairwise("pow", "x to the power y, as a float.", pow),
    pairwise("atan2", "The angle whose tangent is x / y, in the right quadrant.", Math.atan2),
    pairwise("copysign", "x with the sign of y.", (x, y) =>
      isNegative(x) === isNegative(y) ? x : -x,
    ),
    pairwise("mod", "The remainder of x / y, with the sign of x.", (x, y) => x % y, "starlark"),
    pairwise("fmod", "The remainder of x / y, with the sign of x.", (x, y) => x % y, "python"),
    builtin("nextafter(x, y, /)", "The float next to x, on the side of y.", nextAfter, "python"),
    pairwise("remainder", "x less the nearest multiple of y.", remainder),
    builtin("hypot(*coordinates)", "The distance of a point from the origin.", (values: Value[]) =>
      norm(values.map((value) => real(value, "hypot"))),
    ),
    builtin("dist(p, q, /)", "The distance between two points.", dist, "python"),
    builtin("fsum(iterable, /)", "The exact sum of floats, rounded once.", fsum, "python"),
    builtin("prod(iterable, /, *, start=1)", "The product of the items.", prod, "python"),
    builtin(
      "isclose(a, b, *, rel_tol=1e-09, abs_tol=0.0)",
      "Whether two numbers are nearly equal.",
      isClose,
      "python",
    ),
    builtin("modf(x, /)", "The fraction and the whole part.", modf, "python"),
    builtin("frexp(x, /)", "The m and e for which x is m * 2**e.", frexp, "python"),
    builtin(
      "ldexp(x, i, /)",
      "x * 2**i.",
      (x: Value, i: Value) =>
        checked(scale(real(x, "ldexp"), Number(expectWhole(i, "ldexp"))), [real(x, "ldexp")], true),
      "python",
    ),
    test("isnan", "Whether x is NaN.", Number.isNaN),
    test("isinf", "Whether x is an infinity.", (x) => Math.abs(x) === Infinity),
    test("isfinite", "Whether x is neither an infinity nor NaN.", Number.isFinite),
    ...INTEGER_FUNCTIONS,
  ],
  values: {
    pi: new Float(Math.PI),
    e: new Float(Math.E),
    tau: new Float(2 * Math.PI),
    inf: new Float(Infinity),
    nan: new Float(NaN),
  },
});
