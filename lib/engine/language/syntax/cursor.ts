import type { Dialect } from "../dialects";
import { MAX_NESTING } from "../limits";
import type { Name } from "./ast";
import { notInStarlark, type PythonHabit } from "./habits";
import { TOO_DEEP, scan, type Token } from "./scanner";
import { SourceError } from "./source";

const DESCRIPTIONS: Record<string, string> = {
  newline: "the end of the line",
  end: "the end of the file",
  indent: "an indented block",
  dedent: "the end of the block",
  name: "a name",
  string: "a string",
  fstring: "an f-string",
  "end-field": "'}'",
};

export const CONSTANTS = new Map([
  ["None", null],
  ["True", true],
  ["False", false],
]);

/** The parser's place in the tokens. */
export class Cursor {
  token: Token;
  /** The class being parsed, whose name goes into its `__private` names. */
  className: string | undefined;
  private readonly tokens: Token[];
  private index = 0;
  private depth = 0;

  constructor(
    private readonly text: string,
    readonly dialect: Dialect,
  ) {
    this.tokens = scan(text, dialect);
    this.token = this.tokens[0]!;
  }

  peek(ahead = 1): Token {
    return this.tokens[Math.min(this.index + ahead, this.tokens.length - 1)]!;
  }

  is(kind: string): boolean {
    return this.token.kind === kind;
  }

  /** At a name that acts as a keyword only in some places. */
  isWord(word: string): boolean {
    return this.is("name") && this.token.value === word;
  }

  next(): Token {
    const { token } = this;
    this.token = this.peek();
    this.index++;
    return token;
  }

  take(kind: string): Token | undefined {
    return this.is(kind) ? this.next() : undefined;
  }

  expect(kind: string): Token {
    return this.is(kind) ? this.next() : this.unexpected(DESCRIPTIONS[kind] ?? `'${kind}'`);
  }

  unexpected(wanted: string): never {
    const { kind, at, end } = this.token;
    if (kind === "indent") this.fail("unexpected indent");
    if (kind === "async" || kind === "await")
      this.fail("async and await are not supported: calls simply wait");
    const written = kind === "name" ? undefined : DESCRIPTIONS[kind];
    this.fail(
      `expected ${wanted}, found ${written ?? `'${this.text.slice(at, Math.min(end, at + 40))}'`}`,
    );
  }

  fail(message: string, at = this.token.at): never {
    throw new SourceError(at, message);
  }

  requirePython(habit: PythonHabit, at = this.token.at): void {
    if (!this.dialect.pythonSyntax) this.fail(notInStarlark(habit), at);
  }

  identifier(): string {
    const id = this.expect("name").value as string;
    const isPrivate = this.className && id.startsWith("__") && !id.endsWith("__");
    return isPrivate ? `_${this.className!.replace(/^_+/, "")}${id}` : id;
  }

  name(): Name {
    const { at, value } = this.token;
    if (this.is("name") && CONSTANTS.has(value as string))
      this.fail(`cannot assign to ${value as string}`);
    return { kind: "name", at, id: this.identifier() };
  }

  /** The source from an offset to the end of the last token taken. */
  textFrom(at: number): string {
    return this.text.slice(at, this.tokens[this.index - 1]!.end);
  }

  nested<T>(parse: () => T): T {
    if (++this.depth > MAX_NESTING) this.fail(TOO_DEEP);
    const node = parse();
    this.depth--;
    return node;
  }

  /** Items between commas, up to and including `closer`. */
  listUntil<T>(closer: string, item: () => T): T[] {
    const items: T[] = [];
    while (!this.take(closer)) {
      items.push(item());
      if (!this.is(closer) && !this.take(",")) this.unexpected(`',' or '${closer}'`);
    }
    return items;
  }

  separated<T>(separator: string, item: () => T): T[] {
    const items = [item()];
    while (this.take(separator)) items.push(item());
    return items;
  }
}
