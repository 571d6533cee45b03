/**
 * Decimal digits of floats, rounded as C and CPython round them: from the exact binary value, with
 * ties going to the even digit. JavaScript's `toFixed` breaks ties upward and stops at 1e21.
 * Every function here takes a finite number that is not negative.
 */

const bits = new DataView(new ArrayBuffer(8));

/** The exact value of a float, as `mantissa * 2 ** exponent`. */
export function decompose(value: number): { mantissa: bigint; exponent: number } {
  bits.setFloat64(0, value);
  const biased = (bits.getUint16(0) >> 4) & 0x7ff;
  const fraction = bits.getBigUint64(0) & ((1n << 52n) - 1n);
  return biased === 0
    ? { mantissa: fraction, exponent: -1074 }
    : { mantissa: fraction | (1n << 52n), exponent: biased - 1075 };
}

/** `numerator / denominator` for positive operands, with a tie going to the even neighbour. */
export function divideToEven(numerator: bigint, denominator: bigint): bigint {
  const quotient = numerator / denominator;
  const twiceRest = (numerator % denominator) * 2n;
  const roundsUp = twiceRest > denominator || (twiceRest === denominator && quotient % 2n === 1n);
  return roundsUp ? quotient + 1n : quotient;
}

/** `value * 10 ** places`, rounded to an integer. */
export function scaleToInteger(value: number, places: number): bigint {
  const { mantissa, exponent } = decompose(value);
  const power = 10n ** BigInt(Math.abs(places));
  const numerator = (places > 0 ? mantissa * power : mantissa) << BigInt(Math.max(exponent, 0));
  const denominator = (places < 0 ? power : 1n) << BigInt(Math.max(-exponent, 0));
  return divideToEven(numerator, denominator);
}

/** No float has more digits than this after the point; any further ones are zeros. */
const EXACT_PLACES = 1074;

/** As `%.{places}f`. */
export function fixedNotation(value: number, places: number): string {
  // A tie needs the binary fraction to end right after the last place that is kept.
  if (value < 1e21 && places < 30 && (value * (2 << places)) % 2 !== 1) {
    return value.toFixed(places);
  }
  const exact = Math.min(places, EXACT_PLACES);
  const digits = String(scaleToInteger(value, exact)).padStart(exact + 1, "0");
  if (places === 0) return digits;
  return `${digits.slice(0, -exact)}.${digits.slice(-exact).padEnd(places, "0")}`;
}

/** The number `d.ddd * 10 ** exponent`. */
interface Digits {
  digits: string;
  exponent: number;
}

/** The fewest digits that read back as the same float. */
function shortestDigits(value: number): Digits {
  const [mantissa = "", exponent] = value.toExponential().split("e");
  return { digits: mantissa.replace(".", ""), exponent: Number(exponent) };
}

/** Exactly `count` significant digits. */
export function significantDigits(value: number, count: number): Digits {
  if (value === 0) return { digits: "0".repeat(count), exponent: 0 };
  const exact = Math.min(count, EXACT_PLACES);
  // The shortest form can be a power of ten that the exact value lies just below.
  let exponent = shortestDigits(value).exponent - 1;
  let digits = String(scaleToInteger(value, exact - 1 - exponent));
  while (digits.length > exact) digits = String(scaleToInteger(value, exact - 1 - ++exponent));
  return { digits: digits.padEnd(count, "0"), exponent };
}

export function exponentNotation({ digits, exponent }: Digits): string {
  const fraction = digits.length > 1 ? `.${digits.slice(1)}` : "";
  const magnitude = String(Math.abs(exponent)).padStart(2, "0");
  return `${digits.charAt(0)}${fraction}e${exponent < 0 ? "-" : "+"}${magnitude}`;
}

export function positionalNotation({ digits, exponent }: Digits): string {
  if (exponent < 0) return `0.${"0".repeat(-exponent - 1)}${digits}`;
  const whole = digits.slice(0, exponent + 1).padEnd(exponent + 1, "0");
  return digits.length > exponent + 1 ? `${whole}.${digits.slice(exponent + 1)}` : whole;
}
