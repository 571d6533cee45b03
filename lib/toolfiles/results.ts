// Turns what a script answered into what MCP sends.
import type { CallToolResult, ContentBlock, GetPromptResult } from "@modelcontextprotocol/server";
import { z } from "zod";
import { messageOf, PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { stringifyJson, toPlain } from "@/lib/kernel/data/json";
import { jsonResult, textResult } from "@/lib/triggers/mcp/core/results";
import { parseInput } from "@/lib/kernel/operations/parse-input";
import type { Answered } from "./runner";

const text = z.string();
const base64 = z.union([
  z.base64(),
  z.instanceof(Uint8Array).transform((bytes) => Buffer.from(bytes).toString("base64")),
]);
const located = z.object({ uri: text, mimeType: text.optional() });

const block = z.preprocess(
  (value) => (typeof value === "string" ? { type: "text", text: value } : value),
  z.discriminatedUnion("type", [
    z.object({ type: z.literal("text").default("text"), text }),
    z.object({ type: z.literal("image"), data: base64, mimeType: text }),
    z.object({ type: z.literal("audio"), data: base64, mimeType: text }),
    z.object({
      type: z.literal("resource"),
      resource: z.union([located.extend({ text }), located.extend({ blob: base64 })]),
    }),
  ]),
) satisfies z.ZodType<ContentBlock>;

const prompt = z.object({
  description: text.optional(),
  messages: z.array(
    z.object({ role: z.enum(["user", "assistant"]).default("user"), content: block }),
  ),
});

function check<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  try {
    return parseInput(schema, value);
  } catch (error) {
    throw new PorticoError("internal", `The script's answer is not valid. ${messageOf(error)}`);
  }
}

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
  if (kind === "content") return { content: check(z.array(block), toPlain(value)) };
  return typeof value === "string" && kind !== "json" ? textResult(value) : jsonResult(value);
}

/** A script gives a whole prompt, a list of messages, or the text of one. */
export async function promptResult(answer: Answered): Promise<GetPromptResult> {
  const value = toPlain(await answerValue(answer));
  if (typeof value === "string") return check(prompt, { messages: [{ content: value }] });
  return check(prompt, Array.isArray(value) ? { messages: value } : value);
}

/** A completer gives a list of suggestions, or nothing. */
export async function completions(answer: Answered): Promise<string[]> {
  return check(z.array(text), toPlain(await answerValue(answer)) || []);
}
