/** `template % values`. */
import {
  Bytes,
  Dict,
  Float,
  List,
  PENDING,
  Tuple,
  after,
  asFloat,
  asInt,
  callSpecial,
  ascii,
  error,
  finish,
  floatToInt,
  getItem,
  isPython,
  later,
  repr,
  str,
  textLength,
  tick,
  typeError,
  typeName,
  typeOf,
  unboxed,
  valueError,
} from "../../runtime";
import type { Exception, Outcome, Value } from "../../runtime";
import { fixedPoint } from "../../modules/decimal/format";
import { asBuffer } from "../arguments";
import { joined } from "../text/pieces";
import { character, layOutFloat, layOutInt, layOutText, type Spec } from "./spec";

const CONVERSION = /%(?:\(([^)]*)\))?([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?[hlL]?(.?)/suy;

function wholeNumber(value: Value, { type }: Spec): number | bigint {
  const decimal = "diu".includes(type);
  const int =
    value instanceof Float && (decimal || !isPython()) ? floatToInt(value.value) : asInt(value);
  const whole = int ?? asInt(finish(callSpecial(value, decimal ? "__int__" : "__index__")));
  if (whole !== undefined) return whole;
  throw typeError(
    `%${type} format: ${decimal ? "a real number" : "an integer"} is required, not ${typeName(value)}`,
    `%${type} format requires integer: cannot convert ${typeName(value)} to int`,
  );
}

function realNumber(value: Value, { type }: Spec): number {
  const number = asFloat(value) ?? asFloat(finish(callSpecial(value, "__float__")));
  if (number !== undefined) return number;
  throw typeError(
    `must be real number, not ${typeName(value)}`,
    `%${type} format requires float, not ${typeName(value)}`,
  );
}

function singleCharacter(value: Value): string {
  const code = asInt(value);
  if (code !== undefined) return character(code);
  if (typeof value === "string" && textLength(value) === 1) return value;
  const wanted =
    typeof value === "string"
      ? "a single-character string"
      : `int or single-character string, not ${typeName(value)}`;
  throw typeError("%c requires int or char", `%c format requires ${wanted}`);
}

function bytesAsText(value: Value): string {
  if (value instanceof Bytes) return asBuffer(value.data).toString("latin1");
  throw typeError(`%b requires a bytes-like object, not '${typeName(value)}'`);
}

function isMapping(value: Value): boolean {
  if (value instanceof Dict) return true;
  return isPython() && (value instanceof List || typeOf(value).lookup("__getitem__") !== undefined);
}

class Formatter {
  private readonly parts: string[] = [];
  private readonly values: readonly Value[];
  private used = 0;
  private at = 0;

  constructor(
    private readonly template: string,
    private readonly operand: Value,
    private readonly forBytes: boolean,
  ) {
    this.values = operand instanceof Tuple ? operand.items : [operand];
  }

  run(): Outcome<string> {
    const { template, parts } = this;
    for (let start; (start = template.indexOf("%", this.at)) >= 0;) {
      tick();
      parts.push(template.slice(this.at, start));
      const text = this.plainConversion(start) ?? this.conversion(start);
      if (text === PENDING) return later((late: string) => (parts.push(late), this.run()), this);
      parts.push(text);
    }
    if (this.used < this.values.length && !isMapping(this.operand)) {
      throw typeError(
        "not all arguments converted during string formatting",
        "too many arguments for format string",
      );
    }
    parts.push(template.slice(this.at));
    return joined(parts);
  }

  private nextValue(): Value {
    if (this.used < this.values.length) return this.values[this.used++]!;
    throw typeError("not enough arguments for format string");
  }

  /** `%%`, and `%s` and `%d` with no options, which are most conversions. */
  private plainConversion(start: number): Outcome<string> | undefined {
    const type = this.template[start + 1];
    this.at = start + 2;
    if (type === "%") return "%";
    const isPlain =
      type === "s" ? !this.forBytes : type === "d" && typeof this.values[this.used] === "number";
    return isPlain ? str(this.nextValue()) : undefined;
  }

  private count(text: string): number {
    const count = text === "*" ? asInt(this.nextValue()) : text;
    if (count === undefined) throw typeError("* wants int");
    return Number(count);
  }

  private conversion(start: number): Outcome<string> {
    CONVERSION.lastIndex = start;
    const [, key, flags = "", widthText = "", precisionText, type = ""] = CONVERSION.exec(
      this.template,
    )!;
    this.at = CONVERSION.lastIndex;
    if (type === "" || type === "(") throw valueError(`incomplete format${type && " key"}`);
    const width = this.count(widthText);
    const left = flags.includes("-") || width < 0;
    const zeroPadded = flags.includes("0") && !left && !"srabc".includes(type);
    const spec: Spec = {
      fill: zeroPadded ? "0" : " ",
      align: left ? "<" : zeroPadded ? "=" : ">",
      sign: flags.includes("+") ? "+" : flags.includes(" ") ? " " : "",
      positiveZero: false,
      alternate: flags.includes("#"),
      width: Math.abs(width),
      grouping: "",
      precision: precisionText === undefined ? undefined : Math.max(this.count(precisionText), 0),
      type,
      zeroPadded,
    };
    return after(
      key === undefined ? this.nextValue() : this.named(key),
      (value) => this.convert(value, spec),
      this,
    );
  }

  private named(key: string): Outcome {
    if (!isMapping(this.operand)) throw typeError("format requires a mapping");
    if (!isPython() && !(this.operand as Dict).has(key))
      throw error("KeyError", `key not found: ${key}`);
    return getItem(this.operand, key);
  }

  private convert(value: Value, spec: Spec): Outcome<string> {
    const { type } = spec;
    if ("diuoxX".includes(type)) return layOutInt(wholeNumber(unboxed(value), spec), spec);
    const exact = "fF".includes(type) ? fixedPoint(value, spec) : undefined;
    if (exact !== undefined) return exact;
    if ("eEfFgG".includes(type)) return layOutFloat(realNumber(value, spec), spec);
    if (type === "c")
      return layOutText(singleCharacter(unboxed(value)), { ...spec, precision: undefined });
    if (this.forBytes && "sb".includes(type)) return layOutText(bytesAsText(value), spec);
    if (!"sra".includes(type)) throw this.unknownConversion(type);
    const show = type === "s" ? str : type === "a" || this.forBytes ? ascii : repr;
    return after(show(value), (text) => layOutText(text, spec));
  }

  private unknownConversion(type: string): Exception {
    const code = type.codePointAt(0)!.toString(16);
    return valueError(
      `unsupported format character '${type}' (0x${code}) at index ${this.at - 1}`,
      `unknown conversion %${type}`,
    );
  }
}

/** For bytes, the template and the result are Latin-1. */
export function percentFormat(template: string, operand: Value, forBytes = false): Outcome<string> {
  return new Formatter(template, operand, forBytes).run();
}
