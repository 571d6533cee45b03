import type { Data } from "@/lib/kernel/data/data";
import { parseJson, stringifyJson } from "@/lib/kernel/data/json";

/** An answer exactly as a caller of the REST API would read it. */
export function toData(answer: unknown): Data {
  return parseJson(stringifyJson(answer, { lenient: true }));
}
