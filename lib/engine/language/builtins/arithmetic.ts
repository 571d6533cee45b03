/** The builtins over numbers and characters. */
import {
  Boxed,
  Bytes,
  Float,
  NOT_IMPLEMENTED,
  Tuple,
  after,
  asFloat,
  asInt,
  askBoth,
  binary,
  builtin,
  callSpecial,
  chargeInt,
  error,
  floatToInt,
  moduloInts,
  normalizeInt,
  roughBits,
  run,
  textLength,
  tick,
  typeError,
  typeName,
  unboxed,
  valueError,
} from "../runtime";
import type { Builtin, Int, Outcome, Steps, Value } from "../runtime";
import { expectWhole, isGiven, wrongType, type Optional } from "./arguments";
import { divideToEven, fixedNotation, scaleToInteger } from "./format/float-digits";
import { formatInt } from "./format/spec";

function abs(value: Value): Outcome {
  if (value instanceof Boxed) return callSpecial(value, "__abs__") ?? abs(value.value);
  if (value instanceof Float) return new Float(Math.abs(value.value));
  const int = asInt(value);
  if (int !== undefined) return int < 0 ? binary("-", 0, int) : int;
  const custom = callSpecial(value, "__abs__");
  if (custom !== undefined) return custom;
  throw wrongType(value, "abs", "int or float", `bad operand type for abs(): '${typeName(value)}'`);
}

function roundInt(value: Int, places: number): Int {
  if (places >= 0) return value;
  if (-places > roughBits(value)) return 0;
  chargeInt(-places * Math.log2(10));
  const unit = 10n ** BigInt(-places);
  const size = divideToEven(BigInt(value < 0 ? -value : value), unit) * unit;
  return normalizeInt(value < 0 ? -size : size);
}

function roundFloat(value: number, places: number): number {
  if (!Number.isFinite(value) || places > 323 || value === 0) return value;
  if (places < -308) return 0 * value;
  const size = Math.abs(value);
  const rounded = Number(
    places >= 0 ? fixedNotation(size, places) : `${scaleToInteger(size, places)}e${-places}`,
  );
  if (rounded === Infinity) throw error("OverflowError", "rounded value too large to represent");
  return Math.sign(value) * rounded;
}

export function roundToEven(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded;
}

function round(number: Value, ndigits: Optional): Outcome {
  if (number instanceof Boxed && number.type.lookup("__round__") === undefined)
    number = number.value;
  const int = number instanceof Boxed ? undefined : asInt(number);
  if (int === undefined && !(number instanceof Float)) {
    const custom = isGiven(ndigits)
      ? callSpecial(number, "__round__", ndigits)
      : callSpecial(number, "__round__");
    if (custom === undefined)
      throw typeError(`type ${typeName(number)} doesn't define __round__ method`);
    return custom;
  }
  if (!isGiven(ndigits)) return int ?? floatToInt(roundToEven(asFloat(number)!));
  const places = Number(expectWhole(ndigits, "round"));
  return int === undefined
    ? new Float(roundFloat(asFloat(number)!, places))
    : roundInt(int, places);
}

function divmod(a: Value, b: Value): Outcome {
  const isNumber = (value: Value): boolean => value instanceof Float || asInt(value) !== undefined;
  if (a instanceof Boxed && a.type.lookup("__divmod__") === undefined) a = a.value;
  if (b instanceof Boxed && b.type.lookup("__rdivmod__") === undefined) b = b.value;
  if (isNumber(a) && isNumber(b) && !(a instanceof Boxed || b instanceof Boxed)) {
    return after(binary("//", a, b), (quotient) =>
      after(binary("%", a, b), (rest) => new Tuple([quotient, rest])),
    );
  }
  return after(askBoth(a, b, "__divmod__", "__rdivmod__"), (answer) => {
    if (answer !== NOT_IMPLEMENTED) return answer;
    throw typeError(
      `unsupported operand type(s) for divmod(): '${typeName(a)}' and '${typeName(b)}'`,
    );
  });
}

function modularInverse(value: bigint, modulus: bigint): bigint {
  const cost = roughBits(modulus) / 64;
  let [rest, nextRest, factor, nextFactor] = [modulus, value, 0n, 1n];
  while (nextRest !== 0n) {
    tick(cost);
    const quotient = rest / nextRest;
    [rest, nextRest] = [nextRest, rest - quotient * nextRest];
    [factor, nextFactor] = [nextFactor, factor - quotient * nextFactor];
  }
  if (rest !== 1n) throw valueError("base is not invertible for the given modulus");
  return (factor + modulus) % modulus;
}

function* modularPower(base: Int, exponent: Int, mod: Int): Steps {
  if (mod === 0) throw valueError("pow() 3rd argument cannot be 0");
  const modulus = BigInt(mod < 0 ? -mod : mod);
  let factor = BigInt(moduloInts(base, normalizeInt(modulus)));
  if (exponent < 0) factor = modularInverse(factor, modulus);
  const cost = roughBits(modulus) / 16;
  let result = 1n;
  for (const bit of (exponent < 0 ? -exponent : exponent).toString(2)) {
    result = (result * result) % modulus;
    if (bit === "1") result = (result * factor) % modulus;
    tick(cost);
    yield null;
  }
  return moduloInts(normalizeInt(result), mod);
}

function pow(base: Value, exp: Value, mod: Optional): Outcome {
  if (!isGiven(mod)) return binary("**", base, exp);
  const [a, b, m] = [base, exp, mod].map(asInt);
  if (a !== undefined && b !== undefined && m !== undefined)
    return run(modularPower(a, b, m), [a, b, m]);
  throw typeError("pow() 3rd argument not allowed unless all arguments are integers");
}

function chr(value: Value): string {
  const code = expectWhole(value, "chr");
  if (code >= 0 && code <= 0x10ffff) return String.fromCodePoint(Number(code));
  const starlark =
    code < 0
      ? `${code} out of range (<0)`
      : `U+${code.toString(16).toUpperCase()} out of range (>0x10FFFF)`;
  throw valueError("chr() arg not in range(0x110000)", `chr: Unicode code point ${starlark}`);
}

function ord(given: Value): number {
  const value = unboxed(given);
  if (typeof value !== "string" && !(value instanceof Bytes)) {
    throw wrongType(
      value,
      "ord",
      "string or bytes",
      `ord() expected string of length 1, but ${typeName(value)} found`,
    );
  }
  const isText = typeof value === "string";
  const size = isText ? textLength(value) : value.data.length;
  if (size === 1) return isText ? value.codePointAt(0)! : value.data[0]!;
  throw typeError(
    `ord() expected a character, but string of length ${size} found`,
    `ord: ${isText ? `string encodes ${size} Unicode code points` : `bytes has length ${size}`}, want 1`,
  );
}

function inBase(name: string, spec: string, base: string): Builtin {
  return builtin(
    `${name}(x, /)`,
    `An int in ${base}, with its prefix.`,
    (x: Value) => formatInt(expectWhole(x, name), spec),
    "python",
  );
}

export const ARITHMETIC_BUILTINS = [
  builtin("abs(x, /)", "A number without its sign.", abs),
  builtin(
    "round(number, ndigits=None)",
    "The nearest int, or multiple of 10**-ndigits. A tie goes to the even one.",
    round,
    "python",
  ),
  builtin("divmod(x, y, /)", "The pair of x // y and x % y.", divmod, "python"),
  builtin("pow(base, exp, mod=None)", "base ** exp, or its remainder by mod.", pow, "python"),
  builtin("chr(i, /)", "The character with a code point.", chr),
  builtin("ord(c, /)", "The code point of a character, or the value of a byte.", ord),
  inBase("bin", "#b", "binary"),
  inBase("oct", "#o", "octal"),
  inBase("hex", "#x", "hexadecimal"),
];
