// Turns what a script's function gave into a resource's contents, or a prompt's messages.
import type {
  ContentBlock,
  GetPromptResult,
  ReadResourceResult,
} from "@modelcontextprotocol/server";
import { z } from "zod";
import { messageOf, PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { stringifyJson, toPlain } from "@/lib/kernel/data/json";
import { parseInput } from "@/lib/kernel/operations/parse-input";

const text = z.string();
const base64 = z.union([
  z.base64(),
  z.instanceof(Uint8Array).transform((bytes) => Buffer.from(bytes).toString("base64")),
]);
const located = z.object({ uri: text, mimeType: text.optional() });

export const contentBlock = z.preprocess(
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
    z.object({ role: z.enum(["user", "assistant"]).default("user"), content: contentBlock }),
  ),
});

export function checkAnswer<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
): z.output<Schema> {
  try {
    return parseInput(schema, value);
  } catch (error) {
    throw new PorticoError("internal", `The script's answer is not valid. ${messageOf(error)}`);
  }
}

/** A whole prompt, a list of messages, or the text of one. */
export function promptFrom(given: Data): GetPromptResult {
  const value = toPlain(given);
  if (typeof value === "string") return checkAnswer(prompt, { messages: [{ content: value }] });
  return checkAnswer(prompt, Array.isArray(value) ? { messages: value } : value);
}

/** Text and bytes go as they are, and anything else as JSON. */
export function contentsFrom(uri: string, value: Data, mimeType?: string): ReadResourceResult {
  if (typeof value === "string") {
    return { contents: [{ uri, mimeType: mimeType ?? "text/plain", text: value }] };
  }
  if (value instanceof Uint8Array) {
    const blob = Buffer.from(value).toString("base64");
    return { contents: [{ uri, mimeType: mimeType ?? "application/octet-stream", blob }] };
  }
  const json = stringifyJson(value, { lenient: true });
  return contentsFrom(uri, json, mimeType ?? "application/json");
}
