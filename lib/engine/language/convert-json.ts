/** Between a script's values and short JSON texts of the host's, with no `Data` in between. */
import { stringifyJson } from "@/lib/kernel/data/json";
import { toData } from "./convert";
import { Decimal } from "./modules/decimal/number";
import { JsonReader } from "./modules/json/reader";
import { Dict, FROZEN, Float, List, Tuple } from "./runtime";
import type { Value } from "./runtime";

/** Writing this much takes far less than a slice. */
const SHORT_LENGTH = 16_384;
const SHALLOW_DEPTH = 32;

/** As `fromData(parseJson(text))`, for a text that is known to be valid. */
export function fromJsonText(text: string, options?: { readonly frozen?: boolean }): Value {
  const locks = options?.frozen ? FROZEN : 0;
  return new JsonReader(text, { nonFinite: false, locks }).document();
}

function quoted(text: string): string {
  // For the short strings that most are, this loop is quicker than a pattern.
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code < 0x20 || code === 0x22 || code === 0x5c || code >= 0xd800)
      return JSON.stringify(text);
  }
  return `"${text}"`;
}

/** Each method says whether it could write its value. */
class ShortWriter {
  text = "";

  value(value: Value, depth: number): boolean {
    if (typeof value === "string") return value.length < SHORT_LENGTH && this.add(quoted(value));
    if (typeof value === "number" || typeof value === "boolean" || value === null)
      return this.add(`${value}`);
    if (typeof value === "bigint" || depth > SHALLOW_DEPTH) return false;
    if (value instanceof Dict) return this.dict(value, depth + 1);
    if (value.type.scripted) return false;
    if (value instanceof List || value instanceof Tuple) return this.list(value.items, depth + 1);
    return (value instanceof Float || value instanceof Decimal) && this.fraction(value);
  }

  private add(text: string): boolean {
    this.text += text;
    return this.text.length < SHORT_LENGTH;
  }

  private fraction(value: Float | Decimal): boolean {
    const data = toData(value);
    try {
      return this.add(stringifyJson(data));
    } catch {
      // JSON has no form for it.
      return false;
    }
  }

  private list(items: readonly Value[], depth: number): boolean {
    let before = "[";
    for (const item of items) {
      this.text += before;
      if (!this.value(item, depth)) return false;
      before = ",";
    }
    return this.add(before === "[" ? "[]" : "]");
  }

  private dict({ keyAt, valueAt }: Dict, depth: number): boolean {
    let before = "{";
    for (let at = 0; at < keyAt.length; at++) {
      const key = keyAt[at];
      if (typeof key !== "string" || key.length >= SHORT_LENGTH) return false;
      this.text += `${before}${quoted(key)}:`;
      if (!this.value(valueAt[at] as Value, depth)) return false;
      before = ",";
    }
    return this.add(before === "{" ? "{}" : "}");
  }
}

/**
 * As `stringifyJson(toData(value))`, or undefined for a value that is long or unusual. It runs no
 * script code, so the general way can follow it.
 */
export function toShortJsonText(value: Value): string | undefined {
  const writer = new ShortWriter();
  return writer.value(value, 0) ? writer.text : undefined;
}
