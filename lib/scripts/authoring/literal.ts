import type { Data } from "@/lib/kernel/data/data";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { dictEntries, isDict, isList } from "@/lib/kernel/data/dict";
import { stringifyJson } from "@/lib/kernel/data/json";
import type { ScriptLanguage } from "../schemas";

/** Writes values as source code. */
export class Literals {
  /** The statements that must come before what has been written. */
  readonly imports = new Set<string>();

  constructor(readonly language: ScriptLanguage) {}

  of(value: Data): string {
    if (value === null) return "None";
    if (typeof value === "boolean") return value ? "True" : "False";
    if (value instanceof Uint8Array) return `b"${Array.from(value, byteText).join("")}"`;
    if (value instanceof ExactDecimal) return this.decimal(value);
    if (isList(value)) return `[${value.map((item) => this.of(item)).join(", ")}]`;
    if (isDict(value)) {
      const entries = dictEntries(value).map(([key, item]) => `${this.key(key)}: ${this.of(item)}`);
      return `{${entries.join(", ")}}`;
    }
    const json = stringifyJson(value, { lenient: true });
    return typeof value === "number" && !Number.isFinite(value) ? `float(${json})` : json;
  }

  /** A list that is a key was a tuple. */
  private key(key: Data): string {
    if (!isList(key)) return this.of(key);
    return `(${key.map((item) => this.key(item)).join(", ")}${key.length === 1 ? "," : ""})`;
  }

  /** Starlark has no way to make a Decimal, so it gets the nearest float. */
  private decimal({ text, float }: ExactDecimal): string {
    if (this.language !== "python") return `float("${float}")`;
    this.imports.add("from decimal import Decimal");
    return `Decimal("${text}")`;
  }
}

function byteText(byte: number): string {
  const character = String.fromCharCode(byte);
  if (character === '"' || character === "\\") return `\\${character}`;
  return byte >= 0x20 && byte < 0x7f ? character : `\\x${byte.toString(16).padStart(2, "0")}`;
}
