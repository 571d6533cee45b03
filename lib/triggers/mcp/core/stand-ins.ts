import { randomUUID } from "node:crypto";
import type { CallToolResult } from "@modelcontextprotocol/server";
import { stringifyingJson } from "@/lib/kernel/data/json";
import { isLarge } from "@/lib/kernel/data/pieces";
import { inSlices } from "@/lib/kernel/data/slices";
import type { HttpResponse } from "@/lib/kernel/http/records";

/**
 * Keeps the large results of one HTTP request away from the SDK.
 *
 * The SDK checks and encodes an answer in one go, which for 10 MiB would hold up every other
 * request. So a large result is encoded here, in slices. The SDK is given a small stand-in for it,
 * and the stand-in's JSON is replaced with the real thing on the way out.
 */
export class StandIns {
  private readonly replacements: [standIn: string, json: string][] = [];

  for(result: CallToolResult): CallToolResult | Promise<CallToolResult> {
    return isLarge(result) ? this.replace(result) : result;
  }

  /** A stream carries each event in one chunk, so a stand-in is never split. */
  fill(response: HttpResponse): HttpResponse {
    const { body } = response;
    if (typeof body === "string") response.body = this.filled(body);
    else if (body instanceof ReadableStream) {
      const transform: Transformer<Uint8Array, Uint8Array>["transform"] = (chunk, stream) => {
        const isPlain = this.replacements.length === 0;
        stream.enqueue(isPlain ? chunk : Buffer.from(this.filled(Buffer.from(chunk).toString())));
      };
      response.body = body.pipeThrough(new TransformStream({ transform }));
    }
    return response;
  }

  private async replace(result: CallToolResult): Promise<CallToolResult> {
    const { content, structuredContent } = result;
    const token = randomUUID();
    const small: CallToolResult = { ...result, content: [{ type: "text", text: token }] };
    await this.note(small.content, content);
    if (isLarge(structuredContent)) {
      small.structuredContent = { [token]: true };
      await this.note(small.structuredContent, structuredContent);
    }
    return small;
  }

  private async note(standIn: unknown, value: unknown): Promise<void> {
    this.replacements.push([JSON.stringify(standIn), await inSlices(stringifyingJson(value))]);
  }

  private filled(text: string): string {
    if (this.replacements.length === 0) return text;
    // All are found before any is put in, so that nothing searches the large texts.
    const found = this.replacements
      .map(([standIn, json]) => ({ at: text.indexOf(standIn), length: standIn.length, json }))
      .filter(({ at }) => at >= 0)
      .sort((a, b) => a.at - b.at);
    let [whole, done] = ["", 0];
    for (const { at, length, json } of found) {
      whole += text.slice(done, at) + json;
      done = at + length;
    }
    return whole + text.slice(done);
  }
}
