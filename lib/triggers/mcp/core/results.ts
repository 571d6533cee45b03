import type { CallToolResult } from "@modelcontextprotocol/server";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { dictEntries, isDict, isList } from "@/lib/kernel/data/dict";
import { stringifyingJson, stringifyJson } from "@/lib/kernel/data/json";
import { convertInPieces } from "@/lib/kernel/data/pieces";
import { inSlices, type Work } from "@/lib/kernel/data/slices";
import { keyText } from "@/lib/kernel/data/stringify-json";

export const MAX_RESULT_BYTES = 10 * 1024 * 1024;
const LENIENT = { lenient: true };

export function textResult(text: string): CallToolResult {
  return { content: [{ type: "text", text }] };
}

export function errorResult(text: string): CallToolResult {
  return { ...textResult(text), isError: true };
}

function holdsLongNumber(value: Data): boolean {
  if (typeof value === "bigint") return true;
  if (value instanceof ExactDecimal) return !value.survivesAsFloat;
  if (isList(value)) return value.some(holdsLongNumber);
  return isDict(value) && dictEntries(value).some(([, item]) => holdsLongNumber(item));
}

function* makingResult(value: Data): Work<CallToolResult> {
  const text = yield* stringifyingJson(value, { ...LENIENT, maxLength: MAX_RESULT_BYTES });
  // A text that is too long was cut short, and `checkResultSize` will refuse it.
  if (!isDict(value) || text.length > MAX_RESULT_BYTES) return textResult(text);
  let isRounded = false;
  const asParsed = (part: Data): unknown => {
    isRounded ||= holdsLongNumber(part);
    return JSON.parse(part === value ? text : stringifyJson(part, LENIENT));
  };
  const parsed = yield* convertInPieces(value, asParsed, (key) => keyText(key, true));
  if (isRounded) return textResult(text);
  return { ...textResult(text), structuredContent: parsed as Record<string, unknown> };
}

/**
 * A value as exact JSON text. A dict also goes as `structuredContent`, unless it holds an int or
 * a Decimal that the protocol's JavaScript numbers would round.
 */
export function jsonResult(value: Data): Promise<CallToolResult> {
  return inSlices(makingResult(value));
}

export function checkResultSize(result: CallToolResult): CallToolResult {
  const bytes = result.content
    .map((block) => (block.type === "text" ? block.text : JSON.stringify(block)))
    .reduce((sum, text) => sum + Buffer.byteLength(text), 0);
  if (bytes <= MAX_RESULT_BYTES) return result;
  throw new PorticoError("too_large", "The tool ran, but its result is larger than 10 MiB.");
}
