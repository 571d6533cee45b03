// Turns what a script answered into what MCP sends.
import type { CallToolResult, GetPromptResult } from "@modelcontextprotocol/server";
import { z } from "zod";
import type { Data } from "@/lib/kernel/data/data";
import { stringifyJson, toPlain } from "@/lib/kernel/data/json";
import { jsonResult, textResult } from "@/lib/triggers/mcp/core/results";
import { checkAnswer, contentBlock, promptFrom } from "@/lib/triggers/mcp/core/content-results";
import type { Answered } from "./runner";

/** What it returned, or else what it printed. */
export async function answerValue({ result, printed }: Answered): Promise<Data> {
  if (result.kind === "toon")
    return (await import("@toon-format/toon")).encode(toPlain(result.value));
  if (result.kind === "json") return result.value;
  return result.value ?? printed;
}

export function asText(value: Data): string {
  return typeof value === "string" ? value : stringifyJson(value, { lenient: true });
}

export async function toolResult(answer: Answered): Promise<CallToolResult> {
  const { kind } = answer.result;
  const value = await answerValue(answer);
  if (kind === "content") return { content: checkAnswer(z.array(contentBlock), toPlain(value)) };
  return typeof value === "string" && kind !== "json" ? textResult(value) : jsonResult(value);
}

export async function promptResult(answer: Answered): Promise<GetPromptResult> {
  return promptFrom(await answerValue(answer));
}

/** A completer gives a list of suggestions, or nothing. */
export async function completions(answer: Answered): Promise<string[]> {
  return checkAnswer(z.array(z.string()), toPlain(await answerValue(answer)) || []);
}
