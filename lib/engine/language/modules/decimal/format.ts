import { layOutNumber, parseSpec, type Spec } from "../../builtins/format/spec";
import { valueError, type Value } from "../../runtime";
import { currentSettings, type Settings } from "./context";
import { Decimal, digitCount, digitsOf, exponentText, placePoint, specialText } from "./number";
import { rescale, toDigits } from "./rounding";

type Style = "e" | "f" | "g";

function roundFor(value: Decimal, style: Style, precision: number, settings: Settings): Decimal {
  const { rounding } = settings;
  if (style === "f") return rescale(value, -precision, rounding).result;
  if (value.isZero) return value;
  if (style === "e") return toDigits(value, precision + 1, rounding);
  const count = Math.max(precision, 1);
  return digitCount(value.coefficient) > count ? toDigits(value, count, rounding) : value;
}

/** `format(value, spec)`. Unlike a float, it keeps its own digits unless a precision is given. */
export function formatDecimal(given: Decimal, specText: string, settings: Settings): string {
  return layOutDecimal(given, parseSpec(specText, "Decimal"), settings);
}

/** `"%.2f" % value`, which would lose digits by way of a float. Undefined for any other value. */
export function fixedPoint(value: Value, spec: Spec): string | undefined {
  if (!(value instanceof Decimal) || value.special || spec.alternate) return undefined;
  return layOutDecimal(value, { ...spec, precision: spec.precision ?? 6 }, currentSettings());
}

function layOutDecimal(given: Decimal, spec: Spec, settings: Settings): string {
  if (!/^[eEfFgGn%]?$/.test(spec.type) || spec.alternate || spec.grouping === "_") {
    throw valueError("invalid format string");
  }
  const type = spec.type || (settings.capitals ? "G" : "g");
  const suffix = type === "%" ? "%" : "";
  if (given.special) {
    const padded = spec.zeroPadded ? { ...spec, fill: " ", zeroPadded: false } : spec;
    return layOutNumber(given.negative, "", "", specialText(given) + suffix, padded);
  }

  const style = /[fF%]/.test(type) ? "f" : /[eE]/.test(type) ? "e" : "g";
  const { precision } = spec;
  let value = new Decimal(given.negative, given.coefficient, given.exponent + (suffix ? 2 : 0));
  if (precision !== undefined) value = roundFor(value, style, precision, settings);
  const exponent = style === "f" && value.isZero ? Math.min(value.exponent, 0) : value.exponent;
  const digits = digitsOf(value.coefficient);
  const beforePoint = exponent + digits.length;
  const isPlain = style === "f" || (style === "g" && exponent <= 0 && beforePoint > -6);
  const zeroPlaces = style === "e" && value.isZero ? (precision ?? 0) : 0;
  const point = isPlain ? beforePoint : 1 - zeroPlaces;

  const { whole, fraction } = placePoint(digits, point);
  const power = isPlain ? "" : exponentText(/[EG]/.test(type) ? "E" : "e", beforePoint - point);
  const negative = value.negative && !(spec.positiveZero && value.isZero);
  return layOutNumber(negative, "", whole, `${fraction && "."}${fraction}${power}${suffix}`, spec);
}
