/** Format specs, as in `f"{price:>10,.2f}"`. `%` formatting is rewritten into the same record. */
import {
  charge,
  chargeText,
  error,
  finish,
  floatRepr,
  intToFloat,
  isPython,
  repr,
  roughBits,
  sliceText,
  textLength,
  valueError,
} from "../../runtime";
import type { Exception, Int } from "../../runtime";
import { pad } from "../text/padding";
import { repeated } from "../text/pieces";
import {
  exponentNotation,
  fixedNotation,
  positionalNotation,
  significantDigits,
} from "./float-digits";

export interface Spec {
  fill: string;
  /** `<`, `>`, `^`, `=` (after the sign), or empty for the type's own. */
  align: string;
  sign: string;
  /** `z`: a number that rounds to zero loses its minus sign. */
  positiveZero: boolean;
  alternate: boolean;
  width: number;
  grouping: string;
  precision: number | undefined;
  type: string;
  /** The width began with a zero, and there was no alignment. */
  zeroPadded: boolean;
}

const SPEC = /^(?:(.)?([<>=^]))?([-+ ]?)(z?)(#?)(0?)(\d*)([,_]?)(?:\.(\d*))?(.?)$/su;
const parsed = new Map<string, Spec>();

export function parseSpec(text: string, typeName: string): Spec {
  let spec = parsed.get(text);
  if (spec) return spec;
  const match = SPEC.exec(text);
  if (!match)
    throw valueError(`Invalid format specifier '${text}' for object of type '${typeName}'`);
  const [, fill, align = "", sign = "", z, hash, zero, width, grouping = "", precision, type = ""] =
    match;
  if (precision === "") throw valueError("Format specifier missing precision");
  if (grouping && !(grouping === "_" ? /^[deEfFgG%boxX]?$/ : /^[deEfFgG%]?$/).test(type)) {
    throw valueError(`Cannot specify '${grouping}' with '${type}'.`);
  }
  spec = {
    fill: fill ?? (zero ? "0" : " "),
    align,
    sign,
    positiveZero: z === "z",
    alternate: hash === "#",
    width: Number(width),
    grouping,
    precision: precision === undefined ? undefined : Number(precision),
    type,
    zeroPadded: zero === "0" && align === "",
  };
  if (parsed.size >= 256) parsed.clear();
  if (text.length <= 12) parsed.set(text, spec);
  return spec;
}

function unknownCode(spec: Spec, typeName: string): Exception {
  return valueError(`Unknown format code '${spec.type}' for object of type '${typeName}'`);
}

function aligned(text: string, { width, fill }: Spec, align: string): string {
  if (width === 0) return text;
  return pad(text, width, fill, (missing) =>
    align === "<" ? 0 : align === "^" ? Math.floor(missing / 2) : missing,
  );
}

export function layOutText(text: string, spec: Spec): string {
  const { precision } = spec;
  const cut = precision !== undefined && precision < textLength(text);
  return aligned(cut ? sliceText(text, 0, precision) : text, spec, spec.align || "<");
}

export function formatText(text: string, specText: string): string {
  const spec = parseSpec(specText, "str");
  if (spec.type !== "" && spec.type !== "s") throw unknownCode(spec, "str");
  if (spec.grouping) throw valueError(`Cannot specify '${spec.grouping}' with 's'.`);
  if (spec.sign)
    throw valueError(
      `${spec.sign === " " ? "Space" : "Sign"} not allowed in string format specifier`,
    );
  if (spec.positiveZero)
    throw valueError("Negative zero coercion (z) not allowed in string format specifier");
  if (spec.alternate) throw valueError("Alternate form (#) not allowed in string format specifier");
  if (spec.align === "=") throw valueError("'=' alignment not allowed in string format specifier");
  return layOutText(text, spec);
}

/** Separates the digits, adding zeros in front until they fill `width`. */
function grouped(digits: string, separator: string, size: number, width: number): string {
  const needed = width - Math.floor((width - 1) / (size + 1));
  const filled = repeated("0", needed - digits.length) + digits;
  charge(filled.length * 16);
  let text = filled.slice(0, filled.length % size || size);
  for (let at = text.length; at < filled.length; at += size)
    text += separator + filled.slice(at, at + size);
  return text;
}

/** `whole` is the digits before the point, and `rest` whatever follows them. */
export function layOutNumber(
  negative: boolean,
  prefix: string,
  whole: string,
  rest: string,
  spec: Spec,
): string {
  const head = (negative ? "-" : spec.sign === "-" ? "" : spec.sign) + prefix;
  const align = spec.align || (spec.zeroPadded ? "=" : ">");
  let digits = whole;
  if (spec.grouping && whole) {
    const width = align === "=" && spec.fill === "0" ? spec.width - head.length - rest.length : 0;
    digits = grouped(whole, spec.grouping, /[boxX]/.test(spec.type) ? 4 : 3, width);
  }
  chargeText(head.length + digits.length + rest.length);
  if (align !== "=") return aligned(head + digits + rest, spec, align);
  return head + aligned(digits + rest, { ...spec, width: spec.width - head.length }, ">");
}

const RADIXES = new Map(Object.entries({ b: 2, o: 8, x: 16, X: 16 }));

/** A precision, which only `%` allows, is the least number of digits. */
export function layOutInt(value: Int, spec: Spec): string {
  const size = value < 0 ? -value : value;
  const radix = RADIXES.get(spec.type);
  if (radix) charge(roughBits(size));
  let digits = radix ? size.toString(radix) : finish(repr(size));
  if (spec.precision) digits = repeated("0", spec.precision - digits.length) + digits;
  const prefix = radix && spec.alternate ? `0${spec.type}` : "";
  return layOutNumber(
    value < 0,
    prefix,
    spec.type === "X" ? digits.toUpperCase() : digits,
    "",
    spec,
  );
}

export function character(code: Int): string {
  if (code >= 0 && code <= 0x10ffff) return String.fromCodePoint(Number(code));
  throw error(
    "OverflowError",
    "%c arg not in range(0x110000)",
    `%c format requires a valid Unicode code point, got ${code}`,
  );
}

export function formatInt(value: Int, specText: string): string {
  const spec = parseSpec(specText, "int");
  if (/[eEfFgG%]/.test(spec.type)) return layOutFloat(intToFloat(value), spec);
  if (!/^[bcdnoxX]?$/.test(spec.type)) throw unknownCode(spec, "int");
  if (spec.precision !== undefined)
    throw valueError("Precision not allowed in integer format specifier");
  if (spec.positiveZero)
    throw valueError("Negative zero coercion (z) not allowed in integer format specifier");
  if (spec.type !== "c") return layOutInt(value, spec);
  if (spec.sign || spec.alternate) {
    throw valueError(
      `${spec.sign ? "Sign" : "Alternate form (#)"} not allowed with integer format specifier 'c'`,
    );
  }
  return aligned(character(value), spec, spec.align || ">");
}

/** `g`, and with no type the same but that a whole number keeps its `.0`. */
function generalNotation(size: number, { type, alternate, precision = 6 }: Spec): string {
  const count = Math.max(precision, 1);
  const number = significantDigits(size, count);
  if (!alternate) {
    let end = number.digits.length;
    while (end > 1 && number.digits[end - 1] === "0") end--;
    number.digits = number.digits.slice(0, end);
  }
  if (number.exponent < -4 || number.exponent >= count - (type ? 0 : 1))
    return exponentNotation(number);
  const text = positionalNotation(number);
  return type || text.includes(".") ? text : `${text}.0`;
}

function notation(size: number, spec: Spec): string {
  const { type, precision } = spec;
  if (!Number.isFinite(size)) return Number.isNaN(size) ? "nan" : "inf";
  if (type === "f" || type === "F" || type === "%") return fixedNotation(size, precision ?? 6);
  if (type === "e" || type === "E")
    return exponentNotation(significantDigits(size, (precision ?? 6) + 1));
  const shortest = precision === undefined && (type === "" || !isPython());
  return shortest ? floatRepr(size) : generalNotation(size, spec);
}

export function layOutFloat(value: number, spec: Spec): string {
  charge(spec.precision ?? 0);
  const percent = spec.type === "%";
  let text = notation(Math.abs(value) * (percent ? 100 : 1), spec);
  const negative =
    (value < 0 || Object.is(value, -0)) && !(spec.positiveZero && Number(text) === 0);
  if (spec.alternate && !text.includes(".")) text = text.replace(/^\d+/, "$&.");
  if (spec.type >= "E" && spec.type <= "G") text = text.toUpperCase();
  if (value === Infinity && !isPython())
    return layOutNumber(false, "", "", text, { ...spec, sign: "+" });
  const wholeLength = spec.grouping ? text.search(/\D|$/) : 0;
  return layOutNumber(
    negative,
    "",
    text.slice(0, wholeLength),
    text.slice(wholeLength) + (percent ? "%" : ""),
    spec,
  );
}

export function formatFloat(value: number, specText: string): string {
  const spec = parseSpec(specText, "float");
  if (!/^[eEfFgGn%]?$/.test(spec.type)) throw unknownCode(spec, "float");
  return layOutFloat(value, spec);
}
