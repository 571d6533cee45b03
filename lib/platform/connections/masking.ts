// Hides a connection's credential in what an outside system sends back.
//
// Masking rewrites data that a script goes on to use, so a false match is corruption. How widely a
// credential is searched for therefore depends on how unlike ordinary data it is:
//
// - `sk_4eC39HqLyjWD` is masked anywhere, in the usual encodings.
// - `hunter2` is masked where it is a whole word.
// - `X` or `admin` is masked only where it is plainly the credential: after its name, as in
//   `password=admin`, and in the header that carried it.
import { isOrdinaryText, literalPattern, wholeWordPattern } from "@/lib/kernel/base/ordinary-text";
import type { Data } from "@/lib/kernel/data/data";
import { dictEntries, dictOf, isDict, isList } from "@/lib/kernel/data/dict";

const MASK = "[secret]";

/** A pattern for every spelling of a longer secret would be too large to compile. */
const SPELLED_OUT_LENGTH = 512;
const SHORTEST_BASE64_PART = 8;
const SHORTEST_INSIDE_A_WORD = 8;

const NAMED_ESCAPES: Record<string, string[]> = {
  " ": ["+"],
  "&": ["&amp;"],
  "<": ["&lt;"],
  ">": ["&gt;"],
  '"': ["&quot;"],
  "'": ["&apos;"],
  "/": ["\\/"],
};

/** How a credential was sent, by which an echo of it is told from an ordinary word. */
export interface SentAs {
  /** Of Basic authentication. */
  username?: string;
  /** The header or query parameter. */
  name?: string;
  /** What stood before it in the header, such as `Bearer `. */
  prefix?: string;
}

/** One character as a URL, JSON or HTML might write it. Letters and digits are never escaped. */
function characterPattern(character: string): string {
  if (/^[A-Za-z0-9]$/.test(character)) return character;
  const bytes = Buffer.from(character);
  const code = character.codePointAt(0) ?? 0;
  const units = character.split("").map((unit) => unit.charCodeAt(0).toString(16).padStart(4, "0"));
  const spellings = new Set([
    bytes.toString("hex").replace(/../g, "%$&"),
    units.map((unit) => `\\u${unit}`).join(""),
    JSON.stringify(character).slice(1, -1),
    `&#${code};`,
    `&#x${code.toString(16)};`,
    ...(NAMED_ESCAPES[character] ?? []),
    bytes.toString("latin1"),
    character,
  ]);
  return `(?:${[...spellings].map(literalPattern).join("|")})`;
}

/** Inside a longer text, base64 writes a secret in one of three ways, by where it starts. */
function base64Parts(secret: string): string[] {
  const bytes = Buffer.from(secret);
  return [0, 1, 2]
    .map((skip) => bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3)))
    .flatMap((part) => [part.toString("base64"), part.toString("base64url")])
    .filter((part) => part.length >= SHORTEST_BASE64_PART);
}

function patternOf(text: string): string {
  const head = Array.from(text).slice(0, SPELLED_OUT_LENGTH);
  const tail = text.slice(head.join("").length);
  return head.map(characterPattern).join("") + (tail && `[^\\s"'<>]{0,${tail.length * 3}}`);
}

function base64Of(text: string): string {
  return Buffer.from(text).toString("base64");
}

function wholeWordPatterns(text: string): string[] {
  const encoded = base64Of(text);
  return [text, encoded, encoded.replace(/=+$/, "")].map(patternOf).map(wholeWordPattern);
}

function distinctivePatterns(text: string): string[] {
  if (text.length < SHORTEST_INSIDE_A_WORD) return wholeWordPatterns(text);
  const plain = /^\d+$/.test(text) ? `(?<!(?<!%\\d?)\\d)${text}(?!\\d)` : patternOf(text);
  return [plain, ...[base64Of(text), ...base64Parts(text)].map(patternOf)];
}

function namesOf({ name }: SentAs): string[] {
  return name === undefined ? ["password"] : ["password", name.toLowerCase()];
}

function patternsFor(secret: string, sentAs: SentAs): string[] {
  const { username, prefix } = sentAs;
  const pairs = username === undefined ? [] : [`${username}:${secret}`];
  if (!isOrdinaryText(secret)) return [...pairs, secret].flatMap(distinctivePatterns);
  const named = `\\b(?:${namesOf(sentAs).map(patternOf).join("|")})(?:=|"?: ?"?)`;
  const before = prefix ? `${named}|\\b${patternOf(prefix)}` : named;
  return [...pairs.flatMap(wholeWordPatterns), `(?<=${before})${patternOf(secret)}(?![A-Za-z0-9])`];
}

export class SecretMask {
  private readonly pattern: RegExp | undefined;
  private readonly names: string[];

  constructor(
    private readonly secrets: readonly string[],
    sentAs: SentAs = {},
  ) {
    this.names = namesOf(sentAs);
    const patterns = secrets.filter(Boolean).flatMap((secret) => patternsFor(secret, sentAs));
    // Host names and header names come back in another case.
    if (patterns.length > 0) this.pattern = new RegExp(patterns.join("|"), "gi");
  }

  text(text: string): string {
    return this.pattern ? text.replace(this.pattern, MASK) : text;
  }

  bytes(bytes: Buffer): Buffer {
    return this.pattern ? Buffer.from(this.text(bytes.toString("latin1")), "latin1") : bytes;
  }

  data(value: Data): Data {
    if (!this.pattern) return value;
    if (typeof value === "string") return this.text(value);
    if (isList(value)) return value.map((item) => this.data(item));
    if (isDict(value)) {
      return dictOf(
        dictEntries(value).map(([key, item]) => [this.data(key), this.field(key, item)]),
      );
    }
    const isMaskedNumber =
      (typeof value === "number" || typeof value === "bigint") &&
      this.text(String(value)) !== String(value);
    return isMaskedNumber ? MASK : value;
  }

  private field(name: Data, value: Data): Data {
    const isSecret = typeof value === "string" && this.secrets.includes(value);
    const isNamed = isSecret && typeof name === "string" && this.names.includes(name.toLowerCase());
    return isNamed ? MASK : this.data(value);
  }
}
