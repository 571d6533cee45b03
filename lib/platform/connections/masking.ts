import type { Data } from "@/lib/kernel/data/data";
import { dictEntries, dictOf, isDict, isList } from "@/lib/kernel/data/dict";

const MASK = "[secret]";

/** A pattern for every spelling of a longer secret would be too large to compile. */
const SPELLED_OUT_LENGTH = 512;
const SHORTEST_BASE64_PART = 8;

const NAMED_ESCAPES: Record<string, string[]> = {
  " ": ["+"],
  "&": ["&amp;"],
  "<": ["&lt;"],
  ">": ["&gt;"],
  '"': ["&quot;"],
  "'": ["&apos;"],
  "/": ["\\/"],
};

function literal(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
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
  return `(?:${[...spellings].map(literal).join("|")})`;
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

/** Hides a credential in what an outside system sends back, in the usual encodings. */
export class SecretMask {
  private readonly pattern: RegExp | undefined;

  constructor(secrets: readonly string[]) {
    const whole = secrets.flatMap((secret) => [secret, Buffer.from(secret).toString("base64")]);
    const forms = [...whole, ...secrets.flatMap(base64Parts)].filter(Boolean);
    // Host names and header names come back in another case.
    if (forms.length > 0) this.pattern = new RegExp(forms.map(patternOf).join("|"), "gi");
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
      return dictOf(dictEntries(value).map(([key, item]) => [this.data(key), this.data(item)]));
    }
    const isMaskedNumber =
      (typeof value === "number" || typeof value === "bigint") &&
      this.text(String(value)) !== String(value);
    return isMaskedNumber ? MASK : value;
  }
}
