/**
 * Source text to tokens. Brackets are balanced and indentation is turned into tokens here, and an
 * f-string's fields are scanned in line, between `field` and `end-field` tokens.
 */
import type { Dialect } from "../dialects";
import { MAX_NESTING } from "../limits";
import type { Value } from "../runtime";
import { curlyQuoteIn, invalidCharacter, notInStarlark } from "./habits";
import { NUMBER, bytesValue, numberValue, unescape } from "./literals";
import { SourceError } from "./source";

export interface Token {
  /** A keyword or operator itself, or one of the kinds in the scanner, such as `name`. */
  readonly kind: string;
  readonly at: number;
  readonly end: number;
  readonly value: Value;
}

const KEYWORDS = new Set(
  (
    "and as async await break class continue def del elif else except finally for from global if " +
    "import in is lambda nonlocal not or pass raise return try while with yield"
  ).split(" "),
);
const NAME = /[\p{XID_Start}_]\p{XID_Continue}*/uy;
const OPERATOR = /\.\.\.|->|(?:\*\*|\/\/|<<|>>|[-+*/%&|^@<>=:])=?|!=|[~.,;()[\]{}]/y;
const STRING_START = /(rb|br|rf|fr|[rbfu])?("""|'''|"|')/iy;
const CLOSERS: Record<string, string> = { "(": ")", "[": "]", "{": "}" };
const TAB_STOP = 8;

export const TOO_DEEP = `nested too deeply: the limit is ${MAX_NESTING} levels`;

interface Quoting {
  readonly at: number;
  readonly quote: string;
  readonly raw: boolean;
}

class Scanner {
  readonly tokens: Token[] = [];
  private offset = 0;
  private readonly indents = [0];
  private readonly brackets: number[] = [];

  constructor(
    private readonly text: string,
    private readonly dialect: Dialect,
  ) {}

  file(): Token[] {
    while (this.startLine()) {
      while (this.skipBlanks()) this.token();
      const unclosed = this.brackets.at(-1);
      if (unclosed !== undefined)
        throw new SourceError(unclosed, `'${this.text[unclosed]}' was never closed`);
      this.push("newline", 0);
    }
    while (this.indents.pop()) this.push("dedent", 0);
    this.push("end", 0);
    return this.tokens;
  }

  private push(kind: string, length: number, value: Value = null): void {
    this.tokens.push({ kind, at: this.offset, end: (this.offset += length), value });
  }

  private match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.offset;
    return pattern.exec(this.text);
  }

  private skipComment(): void {
    const end = this.text.indexOf("\n", this.offset);
    this.offset = end < 0 ? this.text.length : end;
  }

  /** Goes to the next line that has code, and says whether there is one. */
  private startLine(): boolean {
    let width = 0;
    for (; this.offset < this.text.length; this.offset++) {
      if (this.text[this.offset] === "#") this.skipComment();
      const character = this.text[this.offset];
      if (character === " ") width++;
      else if (character === "\t") width += TAB_STOP - (width % TAB_STOP);
      else if (character === "\n" || character === "\f" || character === undefined) width = 0;
      else {
        if (/\s/.test(character)) throw new SourceError(this.offset, invalidCharacter(character));
        this.indentTo(width);
        return true;
      }
    }
    this.offset = this.text.length;
    return false;
  }

  private indentTo(width: number): void {
    if (width > this.indents.at(-1)!) {
      this.indents.push(width);
      return this.push("indent", 0);
    }
    for (; width < this.indents.at(-1)!; this.indents.pop()) this.push("dedent", 0);
    if (width !== this.indents.at(-1)) {
      throw new SourceError(this.offset, "unindent does not match any outer indentation level");
    }
  }

  /** Says whether the logical line has another token. */
  private skipBlanks(): boolean {
    for (;;) {
      const character = this.text[this.offset];
      if (character === " " || character === "\t" || character === "\f") this.offset++;
      else if (character === "#") this.skipComment();
      else if (character === "\\" && this.text[this.offset + 1] === "\n") this.offset += 2;
      else if (character === "\n" && this.brackets.length > 0) this.offset++;
      else return character !== "\n" && character !== undefined;
    }
  }

  private token(): void {
    const string = this.match(STRING_START);
    if (string) return this.string(string[1]?.toLowerCase() ?? "", string[2]!);
    const word = this.match(NAME)?.[0];
    if (word)
      return this.push(KEYWORDS.has(word) ? word : "name", word.length, word.normalize("NFKC"));
    const number = this.match(NUMBER)?.[0];
    if (number) return this.number(number);
    const operator = this.match(OPERATOR)?.[0];
    if (!operator) {
      const character = String.fromCodePoint(this.text.codePointAt(this.offset)!);
      throw new SourceError(this.offset, invalidCharacter(character));
    }
    if ("([{".includes(operator)) this.open();
    else if (")]}".includes(operator)) this.close(operator);
    this.push(operator, operator.length);
  }

  private number(text: string): void {
    const { offset } = this;
    this.push("number", text.length, numberValue(text, offset));
    const suffix = this.match(NAME)?.[0];
    if (suffix === "j" || suffix === "J")
      throw new SourceError(offset, "complex numbers are not supported");
    if (suffix && !KEYWORDS.has(suffix))
      throw new SourceError(offset, `invalid number ${text}${suffix}`);
  }

  private open(): void {
    if (this.brackets.push(this.offset) > MAX_NESTING) throw new SourceError(this.offset, TOO_DEEP);
  }

  private close(closer: string): void {
    const opener = this.text[this.brackets.pop() ?? -1];
    if (opener === undefined) throw new SourceError(this.offset, `unmatched '${closer}'`);
    if (CLOSERS[opener] !== closer) {
      throw new SourceError(this.offset, `'${closer}' does not match the opening '${opener}'`);
    }
  }

  private string(prefix: string, quote: string): void {
    const quoting = { at: this.offset, quote, raw: prefix.includes("r") };
    const start = this.offset + prefix.length + quote.length;
    if (prefix.includes("f")) {
      if (!this.dialect.pythonSyntax) throw new SourceError(this.offset, notInStarlark("fstring"));
      this.push("fstring", start - this.offset);
      this.fstringParts(quoting, false);
      return this.push("end-fstring", quote.length);
    }
    const end = this.textEnd(start, quoting, false);
    const body = this.text.slice(start, end);
    let value: Value;
    if (prefix.includes("b")) value = bytesValue(body, start, this.dialect, quoting.raw);
    else value = quoting.raw ? body : unescape(body, start, this.dialect);
    this.push("string", end + quote.length - this.offset, value);
  }

  /** The offset of the closing quote, or in an f-string of a brace before it. */
  private textEnd(start: number, { at, quote, raw }: Quoting, atBraces: boolean): number {
    for (let i = start; ; i++) {
      const character = this.text[i];
      if (character === undefined || (character === "\n" && quote.length === 1)) {
        const curly = quote.length === 1 ? curlyQuoteIn(this.text.slice(at, i)) : undefined;
        if (curly)
          throw new SourceError(at + curly.offset, `unterminated string: ${curly.message}`);
        throw new SourceError(at, "unterminated string literal");
      }
      if (character === quote[0] && this.text.startsWith(quote, i)) return i;
      if (atBraces && (character === "{" || character === "}")) return i;
      const next = this.text[i + 1];
      if (character === "\\" && !(atBraces && (next === "{" || next === "}"))) {
        if (next === "N" && atBraces && !raw) unescape("\\N", i, this.dialect);
        i++;
      }
    }
  }

  private fstringParts(quoting: Quoting, inSpec: boolean): void {
    for (;;) {
      const body = this.text.slice(this.offset, this.textEnd(this.offset, quoting, true));
      if (body)
        this.push(
          "text",
          body.length,
          quoting.raw ? body : unescape(body, this.offset, this.dialect),
        );
      const brace = this.text[this.offset]!;
      if (brace === quoting.quote[0] || (inSpec && brace === "}")) return;
      if (!inSpec && this.text[this.offset + 1] === brace) this.push("text", 2, brace);
      else if (brace === "{") this.field(quoting);
      else throw new SourceError(this.offset, "f-string: single '}' is not allowed");
    }
  }

  private field(quoting: Quoting): void {
    const start = this.offset;
    const unclosed = (): SourceError => new SourceError(start, "f-string: expecting '}'");
    this.open();
    const depth = this.brackets.length;
    this.push("field", 1);
    while (this.skipBlanks() && (this.brackets.length > depth || !this.match(/[}:]|[!=](?!=)/y))) {
      if (this.brackets.length === depth && this.closesString(quoting)) throw unclosed();
      this.token();
    }
    const equals = this.match(/=\s*/y)?.[0];
    if (equals) this.push("label", equals.length, this.text.slice(start + 1, this.offset) + equals);
    if (this.text[this.offset] === "!") {
      if (!this.match(/![rsa]/y))
        throw new SourceError(this.offset, "f-string: expected !r, !s or !a");
      this.push("conversion", 2, this.text[this.offset + 1]);
    }
    if (this.text[this.offset] === ":") {
      this.push("spec", 1);
      this.fstringParts(quoting, true);
    }
    if (this.text[this.offset] !== "}") throw unclosed();
    this.brackets.pop();
    this.push("end-field", 1);
  }

  /** The string's own quote after an operand cannot start another string, so a `}` is missing. */
  private closesString({ quote }: Quoting): boolean {
    const afterOperand = /^(name|number|[)\]}])$/.test(this.tokens.at(-1)!.kind);
    return afterOperand && this.text.startsWith(quote, this.offset);
  }
}

export function scan(text: string, dialect: Dialect): Token[] {
  return new Scanner(text, dialect).file();
}
