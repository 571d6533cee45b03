import { type Data, WholeFloat } from "./data";
import { DictBuilder } from "./dict";
import type { Work } from "./slices";

export const MAX_JSON_DEPTH = 200;

/** CPython's limit too: longer integers take more than linear time to convert. */
const MAX_INTEGER_DIGITS = 4300;

/** Characters between two chances to pause. */
const STRIDE = 8_192;

const NUMBER = /-?(?:0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?/y;
const BYTE_ORDER_MARK = 0xfeff;
const NEWLINE = 0x0a;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const SPACE = 0x20;

/**
 * Parses JSON and keeps what `JSON.parse` loses: big integers, `1.0` and the order of keys.
 * Throws a `SyntaxError` that gives the line and column.
 */
export function parseJson(text: string): Data {
  return parseNatively(text) ?? (new JsonParser(text).advance(Infinity) as Data);
}

/** `parseJson`, for a text that may be large. */
export function* parsingJson(text: string): Work<Data> {
  const quick = parseNatively(text);
  if (quick !== undefined) return quick;
  const parser = new JsonParser(text);
  for (;;) {
    const value = parser.advance(STRIDE);
    if (value !== undefined) return value;
    yield;
  }
}

/**
 * Signs of what `JSON.parse` would lose: `1.0` and `1e3` being floats, the digits of a long number,
 * `-0`, and a key that a record would reorder or misread. A sign inside a string only costs speed.
 */
const NEEDS_CARE =
  /\d(?:\.0+(?![\d"])|[eE][-+\d]|[\d.]{15})|-0(?![.\d])|"\d+"\s*:|__proto__|\\u00[35-7]/;

/** Whether the text has enough brackets to be nested deeper than `depth`. */
function opensOver(text: string, depth: number): boolean {
  let count = 0;
  for (const bracket of "[{") {
    for (let at = text.indexOf(bracket); at >= 0; at = text.indexOf(bracket, at + 1)) count++;
  }
  return count > depth;
}

/** Several times as fast, for the short and ordinary texts that most are. Undefined for others. */
export function parseNatively(text: string): Data | undefined {
  if (text.length > STRIDE || NEEDS_CARE.test(text)) return undefined;
  try {
    const value = JSON.parse(text) as Data;
    return opensOver(text, MAX_JSON_DEPTH) ? undefined : value;
  } catch {
    // The parser below says where the fault is.
    return undefined;
  }
}

class OpenObject extends DictBuilder {
  /** Whose value comes next. */
  key = "";
}

/** It keeps its own stack, where recursion would use JavaScript's, so that it can stop anywhere. */
class JsonParser {
  private at: number;
  private readonly open: (Data[] | OpenObject)[] = [];

  constructor(private readonly text: string) {
    this.at = text.charCodeAt(0) === BYTE_ORDER_MARK ? 1 : 0;
  }

  /** Reads about `length` more characters, and gives the document's value if that was all. */
  advance(length: number): Data | undefined {
    const { open } = this;
    for (const end = this.at + length; this.at < end;) {
      // One value may be the last of several containers, each of which is then a finished value.
      for (let value = this.begin(); value !== undefined;) {
        const parent = open[open.length - 1];
        if (!parent) return this.finish(value);
        value = Array.isArray(parent) ? this.addItem(parent, value) : this.addField(parent, value);
      }
    }
    return undefined;
  }

  private finish(value: Data): Data {
    if (this.peek() !== undefined) throw this.expected("the end of the text");
    return value;
  }

  /** Reads a whole value, or opens a container and gives `undefined`. */
  private begin(): Data | undefined {
    switch (this.peek()) {
      case '"':
        return this.string();
      case "{": {
        if (this.enter("}")) return {};
        const object = new OpenObject();
        this.open.push(object);
        return void this.readKey(object);
      }
      case "[":
        return this.enter("]") ? [] : void this.open.push([]);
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

  /** Steps over an opening bracket, and says whether the container is empty. */
  private enter(closing: string): boolean {
    if (this.open.length >= MAX_JSON_DEPTH) {
      throw this.error(`Nested more than ${MAX_JSON_DEPTH} deep`);
    }
    this.at++;
    return this.accept(closing);
  }

  /** Gives the list if that was its last item. */
  private addItem(items: Data[], item: Data): Data | undefined {
    items.push(item);
    if (this.accept(",")) return undefined;
    if (!this.accept("]")) throw this.expected('"," or "]"');
    this.open.pop();
    return items;
  }

  /** Gives the dict if that was its last field. */
  private addField(object: OpenObject, value: Data): Data | undefined {
    object.set(object.key, value);
    if (this.accept(",")) return void this.readKey(object);
    if (!this.accept("}")) throw this.expected('"," or "}"');
    this.open.pop();
    return object.dict;
  }

  private readKey(object: OpenObject): void {
    if (this.peek() !== '"') throw this.expected("a key in double quotes");
    object.key = this.string();
    if (!this.accept(":")) throw this.expected('":"');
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
      if (this.text.charCodeAt(index) !== NEWLINE) continue;
      line++;
      lineStart = index + 1;
    }
    return new SyntaxError(`${problem} at line ${line}, column ${this.at - lineStart + 1}`);
  }
}
