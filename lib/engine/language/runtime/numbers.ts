/** Arithmetic on ints and floats, with Python's results. */
import { MAX_INT_BITS } from "../limits";
import { error, typeError, valueError, type Exception } from "./errors";
import { Boxed } from "./instance";
import { Halt, charge, machine, tick } from "./machine";
import { isInt, typeName, type Int, type Value } from "./object";
import { run, type Outcome, type Steps } from "./suspend";
import { Float } from "./values";

const MAX_SAFE = BigInt(Number.MAX_SAFE_INTEGER);

/** Every bigint passes through this before it becomes a value. */
export function normalizeInt(value: bigint): Int {
  return value <= MAX_SAFE && value >= -MAX_SAFE ? Number(value) : value;
}

/** Truncates. */
export function floatToInt(value: number): Int {
  if (Number.isNaN(value)) throw valueError("cannot convert float NaN to integer");
  if (!Number.isFinite(value)) {
    throw error("OverflowError", "cannot convert float infinity to integer");
  }
  const whole = Math.trunc(value);
  return Number.isSafeInteger(whole) ? whole + 0 : BigInt(whole);
}

export function intToFloat(value: Int): number {
  const converted = Number(value);
  if (Number.isFinite(converted)) return converted;
  throw error("OverflowError", "int too large to convert to float");
}

/** The int that a value is, counting a bool where the dialect does. */
export function asInt(value: Value | undefined): Int | undefined {
  if (isInt(value)) return value;
  if (value instanceof Boxed) return isInt(value.value) ? value.value : undefined;
  return typeof value === "boolean" && machine.dialect.boolIsInt ? Number(value) : undefined;
}

/** An int or float as a JavaScript number. */
export function asFloat(value: Value | undefined): number | undefined {
  if (value instanceof Float) return value.value;
  if (value instanceof Boxed) return asFloat(value.value);
  const int = asInt(value);
  return int === undefined ? undefined : intToFloat(int);
}

/** An int argument as a number; a huge one loses digits but keeps its sign and size. */
export function expectInt(value: Value, what: string): number {
  const int = asInt(value);
  if (int !== undefined) return Number(int);
  throw typeError(
    `'${typeName(value)}' object cannot be interpreted as an integer`,
    `${what}: got ${typeName(value)}, want int`,
  );
}

const SIZE_STEPS = [128, 1024, 8192].map((bits) => ({ bits, bound: 1n << BigInt(bits) }));

/** At least the number of bits in the int; close to it when that is large. */
export function roughBits(value: Int): number {
  if (typeof value === "number") return 53;
  const size = value < 0n ? -value : value;
  for (const { bits, bound } of SIZE_STEPS) if (size < bound) return bits;
  // A shift that leaves nothing costs nothing, so the search comes down from above.
  let bits = MAX_INT_BITS * 2;
  while (size >> BigInt(bits) === 0n) bits = Math.floor(bits * 0.9);
  return Math.ceil(bits / 0.9);
}

/** Call before computing an int of about this many bits. */
export function chargeInt(bits: number): void {
  charge(bits / 8);
  if (bits > MAX_INT_BITS) {
    throw new Halt("memory", `memory limit exceeded: an int may have about ${MAX_INT_BITS} bits`);
  }
  tick(bits / 64);
}

function big(result: bigint): Int {
  const value = normalizeInt(result);
  if (typeof value === "bigint") chargeInt(roughBits(value) * 0.9);
  return value;
}

export function addInts(a: Int, b: Int): Int {
  if (typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a + b)) return a + b;
  return big(BigInt(a) + BigInt(b));
}

export function subtractInts(a: Int, b: Int): Int {
  if (typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a - b)) return a - b;
  return big(BigInt(a) - BigInt(b));
}

export function multiplyInts(a: Int, b: Int): Int {
  if (typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a * b)) {
    return a * b + 0;
  }
  chargeInt((roughBits(a) + roughBits(b)) * 0.9);
  return normalizeInt(BigInt(a) * BigInt(b));
}

function byZero(message: string, starlarkMessage: string): Exception {
  return error("ZeroDivisionError", message, starlarkMessage);
}

export function floorDivideInts(a: Int, b: Int): Int {
  if (b === 0) throw byZero("integer division or modulo by zero", "floored division by zero");
  if (typeof a === "number" && typeof b === "number") {
    const rest = a % b;
    return (a - rest) / b - (rest !== 0 && rest < 0 !== b < 0 ? 1 : 0) + 0;
  }
  const [x, y] = [BigInt(a), BigInt(b)];
  tick(roughBits(x) / 64);
  return big(x / y - (x < 0n !== y < 0n && x % y !== 0n ? 1n : 0n));
}

/** Of positive safe integers. Past 32 bits `%` is a slow loop, and up to 52 a division is exact. */
export function largeRemainder(a: number, b: number): number {
  return a < 2 ** 52 && b < 2 ** 52 ? a - Math.floor(a / b) * b : a % b;
}

export function moduloInts(a: Int, b: Int): Int {
  if (b === 0) throw byZero("integer modulo by zero", "integer modulo by zero");
  if (typeof a === "number" && typeof b === "number") {
    const rest = a % b;
    return rest !== 0 && rest < 0 !== b < 0 ? rest + b : rest + 0;
  }
  tick(roughBits(a) / 64);
  const rest = BigInt(a) % BigInt(b);
  return big(rest !== 0n && rest < 0n !== b < 0 ? rest + BigInt(b) : rest);
}

function bitLength(size: bigint): number {
  const hex = size.toString(16);
  return (hex.length - 1) * 4 + (32 - Math.clz32(parseInt(hex[0]!, 16)));
}

function magnitude(value: Int): bigint {
  return BigInt(value < 0 ? -value : value);
}

/** Rounds once, so that the quotient of two huge ints is as exact as that of small ones. */
export function divideInts(a: Int, b: Int): number {
  if (b === 0) throw byZero("division by zero", "floating-point division by zero");
  if (typeof a === "number" && typeof b === "number") return a / b;
  if (!machine.dialect.pythonSyntax) return intToFloat(a) / intToFloat(b);
  let [x, y] = [magnitude(a), magnitude(b)];
  tick((roughBits(x) + roughBits(y)) / 64);
  const shift = bitLength(x) - bitLength(y) - 64;
  if (shift < 0) x <<= BigInt(-shift);
  else y <<= BigInt(shift);
  const sticky = x % y === 0n ? 0n : 1n;
  const half = Math.trunc(shift / 2);
  const quotient = Number((x / y) | sticky) * 2 ** half * 2 ** (shift - half);
  if (quotient === Infinity) {
    throw error("OverflowError", "integer division result too large for a float");
  }
  return a < 0 !== b < 0 ? -quotient : quotient;
}

export function divideFloats(a: number, b: number): number {
  if (b === 0) throw byZero("float division by zero", "floating-point division by zero");
  return a / b;
}

export function moduloFloats(a: number, b: number): number {
  if (b === 0) throw byZero("float modulo", "floating-point modulo by zero");
  const rest = a % b;
  if (rest === 0) return b < 0 ? -0 : 0;
  return rest < 0 !== b < 0 ? rest + b : rest;
}

export function floorDivideFloats(a: number, b: number): number {
  if (b === 0) throw byZero("float floor division by zero", "floored division by zero");
  if (!machine.dialect.pythonSyntax) return Math.floor(a / b);
  const rest = a % b;
  const quotient = (a - rest) / b - (rest !== 0 && rest < 0 !== b < 0 ? 1 : 0);
  return quotient === 0 ? 0 * (a / b) : Math.round(quotient);
}

/** The engine's own power cannot pause, and takes a slice at about this many bits. */
const LARGEST_UNPAUSED_POWER = 1 << 17;

function* powerBySquaring(base: bigint, exponent: number, bits: number): Steps {
  let result = 1n;
  for (const bit of exponent.toString(2)) {
    result *= result;
    if (bit === "1") result *= base;
    tick(bits / 64);
    yield null;
  }
  return normalizeInt(result);
}

export function powerInts(base: Int, exponent: Int): Outcome {
  if (exponent < 0) return new Float(powerFloats(intToFloat(base), intToFloat(exponent)));
  if (exponent === 0 || base === 1) return 1;
  if (base === 0) return 0;
  if (base === -1) return BigInt(exponent) % 2n === 0n ? 1 : -1;
  const baseBits =
    typeof base === "number" ? Math.log2(Math.abs(base)) : bitLength(magnitude(base));
  const bits = baseBits * Number(exponent);
  if (bits < 52) {
    let result = 1;
    for (let i = 0; i < exponent; i++) result *= base as number;
    return result;
  }
  chargeInt(bits);
  if (bits > LARGEST_UNPAUSED_POWER)
    return run(powerBySquaring(BigInt(base), Number(exponent), bits));
  return normalizeInt(BigInt(base) ** BigInt(exponent));
}

export function powerFloats(base: number, exponent: number): number {
  if (base === 1 || (base === -1 && Math.abs(exponent) === Infinity)) return 1;
  const finite = Number.isFinite(base) && Number.isFinite(exponent);
  if (base === 0 && exponent < 0 && finite) {
    throw error("ZeroDivisionError", "0.0 cannot be raised to a negative power");
  }
  if (base < 0 && finite && !Number.isInteger(exponent)) {
    throw valueError("complex numbers are not supported: a negative number to a fractional power");
  }
  // V8's pow is a digit off for some powers of ten, which people print.
  const tens = base === 10 && Number.isInteger(exponent) && Math.abs(exponent) < 400;
  const result = tens ? Number(`1e${exponent}`) : base ** exponent;
  if (finite && !Number.isFinite(result)) {
    throw error("OverflowError", "(34, 'Numerical result out of range')");
  }
  return result;
}

function checkShift(count: Int): void {
  if (count < 0) throw valueError("negative shift count", `negative shift count: ${count}`);
}

export function shiftLeft(a: Int, count: Int): Int {
  checkShift(count);
  if (a !== 0 && count > MAX_INT_BITS) chargeInt(Number(count));
  if (count > machine.dialect.maxShift) throw valueError(`shift count too large: ${count}`);
  if (a === 0) return 0;
  if (typeof a === "number" && count < 53) return multiplyInts(a, 2 ** Number(count));
  chargeInt(roughBits(a) + Number(count));
  return normalizeInt(BigInt(a) << BigInt(count));
}

export function shiftRight(a: Int, count: Int): Int {
  checkShift(count);
  if (typeof a === "number") return Math.floor(a / 2 ** Math.min(Number(count), 64)) + 0;
  return big(a >> BigInt(count));
}

const WORD = 2 ** 32;

/** A bitwise operator over safe integers, as two halves, and over bigints. */
function bitwise(
  small: (a: number, b: number) => number,
  large: (a: bigint, b: bigint) => bigint,
): (a: Int, b: Int) => Int {
  return (a, b) => {
    if (typeof a === "number" && typeof b === "number") {
      const result = small(Math.floor(a / WORD), Math.floor(b / WORD)) * WORD + (small(a, b) >>> 0);
      if (Number.isSafeInteger(result)) return result;
    }
    return big(large(BigInt(a), BigInt(b)));
  };
}

export const andInts = bitwise(
  (a, b) => a & b,
  (a, b) => a & b,
);
export const orInts = bitwise(
  (a, b) => a | b,
  (a, b) => a | b,
);
export const xorInts = bitwise(
  (a, b) => a ^ b,
  (a, b) => a ^ b,
);
