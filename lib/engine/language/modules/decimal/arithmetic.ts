/** Each operation finds its exact result, or one that rounds the same, and fits that to the context. */
import { chargeInt, roughBits, tick } from "../../runtime";
import { type Rounding, type Settings, Signal } from "./context";
import { Decimal, compare, digitCount, fromSigned, infinity } from "./number";
import { powerOfTen, product, shifted, trimmed } from "./number";
import { fit, invalid, isOrdinary, nanAmong, rescale } from "./rounding";

export type Unary = (value: Decimal, settings: Settings) => Decimal;
export type Binary = (left: Decimal, right: Decimal, settings: Settings) => Decimal;

/** `1E+999999 + 1` needs no million digits: below the last digit kept, only "not zero" matters. */
function broughtNear(small: Decimal, large: Decimal, prec: number): Decimal {
  const floor = Math.min(large.exponent, large.adjusted - prec - 1) - 1;
  if (large.isZero || small.adjusted >= floor) return small;
  return new Decimal(small.negative, small.isZero ? 0n : 1n, floor);
}

export const add: Binary = (left, right, settings) => {
  if (left.special || right.special) {
    const nan = nanAmong(settings, left, right);
    if (nan) return nan;
    if (left.special && right.special && left.negative !== right.negative) return invalid(settings);
    return infinity((left.special ? left : right).negative);
  }
  const high = left.exponent >= right.exponent ? left : right;
  const given = high === left ? right : left;
  const isFar = high.exponent - given.exponent > settings.prec;
  const low = isFar ? broughtNear(given, high, settings.prec) : given;
  const aligned = shifted(high.coefficient, high.exponent - low.exponent);
  const sum = (high.negative ? -aligned : aligned) + low.signed;
  if (sum !== 0n) return fit(fromSigned(sum, low.exponent), settings);
  const negative =
    left.negative === right.negative ? left.negative : settings.rounding === "ROUND_FLOOR";
  return fit(new Decimal(negative, 0n, low.exponent), settings);
};

export const subtract: Binary = (left, right, settings) =>
  add(left, right.isNaN ? right : right.withSign(!right.negative), settings);

/** Not rounded. */
export const exactProduct: Binary = (left, right, settings) => {
  const negative = left.negative !== right.negative;
  if (!left.special && !right.special) {
    const coefficient = product(left.coefficient, right.coefficient);
    return new Decimal(negative, coefficient, left.exponent + right.exponent);
  }
  const nan = nanAmong(settings, left, right);
  return nan ?? (left.isZero || right.isZero ? invalid(settings) : infinity(negative));
};

export const multiply: Binary = (left, right, settings) =>
  fit(exactProduct(left, right, settings), settings);

/** The cases that `/` and `//` share. */
function undividable(left: Decimal, right: Decimal, settings: Settings): Decimal | undefined {
  if (!left.special && !right.special && !right.isZero) return undefined;
  const negative = left.negative !== right.negative;
  const nan = nanAmong(settings, left, right);
  if (nan) return nan;
  if (left.isInfinite) return right.isInfinite ? invalid(settings) : infinity(negative);
  if (!right.isZero) return undefined;
  if (left.isZero) return invalid(settings, "DivisionUndefined");
  settings.signal(Signal.DivisionByZero);
  return infinity(negative);
}

/** A truncated result gets one more digit that is not zero, so that it never looks like a tie. */
function withRemainder(negative: boolean, truncated: bigint, exponent: number): Decimal {
  return new Decimal(negative, truncated * 10n + 1n, exponent - 1);
}

export const divide: Binary = (left, right, settings) => {
  const special = undividable(left, right, settings);
  if (special) return special;
  const negative = left.negative !== right.negative;
  if (right.isInfinite) {
    settings.signal(Signal.Clamped);
    return new Decimal(negative, 0n, settings.tiniest);
  }
  const ideal = left.exponent - right.exponent;
  const divisorDigits = digitCount(right.coefficient);
  const needed = Math.max(settings.prec + 1 + divisorDigits - digitCount(left.coefficient), 0);
  // A quotient that ends does so within as many places as the divisor has bits. Trying that first
  // keeps exact division cheap under a huge precision.
  for (const places of needed > 64 + 4 * divisorDigits ? [4 * divisorDigits, needed] : [needed]) {
    const dividend = shifted(left.coefficient, places);
    const quotient = dividend / right.coefficient;
    if (quotient * right.coefficient === dividend) {
      const exponent = quotient === 0n ? ideal : ideal - places;
      return fit(trimmed(new Decimal(negative, quotient, exponent), places), settings);
    }
    if (places === needed) return fit(withRemainder(negative, quotient, ideal - places), settings);
  }
  throw new Error("The last attempt always returns.");
};

/** The quotient, truncated towards zero, and the remainder. Undefined if the first is too long. */
function divideWhole(
  left: Decimal,
  right: Decimal,
  settings: Settings,
): [Decimal, Decimal] | undefined {
  const negative = left.negative !== right.negative;
  const exponent = right.isInfinite ? left.exponent : Math.min(left.exponent, right.exponent);
  const gap = left.adjusted - right.adjusted;
  if (left.isZero || right.isInfinite || gap < -1) {
    return [new Decimal(negative, 0n, 0), rescale(left, exponent, "ROUND_DOWN").result];
  }
  if (gap > settings.prec) return undefined;
  const dividend = shifted(left.coefficient, left.exponent - exponent);
  const divisor = shifted(right.coefficient, right.exponent - exponent);
  const quotient = dividend / divisor;
  if (digitCount(quotient) > settings.prec) return undefined;
  return [
    new Decimal(negative, quotient, 0),
    new Decimal(left.negative, dividend % divisor, exponent),
  ];
}

export const wholeQuotient: Binary = (left, right, settings) => {
  const special = undividable(left, right, settings);
  if (special) return special;
  const [quotient] = divideWhole(left, right, settings) ?? [];
  return quotient ? fit(quotient, settings) : invalid(settings, "DivisionImpossible");
};

function noRemainder(left: Decimal, right: Decimal, settings: Settings): Decimal | undefined {
  const nan = nanAmong(settings, left, right);
  if (nan || !(left.isInfinite || right.isZero)) return nan;
  return invalid(settings, left.isZero ? "DivisionUndefined" : undefined);
}

/** It has the dividend's sign, unlike that of ints. */
export const remainder: Binary = (left, right, settings) => {
  const special = noRemainder(left, right, settings);
  if (special) return special;
  const [, rest] = divideWhole(left, right, settings) ?? [];
  return rest ? fit(rest, settings) : invalid(settings, "DivisionImpossible");
};

export const nearestRemainder: Binary = (left, right, settings) => {
  const special = noRemainder(left, right, settings);
  if (special) return special;
  const [quotient, rest] = divideWhole(left, right, settings) ?? [];
  if (!quotient || !rest) return invalid(settings, "DivisionImpossible");
  const half = compare(
    new Decimal(false, rest.coefficient * 2n, rest.exponent),
    right.withSign(false),
  );
  if (half < 0 || (half === 0 && quotient.coefficient % 2n === 0n)) return fit(rest, settings);
  if (digitCount(quotient.coefficient + 1n) > settings.prec)
    return invalid(settings, "DivisionImpossible");
  return add(rest, right.withSign(!rest.negative), settings);
};

function withSignOf(negativeOf: (value: Decimal) => boolean): Unary {
  return (value, settings) => {
    if (value.isNaN) return nanAmong(settings, value)!;
    const keepsSign = !value.isZero || settings.rounding === "ROUND_FLOOR";
    return fit(value.withSign(keepsSign && negativeOf(value)), settings);
  };
}

export const plus = withSignOf((value) => value.negative);
export const minus = withSignOf((value) => !value.negative);
export const absolute = withSignOf(() => false);

export function quantize(
  value: Decimal,
  like: Decimal,
  mode: Rounding,
  settings: Settings,
): Decimal {
  if (value.special || like.special) {
    const nan = nanAmong(settings, value, like);
    return nan ?? (value.special === like.special ? infinity(value.negative) : invalid(settings));
  }
  const { exponent } = like;
  const { prec, Emax } = settings;
  if (exponent < settings.tiniest || exponent > Emax) return invalid(settings);
  // Refused before the zeros are added, since there could be a million.
  if (value.exponent - exponent >= prec && !value.isZero) return invalid(settings);
  const { result, signals } = rescale(value, exponent, mode);
  const fits = isOrdinary(result, settings);
  if (!fits && (result.adjusted > Emax || digitCount(result.coefficient) > prec))
    return invalid(settings);
  if (signals) settings.signal(signals);
  return fits ? result : fit(result, settings);
}

export const normalize: Unary = (value, settings) => {
  const fitted = nanAmong(settings, value) ?? fit(value, settings);
  if (fitted.special) return fitted.withSign(fitted.negative);
  if (fitted.isZero) return new Decimal(fitted.negative, 0n, 0);
  const highest = settings.clamp ? settings.top : settings.Emax;
  return trimmed(fitted, highest - fitted.exponent);
};

function wholeRoot(square: bigint): bigint {
  let root = powerOfTen(Math.ceil(digitCount(square) / 2));
  for (;;) {
    tick();
    chargeInt(roughBits(square));
    const next = (root + square / root) >> 1n;
    if (next >= root) return root;
    root = next;
  }
}

/** The specification has roots and logarithms rounded to even, whatever the context says. */
export function fitToEven(value: Decimal, settings: Settings): Decimal {
  const { rounding } = settings;
  settings.set("rounding", "ROUND_HALF_EVEN");
  try {
    return fit(value, settings);
  } finally {
    settings.set("rounding", rounding);
  }
}

export const squareRoot: Unary = (value, settings) => {
  if (value.isNaN) return nanAmong(settings, value)!;
  const ideal = Math.floor(value.exponent / 2);
  if (value.isZero) return fit(new Decimal(value.negative, 0n, ideal), settings);
  if (value.negative) return invalid(settings);
  if (value.isInfinite) return infinity(false);
  const places = settings.prec + 1;
  const square = shifted(value.coefficient, value.exponent - 2 * (ideal - places));
  const root = wholeRoot(square);
  const isExact = root * root === square;
  const exact = trimmed(new Decimal(false, root, ideal - places), places);
  return fitToEven(isExact ? exact : withRemainder(false, root, ideal - places), settings);
};

/** Of equal numbers, the one with more zeros is nearer to zero. */
function extreme(direction: 1 | -1): Binary {
  return (left, right, settings) => {
    const numbers = [left, right].filter(({ special }) => special !== "NaN");
    const nan = nanAmong(settings, ...(numbers.length === 1 ? numbers : [left, right]));
    if (nan) return nan;
    if (numbers.length === 1) return fit(numbers[0]!, settings);
    const order =
      compare(left, right) ||
      +right.negative - +left.negative ||
      (left.negative ? -1 : 1) * (left.exponent - right.exponent);
    return fit(order * direction < 0 ? right : left, settings);
  };
}

export const larger = extreme(1);
export const smaller = extreme(-1);
