/** Powers and logarithms. Whole powers are exact; decimal.js approximates the rest. */
import type { Decimal as Approximation } from "decimal.js";
import { chargeInt, tick, valueError } from "../../runtime";
import { onDemand } from "../on-demand";
import { type Binary, divide, fitToEven, type Unary } from "./arithmetic";
import { type Settings, Signal } from "./context";
import { Decimal, compare, digitCount, fromSigned, infinity, isWhole, parse } from "./number";
import { toText, trimmed, wholePart } from "./number";
import { fit, invalid, nanAmong, overflow, toDigits } from "./rounding";

const decimalJs = onDemand<typeof Approximation>("decimal.js");

/** One approximation cannot pause, and at this precision takes some tens of milliseconds. */
const MAX_PRECISION = 300;
const GUARD_DIGITS = 12;
const MAX_EXACT_DIGITS = 10_000;

const one = (): Decimal => new Decimal(false, 1n, 0);

/** The result with more digits than the context keeps, and marked as inexact by its last one. */
function approximate(
  settings: Settings,
  operands: Decimal[],
  compute: (...operands: Approximation[]) => Approximation,
): Decimal {
  if (settings.prec > MAX_PRECISION) {
    throw valueError(
      `exp, ln, log10 and fractional powers need a prec of at most ${MAX_PRECISION}`,
    );
  }
  const precision = settings.prec + GUARD_DIGITS;
  const Number = decimalJs().clone({ precision });
  const shortened = operands.map((each) =>
    digitCount(each.coefficient) > 2 * MAX_PRECISION
      ? toDigits(each, 2 * MAX_PRECISION, "ROUND_05UP")
      : each,
  );
  const found = compute(...shortened.map((each) => new Number(toText(each))));
  tick(Infinity);
  if (!found.isFinite()) return overflow(found.isNegative(), settings);
  if (found.isZero()) return new Decimal(found.isNegative(), 1n, settings.tiniest - 2);
  return parse(found.toExponential(precision - 1))!;
}

/** These results are never exact, even where their guard digits happen to be zeros. */
function inexactly(result: Decimal, settings: Settings): Decimal {
  settings.signal(Signal.Inexact | Signal.Rounded);
  return result;
}

export const exponential: Unary = (value, settings) => {
  if (value.isNaN) return nanAmong(settings, value)!;
  if (value.isInfinite) return value.negative ? fromSigned(0n) : infinity(false);
  if (value.isZero) return one();
  const found = approximate(settings, [value], (power) => power.exp());
  return inexactly(fitToEven(found, settings), settings);
};

function logarithm(base: "e" | "ten"): Unary {
  return (value, settings) => {
    if (value.isNaN) return nanAmong(settings, value)!;
    if (value.isZero) return infinity(true);
    if (value.negative) return invalid(settings);
    if (value.isInfinite) return infinity(false);
    const { coefficient, exponent } = trimmed(value);
    if (coefficient === 1n && (base === "ten" || exponent === 0)) {
      return fitToEven(fromSigned(BigInt(exponent)), settings);
    }
    const found = approximate(settings, [value], (of) => (base === "e" ? of.ln() : of.log(10)));
    return inexactly(fitToEven(found, settings), settings);
  };
}

export const naturalLogarithm = logarithm("e");
export const commonLogarithm = logarithm("ten");

function wholePower(base: Decimal, power: bigint, settings: Settings): Decimal | undefined {
  const times = power < 0n ? -power : power;
  const digits = base.coefficient === 1n ? 0 : digitCount(base.coefficient) * Number(times);
  const exponent = base.exponent * Number(times) + 0;
  if (digits > Math.max(MAX_EXACT_DIGITS, settings.prec) || !Number.isSafeInteger(exponent)) {
    return undefined;
  }
  chargeInt(digits * Math.log2(10));
  const coefficient = digits === 0 ? 1n : base.coefficient ** times;
  const exact = new Decimal(base.negative && times % 2n === 1n, coefficient, exponent);
  return power < 0n ? divide(one(), exact, settings) : fit(exact, settings);
}

export const power: Binary = (base, exponent, settings) => {
  const nan = nanAmong(settings, base, exponent);
  if (nan) return nan;
  if (exponent.isZero) return base.isZero ? invalid(settings) : one();
  const whole = isWhole(exponent);
  if (base.negative && !base.isZero && !whole) return invalid(settings);
  const last = trimmed(exponent);
  const negative = base.negative && whole && last.exponent === 0 && last.coefficient % 2n === 1n;
  const size = compare(base.withSign(false), one());
  if (base.isZero || base.isInfinite || (exponent.isInfinite && size !== 0)) {
    return size > 0 === exponent.negative ? new Decimal(negative, 0n, 0) : infinity(negative);
  }
  const exact = whole && exponent.adjusted < 16 && wholePower(base, wholePart(exponent), settings);
  if (exact) return exact;
  const operands = [base, size === 0 ? fromSigned(negative ? 1n : 2n) : exponent];
  const found = approximate(settings, operands, (lower, upper) => lower.pow(upper));
  return inexactly(fit(found, settings), settings);
};
