// Twilio signs the address that it called, followed by a form's fields. It covers any other body
// by putting that body's hash in the address.
//
// Behind a proxy, the address is not the one that the request arrives at, so it is rebuilt from
// Portico's public one. Twilio's products also differ in how they write it, so each spelling that
// its own SDK accepts is tried.
import { hash } from "node:crypto";
import querystring from "node:querystring";
import { mediaType } from "@/lib/kernel/http/charset";
import { Refusal } from "@/lib/scripts/activity/refusal";
import { hmacKey, type Message } from "./keys";
import type { Delivery, Scheme } from "./scheme";

const BODY_HASH = "bodySHA256";
/** The fields are sorted before anything is proved, so a stranger must not be able to send many. */
const MAX_FIELDS = 1_000;

function isForm({ headers }: Delivery): boolean {
  const type = mediaType(headers["content-type"]);
  const charset = type?.params.get("charset") ?? "utf-8";
  // Under another charset, the handler would read other text than was signed.
  return type?.essence === "application/x-www-form-urlencoded" && /^utf-?8$/i.test(charset);
}

function sortedFields(body: Buffer): string {
  const text = body.toString();
  if (text.split("&", MAX_FIELDS + 1).length > MAX_FIELDS) {
    throw new Refusal("body_too_large", `The form has more than ${MAX_FIELDS} fields.`);
  }
  const fields = new URLSearchParams(text);
  return [...new Set(fields.keys())]
    .sort()
    .flatMap((name) => [...new Set(fields.getAll(name))].sort().map((value) => name + value))
    .join("");
}

/** What follows the address. It throws unless the signature will cover the whole body. */
function signedFields(delivery: Delivery): string {
  const { query, body } = delivery;
  const promised = new URLSearchParams(query).get(BODY_HASH);
  if (promised === null && isForm(delivery)) return sortedFields(body);
  if (promised === null ? body.length === 0 : promised === hash("sha256", body)) return "";
  const detail = `The body is not a form in UTF-8, and the query has no ${BODY_HASH} that matches it.`;
  throw new Refusal("wrong_signature", detail);
}

function addresses({ baseUrl, path, query }: Delivery): string[] {
  const { protocol, hostname, port } = new URL(baseUrl);
  // With no PORTICO_PUBLIC_URL, a proxy that ends TLS leaves the scheme unknown.
  const origins = [...new Set([protocol, "https:"])].flatMap((scheme) => [
    `${scheme}//${hostname}`,
    `${scheme}//${hostname}:${port || (scheme === "https:" ? 443 : 80)}`,
  ]);
  // With no limit on the keys: any that were dropped would reach the handler unsigned.
  const escapedAnew = querystring.encode(querystring.parse(query, "&", "=", { maxKeys: 0 }));
  const queries = query ? [`?${query}`, `?${escapedAnew}`] : [""];
  return [baseUrl, ...origins].flatMap((origin) => queries.map((rest) => origin + path + rest));
}

export const twilio: Scheme = {
  headers: ["x-twilio-signature"],
  read: (signatures) => ({ signatures }),
  write: (signature) => [signature],
  key(secret, { "x-twilio-webhooks-signature-settings": settings }) {
    return hmacKey(secret, "base64", /=HMAC_SHA256\b/i.test(String(settings)) ? "sha256" : "sha1");
  },
  messages(delivery) {
    const fields = signedFields(delivery);
    const messages = [...new Set(addresses(delivery))].map((url): Message => [url, fields]);
    return messages as [Message, ...Message[]];
  },
  query(delivery) {
    const { query, body } = delivery;
    if (body.length === 0 || isForm(delivery) || new URLSearchParams(query).has(BODY_HASH)) {
      return query;
    }
    return `${query && `${query}&`}${BODY_HASH}=${hash("sha256", body)}`;
  },
  covers: ({ baseUrl, path }) =>
    `the address ${baseUrl}${path} (set PORTICO_PUBLIC_URL if Twilio calls another), the body`,
};
