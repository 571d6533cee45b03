/** Reads a pattern in Python's syntax into a tree, from which either engine's program is made. */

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
    readonly position?: number,
  ) {
    super(message);
  }
}

/** The first and last code point of a range, or the letter of a class such as `\d`. */
export type SetItem = readonly [number, number] | string;

/** `end` is `\Z`; `lastLineEnd` is `$`, which also matches before a final line feed. */
export type Place =
  "start" | "end" | "lineStart" | "lineEnd" | "lastLineEnd" | "boundary" | "inside";

/** One character. A literal and `.` are sets too. */
export interface CharacterSet {
  readonly kind: "set";
  readonly items: readonly SetItem[];
  readonly negated: boolean;
  readonly flags: number;
}

export type Node =
  | CharacterSet
  | { kind: "place"; place: Place; flags: number }
  | { kind: "sequence"; items: Node[] }
  | { kind: "choice"; options: Node[] }
  | { kind: "group"; number: number; body: Node }
  | { kind: "repeat"; body: Node; least: number; most: number; lazy: boolean }
  | { kind: "atomic"; body: Node }
  | { kind: "look"; behind: boolean; negated: boolean; body: Node }
  | { kind: "reference"; number: number; flags: number }
  | { kind: "conditional"; number: number; then: Node; otherwise: Node };

export interface Parsed {
  readonly root: Node;
  /** With those that the pattern sets for itself. */
  readonly flags: number;
  readonly groupNames: Map<string, number>;
  /** The body of each group by its number, in the order of their closing parentheses. */
  readonly groups: Map<number, Node>;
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
const PLACES = new Map<string, Place>([
  ["A", "start"],
  ["Z", "end"],
  ["b", "boundary"],
  ["B", "inside"],
]);
const MAX_REPEAT = 2 ** 31 - 2;
const MAX_NESTING = 200;

export function parse(pattern: string, flags: number): Parsed {
  return new Parser(pattern, flags).run();
}

class Parser {
  private at = 0;
  private depth = 0;
  private groupCount = 0;
  private readonly groupNames = new Map<string, number>();
  private readonly groups = new Map<number, Node>();
  /** A condition may ask about a later group, so these are checked at the end. */
  private readonly conditions: { number: number; at: number }[] = [];

  constructor(
    private readonly pattern: string,
    private flags: number,
  ) {}

  run(): Parsed {
    for (let letters; (letters = this.skipIgnored().read(/\(\?([aimsux]+)\)/y)?.[1]);) {
      this.flags |= this.flagBits(letters);
    }
    const root = this.alternatives();
    if (this.at < this.pattern.length) throw new PatternError("unbalanced parenthesis", this.at);
    const unknown = this.conditions.find(({ number }) => number > this.groupCount);
    if (unknown) throw new PatternError(`invalid group reference ${unknown.number}`, unknown.at);
    const { flags, groupNames, groups } = this;
    return { root, flags, groupNames, groups };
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

  private flagBits(letters: string): number {
    return [...letters].reduce((bits, letter) => bits | (INLINE_FLAGS.get(letter) ?? 0), 0);
  }

  private alternatives(): Node {
    const options = [this.sequence()];
    while (this.accept("|")) options.push(this.sequence());
    return options.length === 1 ? options[0]! : { kind: "choice", options };
  }

  private sequence(): Node {
    const items: Node[] = [];
    while (!["", ")", "|"].includes(this.skipIgnored().pattern.charAt(this.at)))
      items.push(this.repeated());
    return items.length === 1 ? items[0]! : { kind: "sequence", items };
  }

  private repeated(): Node {
    const start = this.at;
    if (this.quantifier()) throw new PatternError("nothing to repeat", start);
    const place = this.place();
    if (place) return { kind: "place", place, flags: this.flags };
    const body = this.atom();
    const counts = this.skipIgnored().quantifier();
    if (!counts) return body;
    const possessive = this.accept("+");
    const repeat: Node = { kind: "repeat", body, ...counts, lazy: !possessive && this.accept("?") };
    const end = this.skipIgnored().at;
    if (this.quantifier()) throw new PatternError("multiple repeat", end);
    return possessive ? { kind: "atomic", body: repeat } : repeat;
  }

  private quantifier(): { least: number; most: number } | undefined {
    const start = this.at;
    const found = this.read(/[*+?]|\{(?!\})(\d*)(,?)(\d*)\}/y);
    if (!found) return undefined;
    const [sign, from, comma, to] = found;
    if (from === undefined)
      return { least: Number(sign === "+"), most: sign === "?" ? 1 : Infinity };
    const least = Number(from);
    const most = to ? Number(to) : comma ? Infinity : least;
    if (most < least) throw new PatternError("min repeat greater than max repeat", start + 1);
    if ((to ? most : least) > MAX_REPEAT)
      throw new PatternError("the repetition number is too large", start);
    return { least, most };
  }

  private place(): Place | undefined {
    const multiline = (this.flags & Flag.MULTILINE) !== 0;
    if (this.accept("^")) return multiline ? "lineStart" : "start";
    if (this.accept("$")) return multiline ? "lineEnd" : "lastLineEnd";
    return PLACES.get(this.read(/\\([AZbB])/y)?.[1] ?? "");
  }

  private set(items: SetItem[], negated = false): CharacterSet {
    return { kind: "set", items, negated, flags: this.flags };
  }

  private atom(): Node {
    const start = this.at;
    if (this.accept("(")) return this.group(start);
    if (this.accept("[")) return this.characterClass(start);
    if (this.accept(".")) return this.set(this.flags & Flag.DOTALL ? [] : [[10, 10]], true);
    const digits = this.read(/\\(?![0-7]{3})([1-9]\d?)/y)?.[1];
    if (digits) {
      if (Number(digits) <= this.groupCount) return this.reference(Number(digits), start);
      throw new PatternError(`invalid group reference ${digits}`, start + 1);
    }
    const item = this.character();
    return this.set([typeof item === "string" ? item : [item, item]]);
  }

  private reference(number: number, at: number): Node {
    if (!this.groups.has(number)) throw new PatternError("cannot refer to an open group", at);
    return { kind: "reference", number, flags: this.flags };
  }

  private group(start: number): Node {
    if (++this.depth > MAX_NESTING) {
      throw new PatternError(`groups are nested more than ${MAX_NESTING} deep`, start);
    }
    const outerFlags = this.flags;
    const node = this.accept("?") ? this.extension(start) : this.capturing();
    if (!this.accept(")")) throw new PatternError("missing ), unterminated subpattern", start);
    this.flags = outerFlags;
    this.depth--;
    return node;
  }

  private capturing(): Node {
    const number = ++this.groupCount;
    const body = this.alternatives();
    this.groups.set(number, body);
    return { kind: "group", number, body };
  }

  /** Reads what follows `(?`, up to the closing parenthesis. */
  private extension(start: number): Node {
    const look = this.read(/(<?)([=!])/y);
    if (look)
      return {
        kind: "look",
        behind: look[1] === "<",
        negated: look[2] === "!",
        body: this.alternatives(),
      };
    if (this.accept(">")) return { kind: "atomic", body: this.alternatives() };
    if (this.accept("(")) return this.conditional();
    if (this.accept("P<")) return this.namedGroup();
    if (this.accept("P=")) {
      const { at } = this;
      return this.reference(this.numberOf(this.name(")"), at), at);
    }
    const scope = this.read(/([aimsux]*)(?:-([imsx]+))?:/y);
    if (scope) {
      this.flags = (this.flags | this.flagBits(scope[1] ?? "")) & ~this.flagBits(scope[2] ?? "");
      return this.alternatives();
    }
    if (this.read(/[aimsux]+\)/y)) {
      throw new PatternError("global flags not at the start of the expression", start);
    }
    const marker = this.read(/[P<]?./suy)?.[0];
    if (marker === undefined) throw new PatternError("unexpected end of pattern", this.at);
    throw new PatternError(`unknown extension ?${marker}`, start + 1);
  }

  /** Reads up to the terminator, and leaves that. */
  private name(terminator: ">" | ")", mayBeNumber = false): string {
    const start = this.at;
    this.at = this.pattern.indexOf(terminator, start);
    if (this.at < 0) throw new PatternError(`missing ${terminator}, unterminated name`, start);
    const name = this.pattern.slice(start, this.at);
    if (/^[\p{XID_Start}_]\p{XID_Continue}*$/u.test(name) || (mayBeNumber && /^\d+$/.test(name)))
      return name;
    throw new PatternError(
      name ? `bad character in group name '${name}'` : "missing group name",
      start,
    );
  }

  private numberOf(name: string, at: number): number {
    const number = /^\d/.test(name) ? Number(name) : this.groupNames.get(name);
    if (number === undefined) throw new PatternError(`unknown group name '${name}'`, at);
    if (number === 0) throw new PatternError("bad group number", at);
    return number;
  }

  private conditional(): Node {
    const { at } = this;
    const number = this.numberOf(this.name(")", true), at);
    this.conditions.push({ number, at });
    this.at++;
    const then = this.sequence();
    const otherwise: Node = this.accept("|") ? this.sequence() : { kind: "sequence", items: [] };
    if (this.accept("|"))
      throw new PatternError("conditional backref with more than two branches", this.at - 1);
    return { kind: "conditional", number, then, otherwise };
  }

  private namedGroup(): Node {
    const start = this.at;
    const name = this.name(">");
    this.at++;
    const number = this.groupCount + 1;
    const earlier = this.groupNames.get(name);
    if (earlier) {
      const message = `redefinition of group name '${name}' as group ${number}; was group ${earlier}`;
      throw new PatternError(message, start);
    }
    this.groupNames.set(name, number);
    return this.capturing();
  }

  private characterClass(start: number): Node {
    const negated = this.accept("^");
    const items: SetItem[] = [];
    do {
      if (this.at >= this.pattern.length)
        throw new PatternError("unterminated character set", start);
      items.push(this.classMember());
    } while (!this.accept("]"));
    return this.set(items, negated);
  }

  private classMember(): SetItem {
    const start = this.at;
    const low = this.character();
    if (!this.read(/-(?=[^\]])/y)) return typeof low === "string" ? low : [low, low];
    const high = this.character();
    if (typeof low === "string" || typeof high === "string" || high < low) {
      throw new PatternError(`bad character range ${this.pattern.slice(start, this.at)}`, start);
    }
    return [low, high];
  }

  /** One code point, or the letter of a class such as `\d`. */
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
    const known = "dDsSwW".includes(letter) ? letter : CONTROL_ESCAPES.get(letter);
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
}
