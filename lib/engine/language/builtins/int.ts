import {
  BOOL,
  BYTES,
  Boxed,
  Bytes,
  Float,
  INT,
  Tuple,
  after,
  asInt,
  builtin,
  call,
  callSpecial,
  charge,
  chargeInt,
  defineConstructor,
  defineMethods,
  defineProperties,
  defineStatics,
  error,
  finish,
  floatToInt,
  isPython,
  normalizeInt,
  repr,
  roughBits,
  str,
  tick,
  truth,
  typeError,
  typeName,
  unboxed,
  valueError,
} from "../runtime";
import type { Exception, Int, Outcome, Value } from "../runtime";
import {
  asBuffer,
  expectText,
  expectWhole,
  flag,
  optionalInt,
  optionalText,
  type Optional,
} from "./arguments";
import { formatInt } from "./format/spec";
import { bytesOf } from "./text/codecs";
import { replaced } from "./text/pieces";

const PREFIXES = new Map(Object.entries({ "0b": 2, "0o": 8, "0x": 16 }));
/** CPython's limit, since longer numbers take more than linear time to convert. */
export const MAX_DIGITS = 4300;

/** As Python reads a number: without the space around it, and with ASCII for any other digits. */
export function plainNumeral(text: string): string {
  tick(text.length >> 4);
  if (!isPython()) return text;
  return replaced(text.trim(), /[^\P{Nd}0-9]/gu, (digit) => {
    // Unicode lays digits out in runs of ten that start with zero.
    let zero = digit.codePointAt(0)!;
    while (/\p{Nd}/u.test(String.fromCodePoint(zero - 1))) zero--;
    return String((digit.codePointAt(0)! - zero) % 10);
  });
}

function digitsToInt(digits: string, base: number): Int {
  if (digits.length <= 10) return parseInt(digits, base);
  chargeInt(digits.length * Math.log2(base));
  const prefix = base === 10 ? "" : [...PREFIXES].find(([, radix]) => radix === base)?.[0];
  if (digits.length > MAX_DIGITS && !prefix && (isPython() || base !== 10)) {
    throw valueError(
      `Exceeds the limit (${MAX_DIGITS} digits) for integer string conversion: value has ${digits.length} digits`,
    );
  }
  if (prefix !== undefined) return normalizeInt(BigInt(prefix + digits));
  return normalizeInt(
    [...digits].reduce((value, digit) => value * BigInt(base) + BigInt(parseInt(digit, base)), 0n),
  );
}

function parseInteger(text: string, requestedBase: number): Int | undefined {
  if (requestedBase === 10 && /^\d{1,15}$/.test(text)) return Number(text);
  const [, sign, numeral = ""] = /^([+-]?)(.*)$/s.exec(plainNumeral(text).toLowerCase())!;
  const prefixed = PREFIXES.get(numeral.slice(0, 2));
  const base = requestedBase || (prefixed ?? 10);
  let digits = prefixed === base ? numeral.slice(2) : numeral;
  if (isPython() && !/^_|__|_$/.test(numeral)) digits = digits.replaceAll("_", "");
  const stray = new RegExp(`[^${"0123456789abcdefghijklmnopqrstuvwxyz".slice(0, base)}]`);
  if (digits === "" || stray.test(digits)) return undefined;
  if (requestedBase === 0 && !prefixed && /^0+[1-9]/.test(digits)) return undefined;
  const size = digitsToInt(digits, base);
  return sign === "-" && size !== 0 ? -size : size;
}

function invalidLiteral(source: string | Bytes, base: number): Exception {
  const shown = (isPython() ? finish(repr(source)) : finish(str(source))).slice(0, 200);
  return valueError(
    `invalid literal for int() with base ${base}: ${shown}`,
    `int: invalid literal with base ${base}: ${shown}`,
  );
}

function toInt(source: Value, requestedBase: Optional): Outcome {
  if (source instanceof Boxed) {
    const custom = requestedBase === undefined ? callSpecial(source, "__int__") : undefined;
    return after(custom ?? source.value, (plain) => toInt(unboxed(plain), requestedBase));
  }
  if (typeof source === "string" || (source instanceof Bytes && isPython())) {
    const base = optionalInt(requestedBase, "int: for base", 10);
    if (base !== 0 && (base < 2 || base > 36)) {
      throw valueError(
        "int() base must be >= 2 and <= 36, or 0",
        "int: base must be an integer >= 2 && <= 36",
      );
    }
    const int = parseInteger(
      typeof source === "string" ? source : asBuffer(source.data).toString("latin1"),
      base,
    );
    if (int === undefined) throw invalidLiteral(source, base);
    return int;
  }
  if (requestedBase !== undefined) {
    throw typeError(
      "int() can't convert non-string with explicit base",
      "int: can't convert non-string with explicit base",
    );
  }
  if (source instanceof Float) return floatToInt(source.value);
  const int = typeof source === "boolean" ? Number(source) : asInt(source);
  const converted = int ?? callSpecial(source, "__int__") ?? callSpecial(source, "__index__");
  if (converted !== undefined) return after(converted, (answer) => expectWhole(answer, "int"));
  throw typeError(
    `int() argument must be a string, a bytes-like object or a real number, not '${typeName(source)}'`,
    `int: cannot convert ${typeName(source)} to int`,
  );
}

function magnitudeDigits(value: Int, radix: number): string {
  charge(roughBits(value));
  return (value < 0 ? -value : value).toString(radix);
}

export function bitLength(value: Int): number {
  return value === 0 ? 0 : magnitudeDigits(value, 2).length;
}

function isLittleEndian(byteorder: Optional): boolean {
  const order = optionalText(byteorder, "byteorder", "big");
  if (order !== "big" && order !== "little")
    throw valueError("byteorder must be either 'little' or 'big'");
  return order === "little";
}

function toBytes(value: Int, length: Optional, byteorder: Optional, signed: Optional): Bytes {
  const size = optionalInt(length, "to_bytes", 1);
  const little = isLittleEndian(byteorder);
  if (size < 0) throw valueError("length argument must be non-negative");
  if (value < 0 && !flag(signed))
    throw error("OverflowError", "can't convert negative int to unsigned");
  chargeInt(size * 8);
  const int = BigInt(value);
  const bits = BigInt.asUintN(size * 8, int);
  if ((flag(signed) ? BigInt.asIntN(size * 8, bits) : bits) !== int)
    throw error("OverflowError", "int too big to convert");
  const data = Buffer.from(size === 0 ? "" : bits.toString(16).padStart(size * 2, "0"), "hex");
  return bytesOf(little ? data.reverse() : data);
}

function fromBytes(source: Value, byteorder: Optional, signed: Optional): Outcome {
  if (asInt(source) !== undefined)
    throw typeError(`cannot convert '${typeName(source)}' object to bytes`);
  return after(call(BYTES, [source]), (bytes) => {
    const data = Buffer.from((bytes as Bytes).data);
    chargeInt(data.length * 8);
    const bits = BigInt(
      `0x0${(isLittleEndian(byteorder) ? data.reverse() : data).toString("hex")}`,
    );
    return normalizeInt(flag(signed) ? BigInt.asIntN(data.length * 8, bits) : bits);
  });
}

const INT_DOC = "A number, cut toward zero, or a string read in a base, as an int.";

defineConstructor(
  INT,
  builtin("int(x, base=10)", INT_DOC, toInt, "starlark"),
  builtin(
    "int(x=0, /, base=10)",
    INT_DOC,
    (x: Optional, base: Optional) => (x === undefined ? 0 : toInt(x, base)),
    "python",
  ),
);

defineConstructor(
  BOOL,
  builtin(
    "bool(x=False, /)",
    "Whether a value counts as true.",
    (x: Optional) => x !== undefined && truth(x),
  ),
);

defineMethods(INT, [
  builtin("bit_length()", "How many bits its size takes.", bitLength, "python"),
  builtin(
    "bit_count()",
    "How many of those bits are ones.",
    (value: Int) => magnitudeDigits(value, 2).replaceAll("0", "").length,
    "python",
  ),
  builtin(
    "as_integer_ratio()",
    "The pair of itself and 1.",
    (value: Int) => new Tuple([value, 1]),
    "python",
  ),
  builtin('to_bytes(length=1, byteorder="big", *, signed=False)', "As bytes.", toBytes, "python"),
  builtin("__format__(spec, /)", "", (value: Int | boolean, spec: Value) =>
    spec === ""
      ? str(value)
      : formatInt(typeof value === "boolean" ? Number(value) : value, expectText(spec, "format")),
  ),
]);

defineProperties(INT, [
  builtin("numerator()", "Itself.", (value: Int) => value, "python"),
  builtin("denominator()", "Always 1.", () => 1, "python"),
  builtin("real()", "Itself.", (value: Int) => value, "python"),
  builtin("imag()", "Always 0.", () => 0, "python"),
]);

defineStatics(INT, [
  builtin(
    'from_bytes(bytes, byteorder="big", *, signed=False)',
    "Reads bytes as an int.",
    fromBytes,
    "python",
  ),
]);
