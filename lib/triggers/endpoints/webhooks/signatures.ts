import { randomUUID } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import type { HttpResponse } from "@/lib/kernel/http/records";
import { Refusal } from "@/lib/scripts/activity/refusal";
import type { SignatureSettings } from "../binding";
import type { Key } from "./keys";
import type { Delivery, Scheme, Stamp } from "./scheme";
import { schemeOf } from "./schemes";

/** A longer body is no handshake, and so is not parsed twice. */
const MAX_HANDSHAKE_BYTES = 16 * 1024;

/** The secret's value, and then its previous one while that still works. */
export type SecretValues = readonly [string, ...string[]];

/** The headers that a sender must send. The first holds the signature. */
export function signatureHeaders(settings: SignatureSettings): Scheme["headers"] {
  return schemeOf(settings).headers;
}

/** The headers for a handler, which must not learn the secret from a sender that sends it as it is. */
export function withoutSecret(
  settings: SignatureSettings,
  headers: IncomingHttpHeaders,
): IncomingHttpHeaders {
  const scheme = schemeOf(settings);
  if (!scheme.sendsSecret) return headers;
  return Object.fromEntries(Object.entries(headers).filter(([name]) => name !== scheme.headers[0]));
}

function keyOrRefusal(scheme: Scheme, secret: string, headers = {}): Key | Refusal {
  try {
    return scheme.key(secret, headers);
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

/** Why this sender's signatures cannot be checked with the secret, if they cannot. */
export function keyProblem(settings: SignatureSettings, secret: string): string | undefined {
  const key = keyOrRefusal(schemeOf(settings), secret);
  return key instanceof Refusal ? key.message : undefined;
}

function checkFreshness({ tolerance }: Scheme, { timestamp = "" }: Stamp, now: number): void {
  if (!tolerance) return;
  if (!/^\d+$/.test(timestamp)) {
    throw new Refusal("wrong_signature", "The timestamp is not in Unix seconds.");
  }
  const age = Math.floor(now / 1000) - Number(timestamp);
  if (age <= tolerance.behind && -age <= (tolerance.ahead ?? Infinity)) return;
  const when = age > 0 ? `${age} s old` : `${-age} s in the future`;
  throw new Refusal("stale_signature", `The signature is right, and its timestamp is ${when}.`);
}

function mismatch(scheme: Scheme, delivery: Delivery): Refusal {
  const covered = scheme.covers?.(delivery) ?? "the body";
  const detail = `${scheme.headers[0]} does not match ${covered && `${covered} and `}the stored secret.`;
  return new Refusal("wrong_signature", detail);
}

function answerHandshake({ handshake }: Scheme, body: Buffer, key: Key): HttpResponse | undefined {
  if (!handshake || body.length > MAX_HANDSHAKE_BYTES) return undefined;
  let event: unknown;
  try {
    event = JSON.parse(body.toString());
  } catch {
    return undefined;
  }
  return handshake(event, key);
}

/**
 * Refuses an unsigned request before its body is read, and returns the check of the whole request.
 * That check gives Portico's own answer when the request is a handshake.
 *
 * The console cannot sign for a public key, so there `fromConsole` stands in for the signature.
 */
export function signatureCheck(
  settings: SignatureSettings,
  secrets: SecretValues,
  headers: IncomingHttpHeaders,
  fromConsole = false,
): (delivery: Delivery, now: number) => HttpResponse | undefined {
  const scheme = schemeOf(settings);
  const values = scheme.headers.map((name) => {
    const value = headers[name];
    if (typeof value === "string") return value;
    throw new Refusal("missing_signature", `The request has no ${name} header.`);
  });
  const { signatures, ...stamp } = scheme.read(values);
  return (delivery, now) => {
    const messages = scheme.messages(delivery, stamp);
    const keys = secrets.map((secret) => keyOrRefusal(scheme, secret, headers));
    const isRight = (key: Key): boolean =>
      (fromConsole && !key.sign) || messages.some((message) => key.accepts(signatures, message));
    // A new value that was pasted wrongly must not stop the previous one from working.
    const key = keys.find((each): each is Key => !(each instanceof Refusal) && isRight(each));
    if (!key) throw keys[0] instanceof Refusal ? keys[0] : mismatch(scheme, delivery);
    checkFreshness(scheme, stamp, now);
    return answerHandshake(scheme, delivery.body, key);
  };
}

/** The query and the added headers of the real sender. For a public key, the signature is empty. */
export function sign(
  settings: SignatureSettings,
  secret: string,
  delivery: Delivery,
  now: number,
): { query: string; headers: Record<string, string> } {
  const scheme = schemeOf(settings);
  const stamp = { id: `msg_${randomUUID()}`, timestamp: String(Math.floor(now / 1000)) };
  const query = scheme.query?.(delivery) ?? delivery.query;
  const [message] = scheme.messages({ ...delivery, query }, stamp);
  const values = scheme.write(scheme.key(secret, delivery.headers).sign?.(message) ?? "", stamp);
  const headers = scheme.headers.map((name, index) => [name, values[index] ?? ""] as const);
  return { query, headers: Object.fromEntries(headers) };
}
