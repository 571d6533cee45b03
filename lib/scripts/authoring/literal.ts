import type { Data } from "@/lib/kernel/data/data";
import { dictEntries, isDict, isList } from "@/lib/kernel/data/dict";
import { stringifyJson } from "@/lib/kernel/data/json";

/** Source code for a value, which reads the same in both dialects. */
export function literalOf(value: Data): string {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (value instanceof Uint8Array) return `b"${Array.from(value, byteText).join("")}"`;
  if (isList(value)) return `[${value.map(literalOf).join(", ")}]`;
  if (isDict(value)) {
    const entries = dictEntries(value).map(
      ([key, item]) => `${literalOf(key)}: ${literalOf(item)}`,
    );
    return `{${entries.join(", ")}}`;
  }
  const json = stringifyJson(value, { lenient: true });
  return typeof value === "number" && !Number.isFinite(value) ? `float(${json})` : json;
}

function byteText(byte: number): string {
  const character = String.fromCharCode(byte);
  if (character === '"' || character === "\\") return `\\${character}`;
  return byte >= 0x20 && byte < 0x7f ? character : `\\x${byte.toString(16).padStart(2, "0")}`;
}
