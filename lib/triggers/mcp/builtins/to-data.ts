import type { Data } from "@/lib/kernel/data/data";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { type DataDict, dictEntries, dictOf, isDict } from "@/lib/kernel/data/dict";
import { parseJson, stringifyJson } from "@/lib/kernel/data/json";
import { keyText } from "@/lib/kernel/data/stringify-json";

/** An answer exactly as a caller of the REST API would read it, with a Decimal's digits kept. */
export function toData(answer: unknown): Data {
  if (typeof answer === "string") return answer;
  if (answer instanceof ExactDecimal && answer.numeral !== undefined) return answer;
  if (Array.isArray(answer)) return answer.map(toData);
  if (answer instanceof Date || !isDict(answer as Data)) {
    return parseJson(stringifyJson(answer, { lenient: true }));
  }
  return dictOf(
    dictEntries(answer as DataDict)
      .filter(([, item]) => item !== undefined)
      .map(([key, item]) => [keyText(key, true), toData(item)]),
  );
}
