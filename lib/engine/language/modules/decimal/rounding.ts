/** Fitting an exact result into a context, and the NaNs that stand in when there is none. */
import { type Condition, type Rounding, type Settings, Signal } from "./context";
import { Decimal, digitCount, infinity, isWithinDigits, powerOfTen, shifted } from "./number";

/** `half` is the sign of what was dropped, less half a unit. Something other than zeros was. */
function roundsAway(mode: Rounding, negative: boolean, kept: bigint, half: number): boolean {
  switch (mode) {
    case "ROUND_HALF_EVEN":
      return half > 0 || (half === 0 && (kept & 1n) === 1n);
    case "ROUND_HALF_UP":
      return half >= 0;
    case "ROUND_HALF_DOWN":
      return half > 0;
    case "ROUND_UP":
      return true;
    case "ROUND_DOWN":
      return false;
    case "ROUND_CEILING":
      return !negative;
    case "ROUND_FLOOR":
      return negative;
    case "ROUND_05UP":
      return kept % 5n === 0n;
  }
}

export interface Rescaled {
  result: Decimal;
  /** `Rounded` if digits were dropped, with `Inexact` if they were not all zeros. */
  signals: number;
}

/** The finite `value` with this exponent, however many digits that takes. */
export function rescale(value: Decimal, exponent: number, mode: Rounding): Rescaled {
  const { negative, coefficient } = value;
  const dropped = exponent - value.exponent;
  if (dropped <= 0 || coefficient === 0n) {
    return { result: new Decimal(negative, shifted(coefficient, -dropped), exponent), signals: 0 };
  }
  // Dropping far more digits than there are rounds as dropping one more does.
  const unit = powerOfTen(dropped < 40 ? dropped : Math.min(dropped, digitCount(coefficient) + 1));
  let kept = coefficient / unit;
  const twiceRest = (coefficient - kept * unit) * 2n;
  let signals: number = Signal.Rounded;
  if (twiceRest !== 0n) {
    signals |= Signal.Inexact;
    const half = twiceRest === unit ? 0 : twiceRest > unit ? 1 : -1;
    if (roundsAway(mode, negative, kept, half)) kept += 1n;
  }
  return { result: new Decimal(negative, kept, exponent), signals };
}

/** Rounds to at most `count` digits. */
export function toDigits(value: Decimal, count: number, mode: Rounding): Decimal {
  const { result } = rescale(value, value.adjusted + 1 - count, mode);
  const carried = digitCount(result.coefficient) > count;
  return carried ? rescale(result, result.exponent + 1, mode).result : result;
}

export function overflow(negative: boolean, settings: Settings): Decimal {
  settings.signal(Signal.Overflow | Signal.Inexact | Signal.Rounded);
  if (roundsAway(settings.rounding, negative, 9n, 1)) return infinity(negative);
  return new Decimal(negative, powerOfTen(settings.prec) - 1n, settings.top);
}

function fitZero(zero: Decimal, settings: Settings): Decimal {
  const highest = settings.clamp ? settings.top : settings.Emax;
  const exponent = Math.min(Math.max(zero.exponent, settings.tiniest), highest);
  if (exponent === zero.exponent) return zero;
  settings.signal(Signal.Clamped);
  return new Decimal(zero.negative, 0n, exponent);
}

/** Whether a finite number is well inside the context's precision and range, as nearly all are. */
export function isOrdinary({ coefficient, exponent }: Decimal, settings: Settings): boolean {
  return (
    exponent >= settings.Emin &&
    exponent <= settings.top &&
    isWithinDigits(coefficient, settings.prec)
  );
}

/** Rounds to the context's precision and range. */
export function fit(value: Decimal, settings: Settings): Decimal {
  return value.special || isOrdinary(value, settings) ? value : fitAtLimits(value, settings);
}

function fitAtLimits(value: Decimal, settings: Settings): Decimal {
  if (value.coefficient === 0n) return fitZero(value, settings);
  const { prec, rounding, Emin, Emax } = settings;
  const { adjusted } = value;
  if (adjusted > Emax) return overflow(value.negative, settings);

  let result = value;
  let signals = adjusted < Emin ? Signal.Subnormal : 0;
  const lowest = Math.max(adjusted, Emin) - prec + 1;
  if (value.exponent < lowest) {
    const cut = rescale(value, lowest, rounding);
    result =
      digitCount(cut.result.coefficient) > prec ? toDigits(cut.result, prec, rounding) : cut.result;
    if (result.adjusted > Emax) return overflow(value.negative, settings);
    if (signals && cut.signals & Signal.Inexact) signals |= Signal.Underflow;
    if (result.isZero) signals |= Signal.Clamped;
    signals |= cut.signals;
  } else if (settings.clamp && value.exponent > settings.top) {
    result = rescale(value, settings.top, rounding).result;
    signals |= Signal.Clamped;
  }
  if (signals) settings.signal(signals);
  return result;
}

export function invalid(settings: Settings, condition?: Condition): Decimal {
  settings.signal(Signal.InvalidOperation, condition);
  return new Decimal(false, 0n, 0, "NaN");
}

/** The result of an operation on these, if one of them is a NaN. */
export function nanAmong(settings: Settings, ...operands: Decimal[]): Decimal | undefined {
  const signalling = operands.find(({ special }) => special === "sNaN");
  if (signalling) settings.signal(Signal.InvalidOperation);
  const nan = signalling ?? operands.find(({ isNaN }) => isNaN);
  return nan && new Decimal(nan.negative, nan.coefficient, 0, "NaN");
}
