import type { Data } from "./data";
import { ExactDecimal } from "./decimal";
import { isDict, isList } from "./dict";

/**
 * About how many bytes a value takes as JSON, and never more. It stops counting once past `limit`,
 * so a value that repeats one part a billion times is refused at once.
 */
export function sizeOf(value: Data, limit: number): number {
  if (typeof value === "string" || value instanceof Uint8Array) return value.length + 1;
  if (typeof value === "bigint") return value.toString(16).length;
  if (value instanceof ExactDecimal) return value.text.length;
  let size = 1;
  if (isList(value)) {
    for (const item of value) {
      size += 1 + sizeOf(item, limit - size);
      if (size > limit) break;
    }
  } else if (value instanceof Map) {
    for (const [key, item] of value as Map<Data, Data>) {
      size += 2 + sizeOf(key, limit - size) + sizeOf(item, limit - size);
      if (size > limit) break;
    }
  } else if (isDict(value)) {
    const record = value as Record<string, Data>;
    for (const key in record) {
      size += key.length + 3 + sizeOf(record[key] ?? null, limit - size);
      if (size > limit) break;
    }
  }
  return size;
}
