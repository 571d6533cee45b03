/** Between Decimal and the other values of a script. */
import { isGiven, type Optional } from "../../builtins/arguments";
import * as rt from "../../runtime";
import {
  Float,
  List,
  Obj,
  Tuple,
  Type,
  asInt,
  typeError,
  typeName,
  valueError,
} from "../../runtime";
import type { Value } from "../../runtime";
import { ROUNDINGS, type Rounding, Settings, Signal, currentSettings } from "./context";
import { DECIMAL, Decimal, digitsOf, fromFloat, fromSigned, infinity, parse } from "./number";
import {
  compare,
  fromSafeInt,
  fromShortestDigits,
  powerOfTen,
  toText,
  trimmed,
  wholePart,
} from "./number";
import { invalid, rescale } from "./rounding";

/**
 * An operand of arithmetic. CPython refuses a float. Here a query's amounts are Decimals, and
 * `price * 1.19` is what people write, in Starlark too, which has no other way to write 1.19.
 */
export function asOperand(value: Value): Decimal | undefined {
  if (typeof value === "number") return fromSafeInt(value);
  if (value instanceof Decimal) return value;
  const float = rt.unboxed(value);
  if (float instanceof Float) {
    currentSettings().signal(Signal.FloatOperation);
    return fromShortestDigits(float.value);
  }
  const int = asInt(value);
  return int === undefined ? undefined : fromSigned(BigInt(int));
}

/** What to compare `self` with. A float equals both its shortest digits and `Decimal(float)`. */
export function asComparand(self: Decimal, float: number): Decimal {
  if (!self.special && toFloat(self) === float && compare(self, fromFloat(float)) === 0)
    return self;
  return fromShortestDigits(float);
}

function unsupported(value: Value): unknown {
  return typeError(`conversion from ${typeName(value)} to Decimal is not supported`);
}

export function expectOperand(value: Value): Decimal {
  const operand = asOperand(value);
  if (!operand) throw unsupported(value);
  return operand;
}

export function settingsOf(context: Optional): Settings {
  if (!isGiven(context)) return currentSettings();
  const settings = context instanceof Obj ? rt.getOwn(context, "_settings") : undefined;
  if (settings instanceof Settings) return settings;
  throw typeError("optional argument must be a context");
}

export function expectRounding(given: Value): Rounding {
  const name = rt.unboxed(given);
  if (ROUNDINGS.includes(name as Rounding)) return name as Rounding;
  throw typeError(
    "valid values for rounding are:\n  [ROUND_CEILING, ROUND_FLOOR, ROUND_UP, ROUND_DOWN,\n" +
      "   ROUND_HALF_UP, ROUND_HALF_DOWN, ROUND_HALF_EVEN,\n   ROUND_05UP]",
  );
}

const OTHER_DIGIT = /(?![0-9])\p{Nd}/gu;

function fromText(text: string, settings: Settings): Decimal {
  const asAscii = (digit: string): string => `${rt.finish(rt.call(rt.INT, [digit])) as number}`;
  return (
    parse(text) ??
    parse(text.trim().replaceAll("_", "").replace(OTHER_DIGIT, asAscii)) ??
    invalid(settings, "ConversionSyntax")
  );
}

function fromParts({ items }: Tuple | List): Decimal {
  const [sign, digits, exponent] = items;
  if (items.length !== 3) throw valueError("argument must be a sequence of length 3");
  if (asInt(sign) !== 0 && asInt(sign) !== 1) {
    throw valueError("sign must be an integer with the value 0 or 1");
  }
  const isDigit = (item: Value): boolean => typeof item === "number" && item >= 0 && item <= 9;
  if (!(digits instanceof Tuple || digits instanceof List) || !digits.items.every(isDigit)) {
    throw valueError("coefficient must be a tuple of digits");
  }
  const negative = asInt(sign) === 1;
  if (exponent === "F") return infinity(negative);
  const { coefficient } = parse(`0${digits.items.join("")}`)!;
  if (typeof exponent === "number") return new Decimal(negative, coefficient, exponent);
  if (exponent !== "n" && exponent !== "N") throw valueError("exponent must be an integer");
  return new Decimal(negative, coefficient, 0, exponent === "n" ? "NaN" : "sNaN");
}

/** `Decimal(value)`, which is exact whatever the precision. */
export function construct(given: Value, settings: Settings): Decimal {
  if (typeof given === "number") return fromSafeInt(given);
  const value = rt.unboxed(given);
  if (typeof value === "string") return fromText(value, settings);
  if (value instanceof Tuple || value instanceof List) return fromParts(value);
  if (!(value instanceof Float)) return plain(expectOperand(value));
  settings.signal(Signal.FloatOperation);
  return fromFloat(value.value);
}

/** Operations never give an instance of a subclass. */
export function plain(value: Decimal): Decimal {
  return value.type === DECIMAL ? value : value.withSign(value.negative);
}

export const DECIMAL_TUPLE = new Type("DecimalTuple", {
  base: rt.TUPLE,
  module: "decimal",
  doc: "A Decimal's sign, digits and exponent.",
});

const SPECIAL_EXPONENTS = { Infinity: "F", NaN: "n", sNaN: "N" };

export function toParts(value: Decimal): Tuple {
  const { negative, coefficient, special } = value;
  const digits = value.isNaN && coefficient === 0n ? "" : digitsOf(coefficient);
  rt.charge(8 * digits.length);
  const exponent = special ? SPECIAL_EXPONENTS[special] : value.exponent;
  return new Tuple([+negative, new Tuple(Array.from(digits, Number)), exponent], DECIMAL_TUPLE);
}

function requireFinite(value: Decimal, wanted: string): void {
  if (value.isNaN) throw valueError(`cannot convert NaN to ${wanted}`);
  if (value.isInfinite) throw rt.error("OverflowError", `cannot convert Infinity to ${wanted}`);
}

export function toInt(value: Decimal, mode: Rounding): rt.Int {
  requireFinite(value, "integer");
  return rt.normalizeInt(wholePart(value.exponent < 0 ? rescale(value, 0, mode).result : value));
}

export function toFloat(value: Decimal): number {
  if (value.special === "sNaN") throw valueError("cannot convert signaling NaN to float");
  return Number(toText(value));
}

export function toRatio(value: Decimal): [rt.Int, rt.Int] {
  requireFinite(value, "integer ratio");
  const short = trimmed(value);
  if (short.exponent >= 0 || short.isZero) return [rt.normalizeInt(wholePart(short)), 1];
  let [numerator, denominator] = [short.signed, powerOfTen(-short.exponent)];
  // With its zeros gone, it shares at most one of these factors with a power of ten.
  for (const factor of [2n, 5n]) {
    while (numerator % factor === 0n && denominator % factor === 0n) {
      rt.tick(rt.roughBits(denominator) / 64);
      [numerator, denominator] = [numerator / factor, denominator / factor];
    }
  }
  return [rt.normalizeInt(numerator), rt.normalizeInt(denominator)];
}

/** Past this, a ratio has no nearest float. */
const LARGEST_FLOAT = BigInt(Number.MAX_VALUE);

/**
 * Shared with Fraction, so that equal numbers of every kind are the same key. `Decimal("0.1")`
 * equals the float 0.1, so a number with a fraction has the hash of its nearest float.
 */
export function hashRatio(numerator: rt.Int, denominator: rt.Int): number {
  if (denominator === 1) return rt.hash(numerator);
  const size = BigInt(numerator < 0 ? -numerator : numerator);
  // A zero denominator is left to `divideInts`, which raises the script's own error.
  const couldBeFloat =
    typeof numerator === "number" ||
    denominator === 0 ||
    size / BigInt(denominator) < LARGEST_FLOAT;
  if (couldBeFloat) return rt.hash(new Float(rt.divideInts(numerator, denominator)));
  return rt.hash(new Tuple([numerator, denominator]));
}

export function hashOf(value: Decimal): number {
  if (value.special === "sNaN") throw typeError("Cannot hash a signaling NaN value");
  if (value.isNaN) return rt.identityOf(value);
  return value.isInfinite ? rt.hash(new Float(toFloat(value))) : hashRatio(...toRatio(value));
}
