import { createHmac, randomUUID, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { Refusal } from "@/lib/scripts/activity/refusal";
import type { SignatureSettings } from "./binding";

const TOLERANCE_SECONDS = 300;

/** What a sender signs beside the body. */
interface Stamp {
  id?: string;
  timestamp?: string;
}

/** One way of carrying an HMAC-SHA256 of the body in headers. */
interface Scheme {
  /** Every header that it needs. The first holds the signature. */
  headers: readonly [string, ...string[]];
  encoding: "hex" | "base64";
  /** Whether a timestamp is refused when it is old, or when it is far off in either direction. */
  freshness?: "age" | "distance";
  key?(secret: string): Buffer;
  /** The text that is signed before the body. */
  preamble?(stamp: Stamp): string;
  /** Takes and gives the values of `headers`, in their order. */
  read(values: string[]): Stamp & { digests: string[] };
  write(digest: string, stamp: Required<Stamp>): string[];
}

/** What follows `prefix` in each of the `parts` that have it. */
function after(prefix: string, parts: string[]): string[] {
  return parts.filter((part) => part.startsWith(prefix)).map((part) => part.slice(prefix.length));
}

function plainHmac(header: string, encoding: Scheme["encoding"], prefix: string): Scheme {
  return {
    headers: [header.toLowerCase()],
    encoding,
    read: (values) => ({ digests: after(prefix, values) }),
    write: (digest) => [prefix + digest],
  };
}

const SCHEMES: Record<Exclude<SignatureSettings["scheme"], "hmac">, Scheme> = {
  github: plainHmac("x-hub-signature-256", "hex", "sha256="),
  stripe: {
    headers: ["stripe-signature"],
    encoding: "hex",
    freshness: "age",
    preamble: ({ timestamp }) => `${timestamp}.`,
    read([value = ""]) {
      const parts = value.split(",").map((part) => part.trim());
      return { digests: after("v1=", parts), timestamp: after("t=", parts)[0] };
    },
    write: (digest, { timestamp }) => [`t=${timestamp},v1=${digest}`],
  },
  slack: {
    headers: ["x-slack-signature", "x-slack-request-timestamp"],
    encoding: "hex",
    freshness: "age",
    preamble: ({ timestamp }) => `v0:${timestamp}:`,
    read: ([value = "", timestamp]) => ({ digests: after("v0=", [value]), timestamp }),
    write: (digest, { timestamp }) => [`v0=${digest}`, timestamp],
  },
  standard: {
    headers: ["webhook-signature", "webhook-id", "webhook-timestamp"],
    encoding: "base64",
    freshness: "distance",
    key: (secret) => Buffer.from(secret.replace(/^whsec_/, ""), "base64"),
    preamble: ({ id, timestamp }) => `${id}.${timestamp}.`,
    read: ([list = "", id, timestamp]) => ({
      digests: after("v1,", list.split(" ")),
      id,
      timestamp,
    }),
    write: (digest, { id, timestamp }) => [`v1,${digest}`, id, timestamp],
  },
};

function schemeOf(settings: SignatureSettings): Scheme {
  if (settings.scheme !== "hmac") return SCHEMES[settings.scheme];
  return plainHmac(settings.header, settings.encoding, settings.prefix);
}

function digestOf(scheme: Scheme, secret: string, stamp: Stamp, body: Uint8Array): string {
  const key = scheme.key?.(secret) ?? Buffer.from(secret);
  // Anyone could sign with an empty key.
  if (key.length === 0) throw new Refusal("signature_unavailable", "The secret holds no key.");
  const hmac = createHmac("sha256", key).update(scheme.preamble?.(stamp) ?? "");
  return hmac.update(body).digest(scheme.encoding);
}

function checkFreshness({ freshness }: Scheme, { timestamp = "" }: Stamp, now: number): void {
  if (!freshness) return;
  if (!/^\d+$/.test(timestamp)) {
    throw new Refusal("wrong_signature", "The timestamp is not in Unix seconds.");
  }
  const age = Math.floor(now / 1000) - Number(timestamp);
  if ((freshness === "age" ? age : Math.abs(age)) <= TOLERANCE_SECONDS) return;
  const when = age > 0 ? `${age} s old` : `${-age} s in the future`;
  throw new Refusal("stale_signature", `The signature is right, and its timestamp is ${when}.`);
}

/** The headers that a sender must send. The first holds the signature. */
export function signatureHeaders(settings: SignatureSettings): Scheme["headers"] {
  return schemeOf(settings).headers;
}

/** Refuses an unsigned request before its body is read, and returns the check of that body. */
export function signatureCheck(
  settings: SignatureSettings,
  secret: string,
  headers: IncomingHttpHeaders,
): (body: Uint8Array, now: number) => void {
  const scheme = schemeOf(settings);
  const values = scheme.headers.map((name) => {
    const value = headers[name];
    if (typeof value === "string") return value;
    throw new Refusal("missing_signature", `The request has no ${name} header.`);
  });
  const { digests, ...stamp } = scheme.read(values);
  return (body, now) => {
    const expected = Buffer.from(digestOf(scheme, secret, stamp, body));
    const matches = digests.some((digest) => {
      const sent = Buffer.from(scheme.encoding === "hex" ? digest.toLowerCase() : digest);
      return sent.length === expected.length && timingSafeEqual(sent, expected);
    });
    if (!matches) {
      const detail = `${scheme.headers[0]} does not match the body and the stored secret.`;
      throw new Refusal("wrong_signature", detail);
    }
    checkFreshness(scheme, stamp, now);
  };
}

/** The headers that the real sender would add. */
export function sign(
  settings: SignatureSettings,
  secret: string,
  body: Uint8Array,
  now: number,
): Record<string, string> {
  const scheme = schemeOf(settings);
  const stamp = { id: `msg_${randomUUID()}`, timestamp: String(Math.floor(now / 1000)) };
  const values = scheme.write(digestOf(scheme, secret, stamp, body), stamp);
  return Object.fromEntries(scheme.headers.map((name, index) => [name, values[index] ?? ""]));
}
