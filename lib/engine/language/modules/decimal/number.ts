/**
 * A decimal number, as the General Decimal Arithmetic specification has it: a sign, a whole
 * coefficient and a power of ten. `1.50` is 150 × 10⁻², and keeps its last zero. JavaScript's
 * decimal libraries drop that zero, so the arithmetic is done here, on BigInt.
 */
import { MAX_INT_BITS } from "../../limits";
import { Obj, Type, charge, chargeInt, chargeText, roughBits, shareable } from "../../runtime";

export const DECIMAL = new Type("Decimal", {
  module: "decimal",
  doc: "An exact decimal number, such as an amount of money.",
});

type Special = "Infinity" | "NaN" | "sNaN";

export class Decimal extends Obj {
  declare readonly negative: boolean;
  /** For a NaN, its payload. */
  declare readonly coefficient: bigint;
  declare readonly exponent: number;
  declare readonly special: Special | undefined;

  constructor(negative: boolean, coefficient: bigint, exponent: number, special?: Special) {
    super();
    charge(96);
    this.type = DECIMAL;
    this.mark = 0;
    this.negative = negative;
    this.coefficient = coefficient;
    this.exponent = exponent;
    this.special = special;
  }

  get isNaN(): boolean {
    return this.special === "NaN" || this.special === "sNaN";
  }

  get isInfinite(): boolean {
    return this.special === "Infinity";
  }

  get isZero(): boolean {
    return this.coefficient === 0n && this.special === undefined;
  }

  /** The exponent of its first digit. */
  get adjusted(): number {
    return this.exponent + digitCount(this.coefficient) - 1;
  }

  get signed(): bigint {
    return this.negative ? -this.coefficient : this.coefficient;
  }

  withSign(negative: boolean): Decimal {
    return new Decimal(negative, this.coefficient, this.exponent, this.special);
  }
}

shareable(Decimal);

export const infinity = (negative: boolean): Decimal => new Decimal(negative, 0n, 0, "Infinity");

export function fromSigned(value: bigint, exponent = 0): Decimal {
  return new Decimal(value < 0n, value < 0n ? -value : value, exponent);
}

/** V8 makes a BigInt of a number by way of its runtime, which costs more than most arithmetic. */
const SMALL_INTS = Array.from({ length: 1000 }, (_, value) => BigInt(value));

/** Of a safe integer that is not negative. */
function toCoefficient(size: number): bigint {
  if (size < 1000) return SMALL_INTS[size]!;
  return size < 1e6
    ? SMALL_INTS[(size / 1000) | 0]! * 1000n + SMALL_INTS[size % 1000]!
    : BigInt(size);
}

export function fromSafeInt(value: number): Decimal {
  return new Decimal(value < 0, toCoefficient(Math.abs(value)), 0);
}

const BITS_PER_DIGIT = Math.log2(10);
const POWERS = Array.from({ length: 80 }, (_, count) => 10n ** BigInt(count));

export function powerOfTen(count: number): bigint {
  const known = POWERS[count];
  if (known !== undefined) return known;
  chargeInt(count * BITS_PER_DIGIT);
  return 10n ** BigInt(count);
}

/** A quick test, which may also be false of a coefficient of very many digits. */
export function isWithinDigits(coefficient: bigint, count: number): boolean {
  return coefficient < POWERS[Math.min(count, POWERS.length - 1)]!;
}

export function product(left: bigint, right: bigint): bigint {
  const small = POWERS[POWERS.length - 1]!;
  if (left > small || right > small) chargeInt((roughBits(left) + roughBits(right)) * 0.9);
  return left * right;
}

export function shifted(coefficient: bigint, places: number): bigint {
  return places === 0 || coefficient === 0n
    ? coefficient
    : product(coefficient, powerOfTen(places));
}

export function digitsOf(coefficient: bigint): string {
  if (coefficient > POWERS[POWERS.length - 1]!) chargeInt(roughBits(coefficient) * 0.9);
  return coefficient.toString();
}

export function digitCount(coefficient: bigint): number {
  if (coefficient >= POWERS[POWERS.length - 1]!) return digitsOf(coefficient).length;
  // The float's logarithm can be one too high or low, just beside a power of ten.
  const guess = coefficient < 10n ? 1 : Math.floor(Math.log10(Number(coefficient))) + 1;
  if (guess > 1 && coefficient < POWERS[guess - 1]!) return guess - 1;
  return coefficient >= POWERS[guess]! ? guess + 1 : guess;
}

/** Drops up to `most` zeros from the end of the coefficient. */
export function trimmed(value: Decimal, most = Infinity): Decimal {
  if (value.isZero || most <= 0 || value.coefficient % 10n !== 0n) return value;
  const digits = digitsOf(value.coefficient);
  let count = 0;
  while (count < most && digits[digits.length - 1 - count] === "0") count++;
  return new Decimal(value.negative, value.coefficient / powerOfTen(count), value.exponent + count);
}

/** Of a finite number, without its fraction. */
export function wholePart({ signed, exponent, adjusted }: Decimal): bigint {
  if (exponent >= 0) return signed < 0n ? -shifted(-signed, exponent) : shifted(signed, exponent);
  return adjusted < 0 ? 0n : signed / powerOfTen(-exponent);
}

export function isWhole(value: Decimal): boolean {
  return value.special === undefined && (value.isZero || trimmed(value).exponent >= 0);
}

/** Of two numbers that are not NaN. */
export function compare(left: Decimal, right: Decimal): number {
  if (left.exponent === right.exponent && !left.special && !right.special) {
    const ours = left.signed;
    const theirs = right.signed;
    return ours === theirs ? 0 : ours > theirs ? 1 : -1;
  }
  const signOf = (value: Decimal): number => (value.isZero ? 0 : value.negative ? -1 : 1);
  const [sign, otherSign] = [signOf(left), signOf(right)];
  if (sign !== otherSign || sign === 0) return Math.sign(sign - otherSign);
  if (left.special || right.special) return sign * (+left.isInfinite - +right.isInfinite) + 0;
  const gap = left.exponent - right.exponent;
  if (gap !== 0 && left.adjusted !== right.adjusted) {
    return sign * Math.sign(left.adjusted - right.adjusted);
  }
  const ours = shifted(left.coefficient, Math.max(gap, 0));
  const theirs = shifted(right.coefficient, Math.max(-gap, 0));
  return ours === theirs ? 0 : ours > theirs ? sign : -sign;
}

const FINITE = /^([-+]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([-+]?\d+))?$/i;
const SPECIAL = /^([-+]?)(?:(inf|infinity)|(s?)nan(\d*))$/i;

function readDigits(digits: string): bigint {
  if (digits.length > 64) chargeInt(Math.min(digits.length * BITS_PER_DIGIT, 2 * MAX_INT_BITS));
  return BigInt(digits);
}

/** Text such as "12.50", with no sign or exponent, and few enough digits for a safe integer. */
function parseAmount(text: string): Decimal | undefined {
  if (text.length === 0 || text.length > 15) return undefined;
  let size = 0;
  let point = -1;
  for (let at = 0; at < text.length; at++) {
    const digit = text.charCodeAt(at) - 48;
    if (digit >= 0 && digit <= 9) size = size * 10 + digit;
    else if (text[at] === "." && point < 0 && at > 0) point = at;
    else return undefined;
  }
  return new Decimal(false, toCoefficient(size), point < 0 ? 0 : point + 1 - text.length);
}

export function parse(text: string): Decimal | undefined {
  const amount = parseAmount(text);
  if (amount) return amount;
  const finite = FINITE.exec(text);
  if (finite) {
    const [, sign, whole, fraction = "", power = "0"] = finite;
    const exponent = Number(power) - fraction.length;
    if (!Number.isSafeInteger(exponent)) return undefined;
    return new Decimal(sign === "-", readDigits(whole + fraction), exponent + 0);
  }
  const [matched, sign, infinite, signalling, payload = ""] = SPECIAL.exec(text) ?? [];
  if (!matched) return undefined;
  if (infinite) return infinity(sign === "-");
  return new Decimal(sign === "-", readDigits(payload), 0, signalling ? "sNaN" : "NaN");
}

/** With all of its binary digits: 0.1 has 55 decimal places. */
export function fromFloat(value: number): Decimal {
  if (Number.isNaN(value)) return new Decimal(false, 0n, 0, "NaN");
  const negative = value < 0 || Object.is(value, -0);
  let [size, halvings] = [Math.abs(value), 0];
  if (size === Infinity) return infinity(negative);
  for (; !Number.isInteger(size); halvings++) size *= 2;
  return new Decimal(negative, BigInt(size) * 5n ** BigInt(halvings), 0 - halvings);
}

/** As it prints, and so as its author wrote it: 0.1 has one decimal place. */
export function fromShortestDigits(value: number): Decimal {
  return Number.isFinite(value) && value !== 0 ? parse(String(value))! : fromFloat(value);
}

/** `digits` with its point after the first `point` of them, which may lie outside. */
export function placePoint(digits: string, point: number): { whole: string; fraction: string } {
  chargeText(Math.max(digits.length, point, digits.length - point));
  if (point <= 0) return { whole: "0", fraction: "0".repeat(-point) + digits };
  return { whole: digits.slice(0, point).padEnd(point, "0"), fraction: digits.slice(point) };
}

export function exponentText(letter: string, exponent: number): string {
  return `${letter}${exponent < 0 ? "" : "+"}${exponent}`;
}

export function specialText({ special, coefficient }: Decimal): string {
  return `${special}${coefficient === 0n ? "" : digitsOf(coefficient)}`;
}

/** In engineering notation, a shown exponent is a multiple of three. */
export function toText(value: Decimal, letter = "E", engineering = false): string {
  const sign = value.negative ? "-" : "";
  if (value.special) return sign + specialText(value);
  const digits = digitsOf(value.coefficient);
  const beforePoint = value.exponent + digits.length;
  if (beforePoint > 0 && value.exponent <= 0) {
    chargeText(digits.length);
    if (value.exponent === 0) return sign + digits;
    return `${sign}${digits.slice(0, beforePoint)}.${digits.slice(beforePoint)}`;
  }
  const inThrees = (count: number): number => ((count % 3) + 3) % 3;
  let point = 1;
  if (value.exponent <= 0 && beforePoint > -6) point = beforePoint;
  else if (engineering && value.isZero) point = inThrees(beforePoint + 1) - 1;
  else if (engineering) point = inThrees(beforePoint - 1) + 1;
  const { whole, fraction } = placePoint(digits, point);
  const power = point === beforePoint ? "" : exponentText(letter, beforePoint - point);
  return `${sign}${whole}${fraction && "."}${fraction}${power}`;
}
