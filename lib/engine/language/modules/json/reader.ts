/** Reads JSON straight into script values, keeping big ints, `1.0` and the order of keys. */
import { MAX_DIGITS } from "../../builtins/int";
import { piece, replaced } from "../../builtins/text/pieces";
import { MAX_NESTING } from "../../limits";
import {
  DICT,
  Dict,
  Float,
  List,
  SMALL_TABLE,
  charge,
  chargeText,
  normalizeInt,
  tick,
  type Value,
} from "../../runtime";

/** A fault in the text, in CPython's words and in starlark-go's. */
export class JsonFault {
  constructor(
    readonly offset: number,
    readonly python: string,
    readonly starlark: string,
  ) {}
}

export interface ReaderOptions {
  /** Python reads NaN and Infinity. */
  readonly nonFinite: boolean;
  /** Python's `strict=False`: strings may hold raw line breaks and tabs. */
  readonly rawControls?: boolean;
  /** What each list and dict starts with: `FROZEN`, or none. */
  readonly locks?: number;
  /** Stand-ins for the usual values, which hooks need. */
  readonly number?: (literal: string, value: Value) => Value;
  readonly object?: (keys: string[], values: Value[]) => Value;
}

const Char = {
  quote: 0x22,
  comma: 0x2c,
  minus: 0x2d,
  point: 0x2e,
  colon: 0x3a,
  openList: 0x5b,
  backslash: 0x5c,
  closeList: 0x5d,
  exponent: 0x65,
  openDict: 0x7b,
  closeDict: 0x7d,
};
const END = -1;
/** With no more digits than this, a number and its power of ten are both exact as floats. */
const EXACT_DIGITS = 15;
const NUMBER = /-?(?:0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?/y;
const ESCAPE = /["\\/bfnrt]|u[\da-fA-F]{4}/y;
const WORDS: readonly (readonly [string, Value])[] = [
  ["true", true],
  ["false", false],
  ["null", null],
];
const NON_FINITE = ["NaN", "Infinity", "-Infinity"];

function isDigit(code: number): boolean {
  return code >= 0x30 && code <= 0x39;
}

/** Whether the key needs no escape, so that it can be compared with the text directly. */
function isWrittenAsItIs(key: string): boolean {
  for (let at = 0; at < key.length; at++) {
    const code = key.charCodeAt(at);
    if (code < 0x20 || code === Char.quote || code === Char.backslash) return false;
  }
  return true;
}

export class JsonReader {
  private at = 0;
  /** By depth, the keys of the last object there. Rows repeat them, and then share one array. */
  private readonly shapes: (readonly string[] | undefined)[] = [];

  constructor(
    private readonly text: string,
    private readonly options: ReaderOptions,
  ) {}

  document(): Value {
    if (this.text.startsWith("\ufeff")) this.at = 1;
    tick(this.text.length >> 5);
    const value = this.value(0);
    if (this.peek() !== END) throw this.fault("Extra data", "unexpected character # after value");
    return value;
  }

  /** Where the value that starts at `start` ends. What follows it is not read. */
  endOfValue(start: number): number {
    this.at = start;
    if (this.peek() === END || this.at !== start) {
      this.at = start;
      throw this.fault("Expecting value");
    }
    this.value(0);
    return this.at;
  }

  /** In `starlark`, # stands for the character here. */
  private fault(python: string, starlark = "unexpected character #"): JsonFault {
    const char = this.text.charAt(this.at);
    const quoted = `'${char === "'" ? "\\'" : char}'`;
    return new JsonFault(
      this.at,
      python,
      char ? starlark.replace("#", () => quoted) : "unexpected end of file",
    );
  }

  /** Skips white space. */
  private peek(): number {
    const { text } = this;
    for (; this.at < text.length; this.at++) {
      const code = text.charCodeAt(this.at);
      if (code > 0x20 || (code !== 0x20 && code !== 10 && code !== 13 && code !== 9)) return code;
    }
    return END;
  }

  private value(depth: number): Value {
    const code = this.peek();
    if (code === Char.quote) return this.string();
    if (isDigit(code)) return this.number();
    if (code !== Char.openDict && code !== Char.openList) return this.word();
    if (depth >= MAX_NESTING) {
      const message = `nested more than ${MAX_NESTING} deep`;
      throw this.fault(`JSON is ${message}`, message);
    }
    this.at++;
    tick();
    charge(96);
    const container = code === Char.openDict ? this.object(depth) : this.array(depth);
    if (this.options.locks) (container as Dict | List).locks = this.options.locks;
    return container;
  }

  private word(): Value {
    for (const [word, value] of WORDS) if (this.accept(word)) return value;
    const special = this.options.nonFinite
      ? NON_FINITE.find((word) => this.accept(word))
      : undefined;
    if (special)
      return (
        this.options.number?.(special, new Float(Number(special))) ?? new Float(Number(special))
      );
    if (this.text.charCodeAt(this.at) === Char.minus) return this.number();
    throw this.fault("Expecting value");
  }

  private accept(word: string): boolean {
    const found = this.text.startsWith(word, this.at);
    if (found) this.at += word.length;
    return found;
  }

  /** Passes a comma or the closing bracket, and says whether it was the comma. */
  private continues(closing: number): boolean {
    const code = this.peek();
    if (code !== Char.comma && code !== closing) {
      const starlark =
        closing === Char.closeList ? "got #, want ',' or ']'" : "in object, got #, want ',' or '}'";
      throw this.fault("Expecting ',' delimiter", starlark);
    }
    this.at++;
    return code === Char.comma;
  }

  private array(depth: number): List {
    const items: Value[] = [];
    if (this.peek() === Char.closeList) this.at++;
    else {
      do {
        charge(24);
        items.push(this.value(depth + 1));
      } while (this.continues(Char.closeList));
    }
    return new List(items);
  }

  private object(depth: number): Value {
    const shape = this.shapes[depth];
    const values: Value[] = [];
    // These stay absent while they are the same as the shape's.
    let keys: string[] | undefined = shape && !this.options.object ? undefined : [];
    if (this.peek() === Char.closeDict) this.at++;
    else {
      do {
        if (this.peek() !== Char.quote)
          throw this.fault("Expecting property name enclosed in double quotes");
        if (keys || !this.acceptKey(shape![values.length]))
          (keys ??= shape!.slice(0, values.length)).push(this.string());
        if (this.peek() !== Char.colon)
          throw this.fault("Expecting ':' delimiter", "after object key, got #, want ':'");
        this.at++;
        charge(24);
        values.push(this.value(depth + 1));
      } while (this.continues(Char.closeDict));
    }
    if (!keys && values.length === shape!.length) return new Dict(DICT, shape, values);
    return this.newShape(keys ?? shape!.slice(0, values.length), values, depth);
  }

  private acceptKey(key: string | undefined): boolean {
    if (key === undefined) return false;
    const { text, at } = this;
    for (let i = 0; i < key.length; i++)
      if (text.charCodeAt(at + 1 + i) !== key.charCodeAt(i)) return false;
    if (text.charCodeAt(at + 1 + key.length) !== Char.quote) return false;
    this.at += key.length + 2;
    return true;
  }

  private newShape(keys: string[], values: Value[], depth: number): Value {
    if (this.options.object) return this.options.object(keys, values);
    if (
      keys.length <= SMALL_TABLE &&
      keys.every((key, i) => keys.indexOf(key) === i && isWrittenAsItIs(key))
    ) {
      this.shapes[depth] = keys;
      return new Dict(DICT, keys, values);
    }
    const dict = new Dict();
    keys.forEach((key, i) => dict.set(key, values[i]!));
    return dict;
  }

  private string(): string {
    const { text, at: start } = this;
    let isPlain = true;
    for (let at = start + 1; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === Char.quote) {
        this.at = at + 1;
        return isPlain ? piece(text, start + 1, at) : this.unescape(text.slice(start, at + 1));
      }
      if (code === Char.backslash && at + 1 < text.length) {
        isPlain = false;
        ESCAPE.lastIndex = ++at;
        if (ESCAPE.test(text)) continue;
        if (text[at] === "u")
          throw new JsonFault(at, "Invalid \\uXXXX escape", "invalid \\u escape in string");
        throw new JsonFault(
          at - 1,
          "Invalid \\escape",
          `invalid escape \\${text.charAt(at)} in string`,
        );
      }
      if (code >= 0x20) continue;
      if (!this.options.rawControls)
        throw new JsonFault(
          at,
          "Invalid control character at",
          "invalid control character in string",
        );
      isPlain = false;
    }
    throw new JsonFault(start, "Unterminated string starting at", "unclosed string literal");
  }

  private unescape(literal: string): string {
    const escaped = this.options.rawControls
      ? replaced(literal, /[^ -\uffff]/g, (char) => JSON.stringify(char).slice(1, -1))
      : literal;
    const value = JSON.parse(escaped) as string;
    chargeText(value.length);
    return value;
  }

  /** Reads the short, plain numbers that most are. */
  private number(): Value {
    const { text, at: start } = this;
    let at = start;
    let digits = 0;
    let scale = 1;
    let code = text.charCodeAt(at);
    for (; isDigit(code); code = text.charCodeAt(++at)) digits = digits * 10 + code - 0x30;
    const isWellFormed = at - start === 1 || (at > start && text[start] !== "0");
    if (code === Char.point && isDigit(text.charCodeAt(at + 1))) {
      for (; isDigit((code = text.charCodeAt(++at))); scale *= 10)
        digits = digits * 10 + code - 0x30;
    }
    const goesOn = code === Char.point || (code | 0x20) === Char.exponent;
    if (!isWellFormed || goesOn || at - start > EXACT_DIGITS || this.options.number)
      return this.anyNumber();
    this.at = at;
    if (scale === 1) return digits;
    charge(32);
    return new Float(digits / scale);
  }

  private anyNumber(): Value {
    const { text, at: start } = this;
    NUMBER.lastIndex = start;
    const [literal, fraction, exponent] = NUMBER.exec(text) ?? [];
    this.at += literal?.length ?? 0;
    if (
      literal === undefined ||
      (!this.options.nonFinite && /[-+.\deE]/.test(text.charAt(this.at)))
    ) {
      throw new JsonFault(
        start,
        "Expecting value",
        `invalid number: ${/^[-+.\deE]*/.exec(text.slice(start, start + 100))![0]}`,
      );
    }
    let value: Value;
    if (fraction !== undefined || exponent !== undefined) value = new Float(Number(literal));
    else if (literal.length <= EXACT_DIGITS) value = Number(literal) + 0;
    else if (literal.length <= MAX_DIGITS) value = normalizeInt(BigInt(literal));
    else {
      const message = `an integer has more than ${MAX_DIGITS} digits`;
      throw new JsonFault(start, message, message);
    }
    charge(literal.length + 24);
    return this.options.number ? this.options.number(literal, value) : value;
  }
}
