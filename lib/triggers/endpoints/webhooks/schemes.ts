import type { SignatureSettings } from "../binding";
import { discordHandshake, slackHandshake, zoomHandshake } from "./handshakes";
import { ecdsaKey, ed25519Key, hmacKey, type Key, tokenKey } from "./keys";
import type { Scheme } from "./scheme";
import type { SenderName } from "./senders";
import { twilio } from "./twilio";

const FIVE_MINUTES = 300;
/** Discord retries an event for ten minutes. */
const FIFTEEN_MINUTES = 900;

/** What follows `prefix` in each of the `parts` that have it. */
function after(prefix: string, parts: string[]): string[] {
  return parts.filter((part) => part.startsWith(prefix)).map((part) => part.slice(prefix.length));
}

const hexHmac = (secret: string): Key => hmacKey(secret, "hex");

/** One header, which signs the body alone. */
function plain(header: string, prefix: string, key: Scheme["key"]): Scheme {
  return {
    headers: [header.toLowerCase()],
    read: (values) => ({ signatures: after(prefix, values) }),
    write: (signature) => [prefix + signature],
    key,
    messages: ({ body }) => [[body]],
  };
}

function token(header: string): Scheme {
  return { ...plain(header, "", tokenKey), sendsSecret: true, covers: () => "" };
}

/** One header that lists a timestamp and any number of signatures, as in `t=…,v1=…`. */
function listed(
  header: string,
  form: { time: string; signature: string; separator: string; beforeBody: string },
): Scheme {
  return {
    headers: [header],
    read([value = ""]) {
      const parts = value.split(form.separator).map((part) => part.trim());
      return { signatures: after(form.signature, parts), timestamp: after(form.time, parts)[0] };
    },
    write: (signature, { timestamp }) => [
      form.time + timestamp + form.separator + form.signature + signature,
    ],
    key: hexHmac,
    messages: ({ body }, { timestamp }) => [[timestamp + form.beforeBody, body]],
    tolerance: { behind: FIVE_MINUTES },
  };
}

/** A header for the signature, and another for the timestamp that is signed before the body. */
function stamped(headers: [string, string], key: Scheme["key"], prefix = ""): Scheme {
  return {
    headers,
    read: ([value = "", timestamp]) => ({ signatures: after(prefix, [value]), timestamp }),
    write: (signature, { timestamp }) => [prefix + signature, timestamp],
    key,
    messages: ({ body }, { timestamp = "" }) => [[timestamp, body]],
  };
}

function likeSlack(name: string, handshake: Scheme["handshake"]): Scheme {
  return {
    ...stamped([`x-${name}-signature`, `x-${name}-request-timestamp`], hexHmac, "v0="),
    messages: ({ body }, { timestamp }) => [[`v0:${timestamp}:`, body]],
    tolerance: { behind: FIVE_MINUTES },
    handshake,
  };
}

function standard(name: string): Scheme {
  return {
    headers: [`${name}-signature`, `${name}-id`, `${name}-timestamp`],
    read([value = "", id, timestamp]) {
      const list = value.split(" ");
      return { signatures: [...after("v1a,", list), ...after("v1,", list)], id, timestamp };
    },
    write: (signature, { id, timestamp }) => [`v1,${signature}`, id, timestamp],
    key: (secret) =>
      secret.startsWith("whpk_")
        ? ed25519Key(secret.replace("whpk_", ""), "base64")
        : hmacKey(Buffer.from(secret.replace(/^whsec_/, ""), "base64"), "base64"),
    messages: ({ body }, { id, timestamp }) => [[`${id}.${timestamp}.`, body]],
    tolerance: { behind: FIVE_MINUTES, ahead: FIVE_MINUTES },
  };
}

const github = plain("x-hub-signature-256", "sha256=", hexHmac);

const SCHEMES: Record<Exclude<SenderName, "hmac">, Scheme> = {
  discord: {
    ...stamped(["x-signature-ed25519", "x-signature-timestamp"], (key) => ed25519Key(key, "hex")),
    tolerance: { behind: FIFTEEN_MINUTES },
    handshake: discordHandshake,
  },
  github,
  gitlab: token("x-gitlab-token"),
  meta: github,
  paddle: listed("paddle-signature", {
    time: "ts=",
    signature: "h1=",
    separator: ";",
    beforeBody: ":",
  }),
  // SendGrid retries for a day, and its own SDK takes a timestamp of any age.
  sendgrid: stamped(
    ["x-twilio-email-event-webhook-signature", "x-twilio-email-event-webhook-timestamp"],
    ecdsaKey,
  ),
  slack: likeSlack("slack", slackHandshake),
  standard: standard("webhook"),
  stripe: listed("stripe-signature", {
    time: "t=",
    signature: "v1=",
    separator: ",",
    beforeBody: ".",
  }),
  svix: standard("svix"),
  telegram: token("x-telegram-bot-api-secret-token"),
  twilio,
  zoom: likeSlack("zm", zoomHandshake),
};

export function schemeOf(settings: SignatureSettings): Scheme {
  if (settings.scheme !== "hmac") return SCHEMES[settings.scheme];
  return plain(settings.header, settings.prefix, (secret) => hmacKey(secret, settings.encoding));
}
