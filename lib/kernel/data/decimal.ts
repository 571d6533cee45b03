const FINITE = /^(-?)(0|[1-9]\d*)(?:\.(\d+))?(?:E([+-]\d{1,16}))?$/;
const SPECIAL = /^-?(?:Infinity|s?NaN\d*)$/;

/** Written out, `1E+999999` would take a megabyte. */
const MAX_ADDED_ZEROS = 65;
/** Every number of this many digits has a float of its own. */
const FLOAT_DIGITS = 15;

/** A script's `Decimal`, or a database's. The host does no arithmetic on it, and so keeps only its text. */
export class ExactDecimal {
  /** `text` is what `str()` or the database gives for it, such as `19.90`, `1E+3` or `NaN`. */
  constructor(readonly text: string) {}

  /** For text that a user may have written, as in an imported recording. */
  static parse(text: string): ExactDecimal {
    if (typeof text === "string" && (FINITE.test(text) || SPECIAL.test(text))) {
      return new ExactDecimal(text);
    }
    throw new SyntaxError("A stored Decimal is not a number");
  }

  /** The nearest float. */
  get float(): number {
    return Number(this.text);
  }

  /** Whether the nearest float prints as the same number, though perhaps with fewer zeros. */
  get survivesAsFloat(): boolean {
    const [, , whole, fraction = ""] = FINITE.exec(this.text) ?? [];
    if (whole === undefined) return true;
    const digits = (whole + fraction).replace(/^0+/, "");
    const size = Math.abs(this.float);
    const isInRange = size >= 2 ** -1022 && size < Infinity;
    return digits === "" || (isInRange && !/[1-9]/.test(digits.slice(FLOAT_DIGITS)));
  }

  /**
   * As JSON and SQL write a number, or `undefined` for NaN and the infinities. It has an exponent
   * only where it would be very long without: many systems that take an amount refuse `0E-8`.
   */
  get numeral(): string | undefined {
    const [, sign, whole, fraction = "", power] = FINITE.exec(this.text) ?? [];
    if (whole === undefined) return undefined;
    if (power === undefined) return this.text;
    const digits = whole + fraction;
    const point = whole.length + Number(power);
    if (Math.max(-point, point - digits.length) > MAX_ADDED_ZEROS) return this.text;
    if (point <= 0) return `${sign}0.${"0".repeat(-point)}${digits}`;
    const before = digits.slice(0, point).padEnd(point, "0");
    const after = digits.slice(point);
    return `${sign}${before.replace(/^0+(?=\d)/, "")}${after && "."}${after}`;
  }
}
