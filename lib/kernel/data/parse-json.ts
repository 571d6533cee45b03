import { type Data, WholeFloat } from "./data";
import { fitsRecord } from "./dict";

export const MAX_JSON_DEPTH = 200;

/** CPython's limit too: longer integers take more than linear time to convert. */
const MAX_INTEGER_DIGITS = 4300;

const NUMBER = /-?(?:0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?/y;
const BYTE_ORDER_MARK = 0xfeff;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const SPACE = 0x20;

/**
 * Parses JSON and keeps what `JSON.parse` loses: big integers, `1.0` and the order of keys.
 * Throws a `SyntaxError` that gives the line and column.
 */
export function parseJson(text: string): Data {
  return new JsonParser(text).document();
}

class JsonParser {
  private at = 0;

  constructor(private readonly text: string) {}

  document(): Data {
    if (this.text.charCodeAt(0) === BYTE_ORDER_MARK) this.at = 1;
    const value = this.value(0);
    if (this.peek() !== undefined) throw this.expected("the end of the text");
    return value;
  }

  private value(depth: number): Data {
    switch (this.peek()) {
      case '"':
        return this.string();
      case "{":
        return this.object(this.enter(depth));
      case "[":
        return this.array(this.enter(depth));
      case "t":
        return this.word("true", true);
      case "f":
        return this.word("false", false);
      case "n":
        return this.word("null", null);
      default:
        return this.number();
    }
  }

  private enter(depth: number): number {
    if (depth >= MAX_JSON_DEPTH) throw this.error(`Nested more than ${MAX_JSON_DEPTH} deep`);
    this.at++;
    return depth + 1;
  }

  private array(depth: number): Data {
    const items: Data[] = [];
    if (this.accept("]")) return items;
    do items.push(this.value(depth));
    while (this.accept(","));
    if (!this.accept("]")) throw this.expected('"," or "]"');
    return items;
  }

  private object(depth: number): Data {
    const record: Record<string, Data> = {};
    let map: Map<Data, Data> | undefined;
    if (this.accept("}")) return record;
    do {
      if (this.peek() !== '"') throw this.expected("a key in double quotes");
      const key = this.string();
      if (!this.accept(":")) throw this.expected('":"');
      const value = this.value(depth);
      if (!map && fitsRecord(key)) record[key] = value;
      else (map ??= new Map(Object.entries(record))).set(key, value);
    } while (this.accept(","));
    if (!this.accept("}")) throw this.expected('"," or "}"');
    return map ?? record;
  }

  private string(): string {
    const { text, at: start } = this;
    let escaped = false;
    for (let end = start + 1; end < text.length; end++) {
      const code = text.charCodeAt(end);
      if (code === QUOTE) {
        const value = escaped
          ? this.unescape(text.slice(start, end + 1))
          : text.slice(start + 1, end);
        this.at = end + 1;
        return value;
      }
      if (code === BACKSLASH) {
        escaped = true;
        end++;
      } else if (code < SPACE) {
        this.at = end;
        throw this.error("A string holds a line break or control character that is not escaped");
      }
    }
    throw this.error("A string is never closed");
  }

  private unescape(literal: string): string {
    try {
      return JSON.parse(literal) as string;
    } catch {
      throw this.error("A string holds an invalid escape");
    }
  }

  private number(): Data {
    NUMBER.lastIndex = this.at;
    const match = NUMBER.exec(this.text);
    if (!match) throw this.expected("a value");
    const [digits, fraction, exponent] = match;
    const value = Number(digits);
    const isInteger = fraction === undefined && exponent === undefined;
    if (isInteger ? digits.length > MAX_INTEGER_DIGITS : !Number.isFinite(value)) {
      throw this.error("A number is too large");
    }
    this.at += digits.length;
    if (!Number.isSafeInteger(value)) return isInteger ? BigInt(digits) : value;
    // Adding zero turns `-0`, which no integer is, into `0`.
    return isInteger ? value + 0 : new WholeFloat(value);
  }

  private word(word: string, value: Data): Data {
    if (!this.text.startsWith(word, this.at)) throw this.expected("a value");
    this.at += word.length;
    return value;
  }

  private accept(character: string): boolean {
    if (this.peek() !== character) return false;
    this.at++;
    return true;
  }

  /** The next character that is not white space. */
  private peek(): string | undefined {
    let next = this.text[this.at];
    while (next === " " || next === "\n" || next === "\r" || next === "\t") {
      next = this.text[++this.at];
    }
    return next;
  }

  private expected(what: string): SyntaxError {
    const code = this.text.codePointAt(this.at);
    if (code === undefined) return this.error(`Expected ${what} but the text ends`);
    return this.error(`Expected ${what} but found ${JSON.stringify(String.fromCodePoint(code))}`);
  }

  private error(problem: string): SyntaxError {
    let line = 1;
    let lineStart = 0;
    for (let index = 0; index < this.at; index++) {
      if (this.text[index] !== "\n") continue;
      line++;
      lineStart = index + 1;
    }
    return new SyntaxError(`${problem} at line ${line}, column ${this.at - lineStart + 1}`);
  }
}
