// Some senders test an address before they deliver to it. Portico answers those tests itself: Zoom's
// and Meta's need a secret, which no handler may see.
import { z } from "zod";
import type { HttpResponse } from "@/lib/kernel/http/records";
import { JSON_TYPE, jsonResponse, textResponse } from "@/lib/kernel/http/responses";
import { Refusal } from "@/lib/scripts/activity/refusal";
import { sameToken } from "@/lib/access/identity/sessions";
import type { Key } from "./keys";

export const META_TOKEN = "hub.verify_token";

const slackTest = z.object({ type: z.literal("url_verification"), challenge: z.string() });

export function slackHandshake(event: unknown): HttpResponse | undefined {
  const { data } = slackTest.safeParse(event);
  return data && jsonResponse(200, { challenge: data.challenge });
}

const zoomTest = z.object({
  event: z.literal("endpoint.url_validation"),
  payload: z.object({ plainToken: z.string() }),
});

/** This signs text that the caller chose, so it must come only after the caller's own signature. */
export function zoomHandshake(event: unknown, key: Key): HttpResponse | undefined {
  const { data } = zoomTest.safeParse(event);
  if (!data) return undefined;
  const { plainToken } = data.payload;
  return jsonResponse(200, { plainToken, encryptedToken: key.sign?.([plainToken]) });
}

const discordPing = z.object({ type: z.literal([0, 1]), event: z.null().optional() });

/** An interactions address is pinged with type 1. At an events address, 0 is a ping and 1 an event. */
export function discordHandshake(event: unknown): HttpResponse | undefined {
  const { data } = discordPing.safeParse(event);
  if (!data) return undefined;
  // Discord asks for a content type even on the empty answer.
  if (data.type === 0) return { status: 204, headers: { "content-type": JSON_TYPE } };
  return jsonResponse(200, { type: 1 });
}

/** Meta's test is an unsigned GET, with a token that the administrator gave to both sides. */
export function metaHandshake(query: string, tokens: readonly string[]): HttpResponse {
  const fields = new URLSearchParams(query);
  const [sent, challenge] = [fields.get(META_TOKEN), fields.get("hub.challenge")];
  if (sent === null || challenge === null) {
    const detail = `A GET is Meta's handshake, and needs ${META_TOKEN} and hub.challenge.`;
    throw new Refusal("missing_signature", detail);
  }
  if (!tokens.some((token) => sameToken(sent, token))) {
    throw new Refusal("wrong_verify_token", `${META_TOKEN} is not the stored verify token.`);
  }
  return textResponse(200, "text/plain; charset=utf-8", challenge);
}
