import { isUtf8 } from "node:buffer";
import type { KeptInput } from "@/lib/scripts/running/calls";
import { BOT_CHECK_HEADER } from "@/lib/triggers/endpoints/botcheck/bot-check";
import type { Binding } from "../binding";
import { signatureHeaders } from "../webhooks/signatures";
import { type Received, toHandlerRequest, visibleHeaders } from "./handler-request";

const MAX_KEPT_BODY_BYTES = 64 * 1024;

/** Bytes as a JSON field can hold them. */
export function bodyAsText(bytes: Buffer): { body: string; body_encoding: "text" | "base64" } {
  return isUtf8(bytes)
    ? { body: bytes.toString(), body_encoding: "text" }
    : { body: bytes.toString("base64"), body_encoding: "base64" };
}

/** Cuts before a character, not through one, so that text stays text. */
export function firstBytes(bytes: Buffer, count: number): Buffer {
  const continuesCharacter = (at: number): boolean => (bytes[at] ?? 0) >> 6 === 0b10;
  let end = count;
  while (end > count - 3 && continuesCharacter(end)) end -= 1;
  return bytes.subarray(0, end);
}

/** A sender may sign in more ways than the one that is checked, as GitHub does with SHA-1. */
function isProof(header: string, { signature }: Binding): boolean {
  if (header === BOT_CHECK_HEADER || header.includes("signature")) return true;
  return signature !== null && header === signatureHeaders(signature)[0];
}

/** What a kept failure holds of its request: nothing with which it could be sent again. */
export function capture(binding: Binding, received: Received): KeptInput {
  const { method, path, query } = received.request;
  const headers = Object.fromEntries(
    Object.entries(received.request.headers).filter(([name]) => !isProof(name, binding)),
  );
  const { bytes } = received.content;
  const truncated = bytes.length > MAX_KEPT_BODY_BYTES;
  const request = { method, path, query, headers };
  return {
    request: {
      ...request,
      headers: Object.fromEntries(visibleHeaders(headers)),
      ...bodyAsText(firstBytes(bytes, MAX_KEPT_BODY_BYTES)),
      body_truncated: truncated,
    },
    ...(truncated
      ? { incomplete: "Only the first 64 KiB of its body were kept." }
      : { input: { args: [toHandlerRequest({ ...received, request })] } }),
  };
}
