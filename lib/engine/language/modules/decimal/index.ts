import { expectText, expectWhole } from "../../builtins/arguments";
import { Tuple, builtin, charge, defineModule, typeError, type Value } from "../../runtime";
import source from "../python/decimal.py?raw";
import {
  FIRST_SETTINGS,
  ROUNDINGS,
  SIGNALS_IN_ORDER,
  SIGNAL_CLASSES,
  Settings,
  activate,
} from "./context";
import { DECIMAL_TUPLE, expectOperand, expectRounding, hashRatio, plain } from "./conversion";
import "./methods";
import { DECIMAL } from "./number";
import { fit } from "./rounding";

const LIMIT = 999_999_999_999_999_999n;

/** Each numeric setting, with its lowest and highest value. */
const RANGES = {
  prec: [1n, LIMIT],
  Emin: [-LIMIT, 0n],
  Emax: [0n, LIMIT],
  capitals: [0n, 1n],
  clamp: [0n, 1n],
  traps: [0n, 511n],
  flags: [0n, 511n],
} as const;

/** A script can reach these functions through the module's classes, so nothing is trusted. */
function expectSettings(value: Value): Settings {
  if (value instanceof Settings) return value;
  throw typeError("argument must be a context");
}

function numericField(name: string): keyof typeof RANGES {
  if (Object.hasOwn(RANGES, name)) return name as keyof typeof RANGES;
  throw typeError(`a context has no ${name}`);
}

function write(target: Value, field: Value, value: Value): boolean {
  const [settings, name] = [expectSettings(target), expectText(field, "Context")];
  if (name === "rounding") {
    settings.set(name, expectRounding(value));
    return true;
  }
  const [lowest, highest] = RANGES[numericField(name)];
  const number = expectWhole(value, name);
  if (number < lowest || number > highest) return false;
  // No number gets near the largest settings, so a bound that floats hold exactly does as well.
  settings.set(numericField(name), Math.max(-1e15, Math.min(Number(number), 1e15)));
  return true;
}

export const DECIMAL_MODULE = defineModule({
  name: "decimal",
  doc: "Exact decimal arithmetic, for money.",
  only: "python",
  source,
  values: {
    Decimal: DECIMAL,
    DecimalTuple: DECIMAL_TUPLE,
    ...SIGNAL_CLASSES,
    ...Object.fromEntries(ROUNDINGS.map((name) => [name, name])),
    MAX_PREC: LIMIT,
    MAX_EMAX: LIMIT,
    MIN_EMIN: -LIMIT,
    _SIGNALS: new Tuple(SIGNALS_IN_ORDER),
    _FIRST_SETTINGS: FIRST_SETTINGS,
  },
  functions: [
    builtin("_new_settings()", "", () => {
      charge(128);
      return new Settings();
    }),
    builtin("_write(settings, field, value)", "Says whether the value is in range.", write),
    builtin(
      "_read_bits(settings, field)",
      "",
      (settings: Value, field: Value) =>
        expectSettings(settings)[field === "traps" ? "traps" : "flags"],
    ),
    builtin("_activate(settings)", "", (settings: Value) => {
      activate(expectSettings(settings));
      return null;
    }),
    builtin("_fit(number, settings)", "", (number: Value, settings: Value) =>
      plain(fit(expectOperand(number), expectSettings(settings))),
    ),
  ],
});

export const RATIOS_MODULE = defineModule({
  name: "_ratios",
  doc: "",
  only: "python",
  values: { Decimal: DECIMAL },
  functions: [
    builtin("hash_ratio(numerator, denominator)", "", (numerator: Value, denominator: Value) =>
      hashRatio(expectWhole(numerator, "hash"), expectWhole(denominator, "hash")),
    ),
  ],
});
