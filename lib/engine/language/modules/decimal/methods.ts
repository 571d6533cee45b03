/** The operators and methods of `decimal.Decimal`. */
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { expectSafeInt, expectText, isGiven, type Optional } from "../../builtins/arguments";
import * as rt from "../../runtime";
import { Float, NOT_IMPLEMENTED, Tuple, Type, builtin, typeError } from "../../runtime";
import type { Builtin, Value } from "../../runtime";
import * as arithmetic from "./arithmetic";
import type { Binary, Unary } from "./arithmetic";
import { type Rounding, type Settings, Signal, currentSettings } from "./context";
import {
  DECIMAL_TUPLE,
  asComparand,
  asOperand,
  construct,
  expectOperand,
  expectRounding,
} from "./conversion";
import { hashOf, plain, settingsOf, toFloat, toInt, toParts, toRatio } from "./conversion";
import { formatDecimal } from "./format";
import { DECIMAL, Decimal, compare, fromFloat, fromSigned, isWhole, toText } from "./number";
import { commonLogarithm, exponential, naturalLogarithm, power } from "./powers";
import { fit, invalid, nanAmong, rescale } from "./rounding";

function operators(
  name: string,
  doc: string,
  compute: (...given: Parameters<Binary>) => Value,
): Builtin[] {
  const apply = (left: Decimal | undefined, right: Decimal | undefined): Value =>
    left && right ? compute(left, right, currentSettings()) : NOT_IMPLEMENTED;
  return [
    builtin(`__${name}__(other, /)`, doc, (self: Decimal, other: Value) =>
      apply(self, asOperand(other)),
    ),
    builtin(`__r${name}__(other, /)`, doc, (self: Decimal, other: Value) =>
      apply(asOperand(other), self),
    ),
  ];
}

function comparison(name: string, holds: (order: number) => boolean): Builtin {
  const isEquality = name === "eq" || name === "ne";
  return builtin(`__${name}__(other, /)`, "Compares the values.", (self: Decimal, given: Value) => {
    const settings = currentSettings();
    const float = rt.unboxed(given);
    if (float instanceof Float && !isEquality) settings.signal(Signal.FloatOperation);
    const other = float instanceof Float ? asComparand(self, float.value) : asOperand(given);
    if (!other) return NOT_IMPLEMENTED;
    if (!self.isNaN && !other.isNaN) return holds(compare(self, other));
    // A query gives a numeric's NaN as a float, which compares with a Decimal as it does with a float.
    if (float instanceof Float && !self.isNaN)
      return holds(rt.machine.dialect.ordersNaN ? -1 : NaN);
    if (!isEquality || self.special === "sNaN" || other.special === "sNaN") invalid(settings);
    return name === "ne";
  });
}

function unary(name: string, doc: string, compute: Unary): Builtin {
  return builtin(`${name}(context=None)`, doc, (self: Decimal, context: Optional) =>
    plain(compute(self, settingsOf(context))),
  );
}

function binary(name: string, doc: string, compute: Binary): Builtin {
  return builtin(
    `${name}(other, context=None)`,
    doc,
    (self: Decimal, other: Value, context: Optional) =>
      plain(compute(self, expectOperand(other), settingsOf(context))),
  );
}

function reading(name: string, doc: string, read: (self: Decimal) => Value): Builtin {
  return builtin(`${name}()`, doc, read);
}

function roundingOf(given: Optional, settings: Settings): Rounding {
  return isGiven(given) ? expectRounding(given) : settings.rounding;
}

function integral(name: string, doc: string, signalsRounding: boolean): Builtin {
  const round = (self: Decimal, mode: Optional, context: Optional): Decimal => {
    const settings = settingsOf(context);
    if (self.special || self.exponent >= 0) return nanAmong(settings, self) ?? plain(self);
    const { result, signals } = rescale(self, 0, roundingOf(mode, settings));
    if (signalsRounding) settings.signal(signals);
    return result;
  };
  return builtin(`${name}(rounding=None, context=None)`, doc, round);
}

function quantize(self: Decimal, like: Value, mode: Optional, context: Optional): Decimal {
  const settings = settingsOf(context);
  return arithmetic.quantize(self, expectOperand(like), roundingOf(mode, settings), settings);
}

function round(self: Decimal, places: Optional): Value {
  if (!isGiven(places)) return toInt(self, "ROUND_HALF_EVEN");
  return quantize(self, new Decimal(false, 1n, 0 - expectSafeInt(places, "round")), null, null);
}

const scale: Binary = (value, by, settings) => {
  const nan = nanAmong(settings, value, by);
  if (nan) return nan;
  const places = Number(by.signed);
  const isUsable =
    !by.special && by.exponent === 0 && Math.abs(places) <= 2 * (settings.Emax + settings.prec);
  if (!isUsable) return invalid(settings);
  if (value.isInfinite) return value;
  return fit(new Decimal(value.negative, value.coefficient, value.exponent + places), settings);
};

function fusedMultiplyAdd(self: Decimal, other: Value, third: Value, context: Optional): Decimal {
  const settings = settingsOf(context);
  const product = arithmetic.exactProduct(self, expectOperand(other), settings);
  return arithmetic.add(product, expectOperand(third), settings);
}

const letterOf = ({ capitals }: Settings): string => (capitals ? "E" : "e");

/** Starlark has no `Decimal(…)` to show, and its users expect the digits that the database sent. */
function text(self: Decimal): string {
  const written = toText(self, letterOf(currentSettings()));
  return rt.isPython() ? written : (new ExactDecimal(written).numeral ?? written);
}

const isFinite = (self: Decimal): boolean => self.special === undefined;
const isSubnormal = (self: Decimal): boolean =>
  isFinite(self) && !self.isZero && self.adjusted < currentSettings().Emin;

/** In Starlark, a Decimal divides by the rules of its other numbers, so `//` rounds down. */
function division(python: Binary, starlark = python): Binary {
  return (left, right, settings) => {
    if (rt.isPython()) return python(left, right, settings);
    if (right.isZero) throw rt.error("ZeroDivisionError", "division by zero");
    return starlark(left, right, settings);
  };
}

const flooredRemainder: Binary = (left, right, settings) => {
  const rest = arithmetic.remainder(left, right, settings);
  if (rest.isZero) return rest.withSign(false);
  return rest.negative === right.negative ? rest : arithmetic.add(rest, right, settings);
};

const quotient = division(arithmetic.divide);
const remainder = division(arithmetic.remainder, flooredRemainder);
const wholeQuotient = division(arithmetic.wholeQuotient, (left, right, settings) => {
  const multiple = arithmetic.subtract(left, flooredRemainder(left, right, settings), settings);
  return arithmetic.wholeQuotient(multiple, right, settings);
});

rt.defineMethods(DECIMAL, [
  ...operators("add", "The sum.", arithmetic.add),
  ...operators("sub", "The difference.", arithmetic.subtract),
  ...operators("mul", "The product.", arithmetic.multiply),
  ...operators("truediv", "The quotient, to the context's precision.", quotient),
  ...operators("floordiv", "The quotient, truncated towards zero.", wholeQuotient),
  ...operators("mod", "The remainder, with the dividend's sign.", remainder),
  ...operators("pow", "The power.", power),
  ...operators("divmod", "The quotient and the remainder.", (left, right, settings) => {
    const rest = arithmetic.remainder(left, right, settings);
    return new Tuple([arithmetic.wholeQuotient(left, right, settings), rest]);
  }),
  comparison("eq", (order) => order === 0),
  comparison("ne", (order) => order !== 0),
  comparison("lt", (order) => order < 0),
  comparison("le", (order) => order <= 0),
  comparison("gt", (order) => order > 0),
  comparison("ge", (order) => order >= 0),
  reading("__pos__", "Rounded to the context.", (self) => arithmetic.plus(self, currentSettings())),
  reading("__neg__", "Negated.", (self) => arithmetic.minus(self, currentSettings())),
  reading("__abs__", "Without its sign.", (self) => arithmetic.absolute(self, currentSettings())),
  reading("__bool__", "Whether it is not zero.", (self) => !self.isZero),
  reading("__hash__", "The same as an equal int's or float's.", hashOf),
  reading("__str__", "Its digits.", text),
  reading("__repr__", "As source.", (self) =>
    rt.isPython() ? `Decimal('${text(self)}')` : text(self),
  ),
  reading("__float__", "The nearest float.", (self) => new Float(toFloat(self))),
  reading("__int__", "Without its fraction.", (self) => toInt(self, "ROUND_DOWN")),
  reading("__trunc__", "Without its fraction.", (self) => toInt(self, "ROUND_DOWN")),
  reading("__floor__", "The greatest int not above it.", (self) => toInt(self, "ROUND_FLOOR")),
  reading("__ceil__", "The least int not below it.", (self) => toInt(self, "ROUND_CEILING")),
  reading("__copy__", "Itself.", (self) => self),
  builtin("__deepcopy__(memo, /)", "Itself.", (self: Decimal) => self),
  builtin("__round__(ndigits=None, /)", "An int, or a Decimal with ndigits places.", round),
  builtin("__format__(spec, /)", "As text, by a format spec.", (self: Decimal, spec: Value) =>
    formatDecimal(self, expectText(spec, "format"), currentSettings()),
  ),
  builtin(
    "quantize(exp, rounding=None, context=None)",
    'Rounded to as many places as exp has, such as Decimal("0.01").',
    quantize,
  ),
  integral("to_integral_value", "Rounded to a whole number.", false),
  integral("to_integral", "Rounded to a whole number.", false),
  integral("to_integral_exact", "Rounded to a whole number, which signals Inexact.", true),
  unary("normalize", "Without trailing zeros.", arithmetic.normalize),
  unary("sqrt", "The square root.", arithmetic.squareRoot),
  unary("exp", "e to this power.", exponential),
  unary("ln", "The natural logarithm.", naturalLogarithm),
  unary("log10", "The logarithm to base ten.", commonLogarithm),
  binary("max", "The larger number.", arithmetic.larger),
  binary("min", "The smaller number.", arithmetic.smaller),
  binary("scaleb", "Times ten to the power of other.", scale),
  binary("remainder_near", "The remainder that is nearest to zero.", arithmetic.nearestRemainder),
  binary("copy_sign", "With the sign of other.", (self, other) => self.withSign(other.negative)),
  binary(
    "compare",
    "-1, 0 or 1 as a Decimal.",
    (self, other, settings) =>
      nanAmong(settings, self, other) ?? fromSigned(BigInt(compare(self, other))),
  ),
  builtin(
    "fma(other, third, context=None)",
    "self * other + third, rounded once.",
    fusedMultiplyAdd,
  ),
  builtin(
    "same_quantum(other, context=None)",
    "Whether the exponents are equal.",
    (self: Decimal, given: Value) => {
      const other = expectOperand(given);
      return self.isNaN
        ? other.isNaN
        : self.special === other.special && self.exponent === other.exponent;
    },
  ),
  builtin(
    "to_eng_string(context=None)",
    "As text, with an exponent that is a multiple of three.",
    (self: Decimal, context: Optional) => toText(self, letterOf(settingsOf(context)), true),
  ),
  reading("copy_abs", "Without its sign, and not rounded.", (self) => self.withSign(false)),
  reading("copy_negate", "Negated, and not rounded.", (self) => self.withSign(!self.negative)),
  reading("conjugate", "Itself.", (self) => self),
  reading("adjusted", "The exponent of its first digit.", (self) =>
    self.special ? 0 : self.adjusted,
  ),
  reading("as_tuple", "Its sign, digits and exponent.", toParts),
  reading(
    "as_integer_ratio",
    "As a numerator and a denominator.",
    (self) => new Tuple(toRatio(self)),
  ),
  reading("is_integer", "Whether it is a whole number.", isWhole),
  reading("is_finite", "Whether it is neither infinite nor a NaN.", isFinite),
  reading("is_infinite", "Whether it is infinite.", (self) => self.isInfinite),
  reading("is_nan", "Whether it is a NaN.", (self) => self.isNaN),
  reading("is_qnan", "Whether it is a quiet NaN.", (self) => self.special === "NaN"),
  reading("is_snan", "Whether it is a signaling NaN.", (self) => self.special === "sNaN"),
  reading("is_signed", "Whether it has a minus sign.", (self) => self.negative),
  reading("is_zero", "Whether it is zero.", (self) => self.isZero),
  reading("is_subnormal", "Whether its exponent is below Emin.", isSubnormal),
  reading(
    "is_normal",
    "Whether it is finite, not zero and not subnormal.",
    (self) => isFinite(self) && !self.isZero && !isSubnormal(self),
  ),
]);

rt.defineProperties(DECIMAL, [
  reading("real", "Itself.", (self) => self),
  reading("imag", "Zero.", () => fromSigned(0n)),
]);

function create(value: Optional, context: Optional): Decimal {
  return construct(value === undefined ? 0 : value, settingsOf(context));
}

function createSubclass(type: Value, value: Optional, context: Optional): Decimal {
  if (!(type instanceof Type) || !type.isSubtypeOf(DECIMAL)) {
    throw typeError("Decimal.__new__ needs a subclass of Decimal");
  }
  const made = create(value, context);
  return Object.assign(made.withSign(made.negative), { type });
}

rt.defineConstructor(
  DECIMAL,
  builtin(
    'Decimal(value="0", context=None)',
    "Reads text, an int, a float or a tuple, exactly.",
    create,
  ),
);

DECIMAL.allocate = ({ name }) => {
  throw typeError(`object.__new__(${name}) is not safe, use Decimal.__new__()`);
};

rt.defineStatics(DECIMAL, [
  builtin('__new__(cls, value="0", context=None)', "An instance of a subclass.", createSubclass),
  builtin("from_float(f, /)", "The exact value of a float or an int.", (given: Value) => {
    const value = rt.unboxed(given);
    const made = value instanceof Float ? fromFloat(value.value) : asOperand(value);
    if (!made || value instanceof Decimal) throw typeError("argument must be int or float");
    return made;
  }),
]);

const PARTS = ["sign", "digits", "exponent"];

rt.defineConstructor(
  DECIMAL_TUPLE,
  builtin(
    "DecimalTuple(sign, digits, exponent)",
    "The parts of a Decimal.",
    (...parts: Value[]) => new Tuple(parts, DECIMAL_TUPLE),
  ),
);
rt.defineProperties(
  DECIMAL_TUPLE,
  PARTS.map((name, at) => builtin(`${name}()`, `The ${name}.`, (self: Tuple) => self.items[at]!)),
);
rt.defineMethods(DECIMAL_TUPLE, [
  builtin("__repr__()", "As source.", (self: Tuple) => {
    const shown = PARTS.map((name, at) => `${name}=${rt.finish(rt.repr(self.items[at]!))}`);
    return `DecimalTuple(${shown.join(", ")})`;
  }),
]);
