import type { CallToolResult } from "@modelcontextprotocol/server";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { dictEntries, isDict, isList } from "@/lib/kernel/data/dict";
import { stringifyJson } from "@/lib/kernel/data/json";

const MAX_RESULT_BYTES = 10 * 1024 * 1024;

export function textResult(text: string): CallToolResult {
  return { content: [{ type: "text", text }] };
}

export function errorResult(text: string): CallToolResult {
  return { ...textResult(text), isError: true };
}

function holdsBigInteger(value: Data): boolean {
  if (typeof value === "bigint") return true;
  if (isList(value)) return value.some(holdsBigInteger);
  return isDict(value) && dictEntries(value).some(([, item]) => holdsBigInteger(item));
}

/**
 * A value as exact JSON text. A dict also goes as `structuredContent`, unless it holds an integer
 * that the protocol's JavaScript numbers would round.
 */
export function jsonResult(value: Data): CallToolResult {
  const text = stringifyJson(value, { lenient: true });
  if (!isDict(value) || holdsBigInteger(value)) return textResult(text);
  return { ...textResult(text), structuredContent: JSON.parse(text) as Record<string, unknown> };
}

export function checkResultSize(result: CallToolResult): CallToolResult {
  const bytes = result.content
    .map((block) => (block.type === "text" ? block.text : JSON.stringify(block)))
    .reduce((sum, text) => sum + Buffer.byteLength(text), 0);
  if (bytes <= MAX_RESULT_BYTES) return result;
  throw new PorticoError("too_large", "The tool ran, but its result is larger than 10 MiB.");
}
