/**
 * What arithmetic needs of a `decimal.Context`: its limits, and which signals to note or raise.
 * decimal.py has the class that scripts see, which keeps one of these up to date.
 */
import { EXCEPTIONS, Exception, List, Obj, SHARED, Type, preserve, shareable } from "../../runtime";

export const ROUNDINGS = [
  "ROUND_CEILING",
  "ROUND_DOWN",
  "ROUND_FLOOR",
  "ROUND_HALF_DOWN",
  "ROUND_HALF_EVEN",
  "ROUND_HALF_UP",
  "ROUND_UP",
  "ROUND_05UP",
] as const;

export type Rounding = (typeof ROUNDINGS)[number];

function signalClass(name: string, doc: string, bases: Type[], ancestors = bases[0]!.mro): Type {
  const lineage = bases.length > 1 ? { bases, ancestors } : undefined;
  const type = new Type(name, { base: bases[0], module: "decimal", doc, lineage });
  type.allocate = EXCEPTIONS.Exception.allocate;
  return type;
}

const { ArithmeticError, ZeroDivisionError, TypeError: WrongType, Exception: Any } = EXCEPTIONS;
const base = signalClass("DecimalException", "The base of decimal's signals.", [ArithmeticError]);
const invalid = signalClass("InvalidOperation", "The result is not a number.", [base]);
const inexact = signalClass("Inexact", "Digits other than zeros were dropped.", [base]);
const rounded = signalClass("Rounded", "Digits were dropped.", [base]);
const subnormal = signalClass("Subnormal", "The exponent is below Emin.", [base]);

export const SIGNAL_CLASSES = {
  DecimalException: base,
  InvalidOperation: invalid,
  ConversionSyntax: signalClass("ConversionSyntax", "The text is not a number.", [invalid]),
  DivisionImpossible: signalClass("DivisionImpossible", "The quotient is too long.", [invalid]),
  DivisionUndefined: signalClass(
    "DivisionUndefined",
    "Zero was divided by zero.",
    [invalid, ZeroDivisionError],
    [invalid, base, ...ZeroDivisionError.mro],
  ),
  InvalidContext: signalClass("InvalidContext", "The context cannot be used.", [invalid]),
  FloatOperation: signalClass(
    "FloatOperation",
    "A float was mixed in.",
    [base, WrongType],
    [base, ArithmeticError, WrongType, ...Any.mro],
  ),
  DivisionByZero: signalClass(
    "DivisionByZero",
    "A number was divided by zero.",
    [base, ZeroDivisionError],
    [base, ...ZeroDivisionError.mro],
  ),
  Overflow: signalClass(
    "Overflow",
    "The result is too large.",
    [inexact, rounded],
    [inexact, ...rounded.mro],
  ),
  Underflow: signalClass(
    "Underflow",
    "The result is too small.",
    [inexact, rounded, subnormal],
    [inexact, rounded, ...subnormal.mro],
  ),
  Subnormal: subnormal,
  Inexact: inexact,
  Rounded: rounded,
  Clamped: signalClass("Clamped", "The exponent was changed to fit.", [base]),
};

/** One bit for each signal. When several are trapped at once, the lowest is raised. */
export const Signal = {
  InvalidOperation: 1,
  FloatOperation: 2,
  DivisionByZero: 4,
  Overflow: 8,
  Underflow: 16,
  Subnormal: 32,
  Inexact: 64,
  Rounded: 128,
  Clamped: 256,
} as const;

export const SIGNALS_IN_ORDER = Object.keys(Signal).map(
  (name) => SIGNAL_CLASSES[name as keyof typeof Signal],
);

/** Why an operation is invalid, where the specification has a name for it. */
export type Condition = "ConversionSyntax" | "DivisionImpossible" | "DivisionUndefined";

const SETTINGS = new Type("settings");

export class Settings extends Obj {
  prec = 28;
  rounding: Rounding = "ROUND_HALF_EVEN";
  Emin = -999_999;
  Emax = 999_999;
  capitals = 1;
  clamp = 0;
  traps: number = Signal.InvalidOperation | Signal.DivisionByZero | Signal.Overflow;
  flags = 0;

  constructor() {
    super(SETTINGS);
  }

  /** The lowest exponent of a result. */
  get tiniest(): number {
    return this.Emin - this.prec + 1;
  }

  /** The highest exponent of a result that has all its digits. */
  get top(): number {
    return this.Emax - this.prec + 1;
  }

  set<Field extends keyof this & string>(field: Field, value: this[Field]): void {
    if (this[field] === value) return;
    if (this.mark === SHARED) preserve(this, field);
    this[field] = value;
  }

  signal(signals: number, condition?: Condition): void {
    this.set("flags", this.flags | signals);
    const trapped = signals & this.traps;
    if (trapped === 0) return;
    const classes = SIGNALS_IN_ORDER.filter((_, bit) => trapped & (1 << bit));
    throw new Exception(classes[0]!, [new List(condition ? [SIGNAL_CLASSES[condition]] : classes)]);
  }
}

shareable(Settings);

/** Those of the context that every request starts with. */
export const FIRST_SETTINGS = Object.assign(new Settings(), { mark: SHARED });

/** Journalled like a module's global, so that a script's top level can set it once for all requests. */
const active = { settings: FIRST_SETTINGS };

export function currentSettings(): Settings {
  return active.settings;
}

export function activate(settings: Settings): void {
  preserve(active, "settings");
  active.settings = settings;
}
