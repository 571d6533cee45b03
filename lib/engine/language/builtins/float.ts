import {
  Boxed,
  Bytes,
  FLOAT,
  Float,
  Tuple,
  after,
  asFloat,
  builtin,
  callSpecial,
  defineConstructor,
  defineMethods,
  defineProperties,
  error,
  finish,
  floatRepr,
  isPython,
  normalizeInt,
  repr,
  typeError,
  typeName,
  unboxed,
  valueError,
} from "../runtime";
import type { Outcome, Value } from "../runtime";
import { asBuffer, expectText, type Optional } from "./arguments";
import { decompose } from "./format/float-digits";
import { formatFloat } from "./format/spec";
import { plainNumeral } from "./int";

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

function parseFloatLiteral(source: string | Bytes): number {
  const given = typeof source === "string" ? source : asBuffer(source.data).toString("latin1");
  let text = DECIMAL.test(given) ? given : plainNumeral(given);
  if (isPython() && text.includes("_")) text = text.replace(/(?<=\d)_(?=\d)/g, "");
  if (DECIMAL.test(text)) {
    const value = Number(text);
    if (Number.isFinite(value) || isPython()) return value;
    throw valueError("floating-point number too large");
  }
  if (/^[+-]?inf(inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  if (/^[+-]?nan$/i.test(text)) return NaN;
  throw valueError(
    `could not convert string to float: ${finish(repr(source))}`,
    `invalid float literal: ${given}`,
  );
}

function toFloat(source: Optional): Outcome {
  if (source instanceof Float) return source;
  if (source instanceof Boxed)
    return after(callSpecial(source, "__float__") ?? source.value, (plain) =>
      toFloat(unboxed(plain)),
    );
  if (source === undefined || typeof source === "boolean") return new Float(Number(source ?? 0));
  if (typeof source === "string" || (source instanceof Bytes && isPython()))
    return new Float(parseFloatLiteral(source));
  const number = asFloat(source);
  if (number !== undefined) return new Float(number);
  const converted = callSpecial(source, "__float__") ?? callSpecial(source, "__index__");
  if (converted !== undefined) return after(converted, toFloat);
  throw typeError(
    `float() argument must be a string or a real number, not '${typeName(source)}'`,
    `float got ${typeName(source)}, want number or string`,
  );
}

function asRatio({ value }: Float): Tuple {
  if (Number.isNaN(value)) throw valueError("cannot convert NaN to integer ratio");
  if (!Number.isFinite(value))
    throw error("OverflowError", "cannot convert Infinity to integer ratio");
  let [numerator, places] = [value, 0n];
  for (; !Number.isInteger(numerator); places++) numerator *= 2;
  return new Tuple([normalizeInt(BigInt(numerator)), normalizeInt(1n << places)]);
}

function toHex({ value }: Float): string {
  if (!Number.isFinite(value)) return floatRepr(value);
  if (value === 0) return Object.is(value, -0) ? "-0x0.0p+0" : "0x0.0p+0";
  const { mantissa, exponent } = decompose(Math.abs(value));
  const digits = mantissa.toString(16).padStart(14, "0");
  const power = exponent + 52;
  return `${value < 0 ? "-" : ""}0x${digits.charAt(0)}.${digits.slice(1)}p${power < 0 ? "" : "+"}${power}`;
}

defineConstructor(FLOAT, builtin("float(x=0.0, /)", "A number or a string as a float.", toFloat));

defineMethods(FLOAT, [
  builtin(
    "is_integer()",
    "Whether it is a whole number.",
    ({ value }: Float) => Number.isInteger(value),
    "python",
  ),
  builtin(
    "as_integer_ratio()",
    "Its exact value, as a numerator and a denominator.",
    asRatio,
    "python",
  ),
  builtin("hex()", "Its exact value, in hexadecimal.", toHex, "python"),
  builtin("__format__(spec, /)", "", ({ value }: Float, spec: Value) =>
    spec === "" ? floatRepr(value) : formatFloat(value, expectText(spec, "format")),
  ),
]);

defineProperties(FLOAT, [
  builtin("real()", "Itself.", (value: Float) => value, "python"),
  builtin("imag()", "Always 0.0.", () => new Float(0), "python"),
]);
