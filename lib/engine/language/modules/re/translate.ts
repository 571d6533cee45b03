/**
 * Rewrites a pattern from Python's syntax to RE2's. Every literal is written as an escape, so
 * nothing that only RE2 understands gets through. What needs backtracking is refused by name.
 */

export const Flag = {
  IGNORECASE: 2,
  MULTILINE: 8,
  DOTALL: 16,
  UNICODE: 32,
  VERBOSE: 64,
  ASCII: 256,
};

export class PatternError extends Error {
  constructor(
    message: string,
    readonly position: number,
  ) {
    super(message);
  }
}

export interface Translation {
  source: string;
  /** With those that the pattern sets for itself. */
  flags: number;
  groupNames: Map<string, number>;
  /** The group numbers, in the order of their closing parentheses. */
  closingOrder: number[];
  /** Whether `$` matches before every line feed, or only before one that ends the text. */
  dollarEndsLines: boolean;
}

const INLINE_FLAGS = new Map([
  ["i", Flag.IGNORECASE],
  ["m", Flag.MULTILINE],
  ["s", Flag.DOTALL],
  ["u", Flag.UNICODE],
  ["x", Flag.VERBOSE],
  ["a", Flag.ASCII],
]);

const CONTROL_ESCAPES = new Map(Object.entries({ a: 7, b: 8, f: 12, n: 10, r: 13, t: 9, v: 11 }));
const HEX_ESCAPE_LENGTHS = new Map(Object.entries({ x: 2, u: 4, U: 8 }));
const ANCHORS = new Map(Object.entries({ A: "\\A", Z: "\\z", b: "\\b", B: "\\B" }));

/** Each is the inside of a character class, so it can also stand within a larger one. */
const ASCII_CLASSES = new Map(
  Object.entries({ d: "\\d", D: "\\D", w: "\\w", W: "\\W", s: "[:space:]", S: "[:^space:]" }),
);
const ASCII_TEXT_CLASSES = new Map([
  ...ASCII_CLASSES,
  ["s", "\\t-\\r\\x1c-\\x20"],
  ["S", "\\x00-\\x08\\x0e-\\x1b\\x21-\\x7f"],
]);
const UNICODE_CLASSES = new Map(
  Object.entries({
    d: "\\p{Nd}",
    D: "\\P{Nd}",
    w: "\\pL\\pN_",
    W: "\\pM\\pS\\pZ\\pC\\p{Cn}\\p{Pd}\\p{Ps}\\p{Pe}\\p{Pi}\\p{Pf}\\p{Po}\\x{203f}\\x{2040}\\x{2054}\\x{fe33}\\x{fe34}\\x{fe4d}-\\x{fe4f}\\x{ff3f}",
    s: "\\t-\\r\\x1c-\\x1f\\x85\\pZ",
    S: "\\x00-\\x08\\x0e-\\x1b\\x7f-\\x84\\x86-\\x9f\\pL\\pM\\pN\\pP\\pS\\p{Cf}\\p{Co}\\p{Cs}\\p{Cn}",
  }),
);

const NEEDS_BACKTRACKING = [
  ["=", "lookahead (?=...)"],
  ["!", "lookahead (?!...)"],
  ["P=", "a backreference (?P=name)"],
  [">", "an atomic group (?>...)"],
  ["(", "a conditional group (?(...)...)"],
] as const;

const MAX_REPEAT = 1000;
const MAX_NESTING = 200;

function literal(codePoint: number): string {
  return `\\x{${codePoint.toString(16)}}`;
}

/** `asciiText` promises that only ASCII will be searched, which allows much smaller classes. */
export function translate(pattern: string, flags: number, asciiText: boolean): Translation {
  return new Translator(pattern, flags, asciiText).run();
}

class Translator {
  private at = 0;
  private depth = 0;
  private groupCount = 0;
  private readonly groupNames = new Map<string, number>();
  private readonly closingOrder: number[] = [];
  private dollarEndsLines: boolean | undefined;

  constructor(
    private readonly pattern: string,
    private flags: number,
    private readonly asciiText: boolean,
  ) {}

  run(): Translation {
    for (let letters; (letters = this.skipIgnored().read(/\(\?([aimsux]+)\)/y)?.[1]);) {
      this.flags |= this.flagBits(letters);
    }
    const source = this.scoped(this.alternatives());
    if (this.at < this.pattern.length) throw new PatternError("unbalanced parenthesis", this.at);
    const { flags, groupNames, closingOrder, dollarEndsLines = false } = this;
    return { source, flags, groupNames, closingOrder, dollarEndsLines };
  }

  private read(expected: RegExp): RegExpExecArray | null {
    expected.lastIndex = this.at;
    const found = expected.exec(this.pattern);
    if (found) this.at = expected.lastIndex;
    return found;
  }

  private accept(text: string): boolean {
    const found = this.pattern.startsWith(text, this.at);
    if (found) this.at += text.length;
    return found;
  }

  private nextCodePoint(): number {
    const codePoint = this.pattern.codePointAt(this.at) ?? 0;
    this.at += codePoint > 0xffff ? 2 : 1;
    return codePoint;
  }

  private skipIgnored(): this {
    const ignored = this.flags & Flag.VERBOSE ? /[ \t-\r]+|#.*|\(\?#[^)]*\)/y : /\(\?#[^)]*\)/y;
    while (this.read(ignored));
    return this;
  }

  private unsupported(feature: string, position: number): PatternError {
    return new PatternError(`${feature} is not supported: matching runs in linear time`, position);
  }

  private flagBits(letters: string): number {
    return [...letters].reduce((bits, letter) => bits | (INLINE_FLAGS.get(letter) ?? 0), 0);
  }

  private scoped(source: string): string {
    return `(?${this.flags & Flag.IGNORECASE ? "i" : "-i"}:${source})`;
  }

  private alternatives(): string {
    let source = "";
    for (;;) {
      const next = this.skipIgnored().pattern.charAt(this.at);
      if (next === "" || next === ")") return source;
      source += this.accept("|") ? "|" : this.repeated();
    }
  }

  private repeated(): string {
    const start = this.at;
    if (this.quantifier()) throw new PatternError("nothing to repeat", start);
    const anchor = this.anchor();
    if (anchor) return anchor;
    const atom = this.atom();
    const quantifier = this.skipIgnored().quantifier();
    if (!quantifier) return atom;
    if (this.accept("+")) throw this.unsupported("a possessive quantifier", this.at - 1);
    const lazy = this.accept("?") ? "?" : "";
    const end = this.skipIgnored().at;
    if (this.quantifier()) throw new PatternError("multiple repeat", end);
    return atom + quantifier + lazy;
  }

  private quantifier(): string | undefined {
    const start = this.at;
    const found = this.read(/[*+?]|\{(?!\})(\d*)(,?)(\d*)\}/y);
    if (found?.[1] === undefined) return found?.[0];
    const least = Number(found[1]);
    const most = found[3] ? Number(found[3]) : undefined;
    if (most !== undefined && most < least) {
      throw new PatternError("min repeat greater than max repeat", start + 1);
    }
    if ((most ?? least) > MAX_REPEAT) {
      throw this.unsupported(`a repeat count above ${MAX_REPEAT}`, start);
    }
    return `{${least}${found[2]}${most ?? ""}}`;
  }

  private anchor(): string | undefined {
    const multiline = (this.flags & Flag.MULTILINE) !== 0;
    if (this.accept("^")) return multiline ? "(?m:^)" : "\\A";
    if (!this.accept("$")) return ANCHORS.get(this.read(/\\([AZbB])/y)?.[1] ?? "");
    if (multiline !== (this.dollarEndsLines ??= multiline)) {
      throw new PatternError("$ both with and without the m flag is not supported", this.at - 1);
    }
    return "(?m:$)";
  }

  private atom(): string {
    const start = this.at;
    if (this.accept("(")) return this.group(start);
    if (this.accept("[")) return this.characterClass(start);
    if (this.accept(".")) return this.flags & Flag.DOTALL ? "(?s:.)" : ".";
    if (this.read(/\\(?![0-7]{3})[1-9]/y)) {
      throw this.unsupported(`a backreference (${this.pattern.slice(start, this.at)})`, start);
    }
    const item = this.character();
    return typeof item === "string" ? `[${item}]` : literal(item);
  }

  private group(start: number): string {
    if (++this.depth > MAX_NESTING) {
      throw new PatternError(`groups are nested more than ${MAX_NESTING} deep`, start);
    }
    const outerFlags = this.flags;
    const opening = this.accept("?") ? this.extension(start) : "(";
    const number = opening === "(" ? ++this.groupCount : 0;
    const body = this.scoped(this.alternatives());
    if (!this.accept(")")) throw new PatternError("missing ), unterminated subpattern", start);
    if (number > 0) this.closingOrder.push(number);
    this.flags = outerFlags;
    this.depth--;
    return `${opening}${body})`;
  }

  /** Reads what follows `(?`, and gives the opening of the group in RE2. */
  private extension(start: number): string {
    for (const [marker, feature] of NEEDS_BACKTRACKING) {
      if (this.accept(marker)) throw this.unsupported(feature, start);
    }
    if (this.accept("<=")) return "(?<=";
    if (this.accept("<!")) return "(?<!";
    if (this.accept("P<")) return this.namedGroup();
    const scope = this.read(/([aimsux]*)(?:-([imsx]+))?:/y);
    if (scope) {
      this.flags = (this.flags | this.flagBits(scope[1] ?? "")) & ~this.flagBits(scope[2] ?? "");
      return "(?:";
    }
    if (this.read(/[aimsux]+\)/y)) {
      throw new PatternError("global flags not at the start of the expression", start);
    }
    const marker = this.read(/[P<]?./suy)?.[0];
    if (marker === undefined) throw new PatternError("unexpected end of pattern", this.at);
    throw new PatternError(`unknown extension ?${marker}`, start + 1);
  }

  private namedGroup(): string {
    const start = this.at;
    const name = this.read(/([^>]*)>/y)?.[1];
    if (name === undefined) throw new PatternError("missing >, unterminated name", start);
    if (!/^[\p{XID_Start}_]\p{XID_Continue}*$/u.test(name)) {
      throw new PatternError(`bad character in group name '${name}'`, start);
    }
    const number = this.groupCount + 1;
    const earlier = this.groupNames.get(name);
    if (earlier) {
      const message = `redefinition of group name '${name}' as group ${number}; was group ${earlier}`;
      throw new PatternError(message, start);
    }
    this.groupNames.set(name, number);
    return "(";
  }

  private characterClass(start: number): string {
    let source = this.accept("^") ? "[^" : "[";
    do {
      if (this.at >= this.pattern.length)
        throw new PatternError("unterminated character set", start);
      source += this.classMember();
    } while (!this.accept("]"));
    return `${source}]`;
  }

  private classMember(): string {
    const start = this.at;
    const low = this.character();
    if (!this.read(/-(?=[^\]])/y)) return typeof low === "string" ? low : literal(low);
    const high = this.character();
    if (typeof low === "string" || typeof high === "string" || high < low) {
      throw new PatternError(`bad character range ${this.pattern.slice(start, this.at)}`, start);
    }
    return `${literal(low)}-${literal(high)}`;
  }

  /** One code point, or the inside of a class such as `\d`. */
  private character(): number | string {
    const start = this.at;
    if (!this.accept("\\")) return this.nextCodePoint();
    if (this.at >= this.pattern.length)
      throw new PatternError("bad escape (end of pattern)", start);
    const octal = this.read(/[0-7]{1,3}/y);
    if (octal) return parseInt(octal[0], 8);
    const letter = this.read(/[A-Za-z89]/y)?.[0];
    if (letter === undefined) return this.nextCodePoint();
    const length = HEX_ESCAPE_LENGTHS.get(letter);
    if (length) return this.hexEscape(length, start);
    if (letter === "N") throw new PatternError("\\N{name} is not supported: use \\uXXXX", start);
    const known = CONTROL_ESCAPES.get(letter) ?? this.classes().get(letter);
    if (known === undefined) throw new PatternError(`bad escape \\${letter}`, start);
    return known;
  }

  private hexEscape(length: number, start: number): number {
    const digits = this.read(new RegExp(`[\\da-fA-F]{0,${length}}`, "y"))?.[0] ?? "";
    const codePoint = parseInt(digits, 16);
    if (digits.length === length && codePoint <= 0x10ffff) return codePoint;
    const problem = digits.length < length ? "incomplete" : "bad";
    throw new PatternError(`${problem} escape ${this.pattern.slice(start, this.at)}`, start);
  }

  private classes(): Map<string, string> {
    if (this.flags & Flag.ASCII) return ASCII_CLASSES;
    return this.asciiText ? ASCII_TEXT_CLASSES : UNICODE_CLASSES;
  }
}
